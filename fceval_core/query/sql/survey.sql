-- The keys that the runs store with different truths, whether some run lacks a key, and whether every run does.
SELECT to_json(list(case_key) FILTER (disputed)) AS disputed,
    coalesce(bool_or(runs < $runs), false) AS has_leftovers,
    count(*) > (SELECT max(cases) FROM (SELECT count(*) AS cases FROM stored_cases GROUP BY run)) AS each_lacks_some
FROM (
    SELECT case_key, min(truth_key) != max(truth_key) AS disputed, count(*) AS runs FROM stored_cases GROUP BY case_key)
