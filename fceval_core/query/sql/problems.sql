-- A row for each thing that is wrong with each attempt in `failures`; at least one, whatever failed it.
SELECT run, case_key, journal_offset, nullif(found.tool, '') AS tool, found.argument, found.called, found.bucket,
    found.sentence, CASE WHEN found IS NULL THEN if(strict, 'own_verdict_only', 'reviewer')
        WHEN cut_off THEN 'cut_off' ELSE coalesce(found.cause, found.fault) END AS cause
FROM (
    SELECT run, case_key, journal_offset, strict, cut_off, unnest(if(len(faulty) > 0, faulty, [NULL])) AS found
    FROM (SELECT *, list_filter(findings, lambda finding: finding.fault IS NOT NULL) AS faulty FROM failures))
