-- The keys that some run lacks, if another such key has the same last message. `run` is the first that has the key.
FROM (
    SELECT case_key, min(run) AS run, list(run) AS runs, arg_min(request, run) AS request,
        arg_min(truth_key, run) AS truth_key
    FROM stored_cases GROUP BY case_key HAVING count(*) < $runs)
QUALIFY count(*) OVER (PARTITION BY request) > 1 ORDER BY run, case_key
