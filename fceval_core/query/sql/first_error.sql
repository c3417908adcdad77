-- Why the first errored attempt of one run errored.
SELECT 0 AS run, arg_min(reason, journal_offset) AS reason FROM attempts WHERE passed IS NULL
