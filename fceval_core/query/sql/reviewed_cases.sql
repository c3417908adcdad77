-- Each run's copy of each case, with the keys of the replies that the run gave.
SELECT run, case_key, case_id, case_offset, truth_key, replies FROM stored_cases
JOIN (SELECT run, case_key, string_agg(reply_key) AS replies FROM stored_attempts GROUP BY ALL) USING (run, case_key)
ORDER BY case_key, run
