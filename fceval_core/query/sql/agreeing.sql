-- The cases on which two or more models give one and the same failing answer, and outnumber those that pass.
-- $models names each run's model. With $overturned, a failure that a review has overturned still counts as one.
SELECT case_key, max(models) FILTER (NOT is_right) AS models FROM (
    SELECT case_key, is_right, count(DISTINCT ($models)[run + 1]) AS models
    FROM (SELECT *, strict AND (NOT $overturned OR first_passed OR NOT passed) AS is_right FROM all_attempts)
    WHERE calls_key IS NOT NULL GROUP BY case_key, is_right, if(is_right, '', calls_key))
GROUP BY case_key HAVING max(models) FILTER (NOT is_right) > greatest(1, max(models) FILTER (is_right))
