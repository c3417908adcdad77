-- The keys that the runs store with different truths, and whether no run has all of the keys.
SELECT to_json(list(case_key) FILTER (disputed)) AS disputed,
    count(*) > (SELECT max(cases) FROM (SELECT count(*) AS cases FROM stored_cases GROUP BY run)) AS each_lacks_some
FROM (SELECT case_key, min(truth_key) != max(truth_key) AS disputed FROM stored_cases GROUP BY case_key)
