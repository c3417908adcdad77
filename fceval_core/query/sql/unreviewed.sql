-- `all_attempts` when there is nothing to lay over the stored rows.
SELECT *, passed AS first_passed, NULL::TEXT AS label, NULL::TEXT AS label_note, NULL::TEXT AS reviewer,
    NULL::TEXT AS all_notes, NULL::BOOLEAN AS disputed, NULL::TEXT AS ruling, NULL::TEXT AS ruling_note,
    false AS flagged, false AS excused
FROM stored_attempts
