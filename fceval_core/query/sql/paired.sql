-- `source`, with the key of its partner for each case that pairs across a tool edit.
SELECT source.* REPLACE (coalesce(partner.value, case_key) AS case_key) FROM source
LEFT JOIN (SELECT unnest(map_entries(from_json($partners::TEXT, '"MAP(TEXT, TEXT)"')), recursive := true)) AS partner
    ON partner.key = case_key
