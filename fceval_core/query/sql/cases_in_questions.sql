-- The cases whose last message is a part of one of $requests, which are whole conversations as the judge sees them.
SELECT run, case_key, asked.position FROM stored_cases
JOIN (
    SELECT unnest(requests) AS conversation, generate_subscripts(requests, 1) - 1 AS position
    FROM (SELECT from_json(given, '["TEXT"]') AS requests FROM (VALUES ($requests::TEXT)) AS parameter(given))
) AS asked ON contains(asked.conversation, request)
ORDER BY length(request) DESC, run, case_offset
