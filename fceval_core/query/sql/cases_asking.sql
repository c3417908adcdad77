-- The cases whose last message is one of $requests.
SELECT run, case_key, case_id, case_offset, truth_key, request FROM stored_cases
WHERE request IN (SELECT unnest(from_json($requests::TEXT, '["TEXT"]'))) ORDER BY run, case_offset
