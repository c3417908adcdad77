-- `all_attempts`: the stored rows, with the replacement rows of query/overlay.py laid over them.
WITH given AS MATERIALIZED (  -- as constants, they would be parsed while the query is planned, which is far slower
    SELECT $rescored::TEXT AS rescored, $labels::TEXT AS labels, $rulings::TEXT AS rulings
), rescored AS MATERIALIZED (
    SELECT entry.* FROM (SELECT unnest(from_json(rescored, $rescored_columns)) AS entry FROM given)
), labels AS MATERIALIZED (
    SELECT entry.* FROM (SELECT unnest(from_json(labels, '[{"run": "INTEGER", "case_key": "TEXT",
        "reply_key": "TEXT", "label": "TEXT", "label_note": "TEXT", "reviewer": "TEXT", "all_notes": "TEXT",
        "disputed": "BOOLEAN", "is_void": "BOOLEAN"}]')) AS entry FROM given)
), rulings AS MATERIALIZED (
    SELECT entry.* FROM (SELECT unnest(from_json(rulings, '[{"run": "INTEGER", "case_key": "TEXT",
        "ruling": "TEXT", "ruling_note": "TEXT", "flagged": "BOOLEAN"}]')) AS entry FROM given)
), labelled AS NOT MATERIALIZED (
    -- A void label changes no verdict, and is not shown beside one that it contradicts.
    -- Either label settles an attempt that is pending.
    SELECT *, figures['pending'] > 0 AS waits,
        if(passed IS NULL, waits AND label IN ('fine', 'wrong'), label = if(passed, 'wrong', 'fine')) AS objects,
        objects AND is_void AS lapsed, if(objects AND NOT lapsed, label = 'fine', NULL) AS overruled,
        NOT overruled AND coalesce(strict, waits) AS loses_credit
    FROM (
        SELECT *, passed AS first_passed FROM stored_attempts ANTI JOIN rescored USING (run, journal_offset)
        UNION ALL FROM rescored
    ) LEFT JOIN rulings USING (run, case_key) LEFT JOIN labels USING (run, case_key, reply_key))
SELECT * EXCLUDE (waits, objects, is_void, lapsed, overruled, loses_credit) REPLACE (
    if(lapsed, NULL, label) AS label, if(lapsed, NULL, label_note) AS label_note, if(lapsed, NULL, reviewer) AS reviewer,
    coalesce(overruled, passed) AS passed,
    if(strict IS NOT NULL OR waits, coalesce(overruled, strict), NULL) AS strict,
    -- A failure that the strict verdict had found as well keeps its partial credit.
    CASE WHEN overruled THEN 1 WHEN loses_credit THEN 0 ELSE score END AS score,
    CASE WHEN overruled THEN 1 WHEN loses_credit THEN 0 ELSE function_score END AS function_score,
    CASE WHEN overruled THEN 1 WHEN loses_credit THEN 0 ELSE parameter_score END AS parameter_score,
    CASE WHEN overruled THEN 1 WHEN loses_credit THEN 0 ELSE validity_score END AS validity_score,
    -- Figures that restate the verdict follow it. A label says nothing of a first try that was sent back.
    if(overruled IS NULL, figures, map_from_entries([
        (figure.key, if(figure.key = 'chain_success' OR figure.key = 'first_try' AND NOT (retried AND overruled),
            overruled::INT, figure.value))
        FOR figure IN map_entries(figures) IF figure.key != 'pending' AND NOT starts_with(figure.key, 'chain_broke_at_')])) AS figures,
    if(overruled, [], faults) AS faults, if(overruled, [], buckets) AS buckets,
    if(overruled IS NULL, difference, NULL) AS difference, coalesce(flagged, false) AS flagged,
    CASE overruled WHEN true THEN 'A reviewer found this answer fine. The scorer had said: ' || reason
        WHEN false THEN 'A reviewer found this answer wrong. The scorer had said: ' || reason
        ELSE reason END AS reason),
    coalesce(overruled, false) AS excused
FROM labelled
