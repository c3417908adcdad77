"""The tables that analyses ask: runs as first scored, or with the reviews worked in.

`attempts` holds those that count, and `all_attempts` also those of excluded cases. Both have the
stored columns, then `first_passed` (the verdict before any review), `excused` (it passes only by a label), `label`,
`label_note` and `reviewer` (of the label that counts), `all_notes` (every reviewer's), `disputed` (their labels
differ), `ruling`, `ruling_note` and `flagged`. `cases` is as stored.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from fceval_core import jsontext
from fceval_core.model.verdict import Figure
from fceval_core.query import engine, live, memo, revision
from fceval_core.query.memo import Rows
from fceval_core.query.revision import Revision
from fceval_core.store.database import ATTEMPT_COLUMNS
from fceval_core.store.folder import Run

_LABELS = {
    **dict.fromkeys(("case_key", "reply_key", "label", "label_note", "reviewer", "all_notes"), "TEXT"),
    "disputed": "BOOLEAN",
    "is_void": "BOOLEAN",
    "only_in": "INTEGER[]",
}
_RULINGS = {"run": "INTEGER", "case_key": "TEXT", "ruling": "TEXT", "ruling_note": "TEXT", "flagged": "BOOLEAN"}
_RESCORED = {"run": "INTEGER", **ATTEMPT_COLUMNS, "first_passed": "BOOLEAN"}
_SCORES = ", ".join(
    f"CASE WHEN overruled IS NULL THEN {name} WHEN overruled THEN 1 WHEN strict THEN 0 ELSE {name} END AS {name}"
    for name in ("score", "function_score", "parameter_score", "validity_score")
)
# Those that restate the verdict follow it. A label says nothing of a first try that was sent back.
_FIGURES_OVERRULED = f"""map_from_entries([
    (figure.key, CASE WHEN figure.key = '{Figure.CHAIN_SUCCESS}' THEN overruled::INT
        WHEN figure.key = '{Figure.FIRST_TRY}' AND NOT (retried AND overruled) THEN overruled::INT
        ELSE figure.value END)
    FOR figure IN map_entries(figures) IF NOT starts_with(figure.key, '{Figure.CHAIN_BROKE_AT}')])"""
# A label that another truth has overtaken is not shown beside a verdict that it contradicts.
_LABEL_UNLESS_LAPSED = ", ".join(f"if(lapsed, NULL, {name}) AS {name}" for name in ("label", "label_note", "reviewer"))

_AS_STORED = """all_attempts AS NOT MATERIALIZED (
    SELECT *, passed AS first_passed, NULL::TEXT AS label, NULL::TEXT AS label_note, NULL::TEXT AS reviewer,
        NULL::TEXT AS all_notes, NULL::BOOLEAN AS disputed,
        NULL::TEXT AS ruling, NULL::TEXT AS ruling_note, false AS flagged, false AS excused
    FROM stored_attempts
), attempts AS NOT MATERIALIZED (FROM all_attempts)"""

_UNCORRECTED = "corrected AS NOT MATERIALIZED (SELECT *, passed AS first_passed FROM stored_attempts)"
_CORRECTED = f"""rescored AS MATERIALIZED ({engine.rows_from("rescored", _RESCORED)}),
corrected AS NOT MATERIALIZED (
    SELECT *, passed AS first_passed FROM stored_attempts ANTI JOIN rescored USING (run, journal_offset)
    UNION ALL FROM rescored)"""
_LABELLED = f"""labels AS MATERIALIZED ({engine.rows_from("labels", _LABELS)}),
rulings AS MATERIALIZED ({engine.rows_from("rulings", _RULINGS)}),
labelled AS NOT MATERIALIZED (
    SELECT own.*, label, label_note, reviewer, all_notes, disputed, ruling, ruling_note, flagged,
        label = if(passed, 'wrong', 'fine') AND passed IS NOT NULL AS objects,
        objects AND is_void AS lapsed, if(objects AND NOT lapsed, NOT passed, NULL) AS overruled
    FROM corrected AS own LEFT JOIN rulings USING (run, case_key)
    LEFT JOIN labels ON labels.case_key = own.case_key AND labels.reply_key = own.reply_key
        AND coalesce(list_contains(only_in, own.run), true)
), all_attempts AS NOT MATERIALIZED (
    SELECT * EXCLUDE (objects, overruled, lapsed) REPLACE (
        {_LABEL_UNLESS_LAPSED},
        coalesce(overruled, passed) AS passed, if(strict IS NULL, NULL, coalesce(overruled, strict)) AS strict,
        {_SCORES}, if(overruled IS NULL, figures, {_FIGURES_OVERRULED}) AS figures,
        if(overruled, [], faults) AS faults, if(overruled, [], buckets) AS buckets,
        if(overruled IS NULL, difference, NULL) AS difference, coalesce(flagged, false) AS flagged,
        CASE overruled WHEN true THEN 'A reviewer found this answer fine. The scorer had said: ' || reason
            WHEN false THEN 'A reviewer found this answer wrong. The scorer had said: ' || reason
            ELSE reason END AS reason),
        coalesce(overruled, false) AS excused
    FROM labelled
), attempts AS NOT MATERIALIZED (FROM all_attempts WHERE ruling IS DISTINCT FROM 'excluded')"""
RULES = _CORRECTED + _LABELLED  # figures that are kept hold only while these do


def follows_reviews(runs: Sequence[Run]) -> bool:
    """Whether the runs' main figures do. An official figure never changes."""
    return not any(run.suite().official for run in runs)


def query(
    runs: Sequence[Run], sql: str, parameters: Mapping[str, Any] | None = None, reviewed: bool | None = None
) -> Rows:
    """Rows as dictionaries. The column `run` is the run's position in `runs`."""
    reviewed = follows_reviews(runs) if reviewed is None else reviewed
    return as_revised(runs, sql, parameters or {}, revision.of(runs) if reviewed else None)


def about(
    runs: Sequence[Run],
    keys: Sequence[str],
    sql: str,
    parameters: Mapping[str, Any] | None = None,
    reviewed: bool = True,
    nearby: Sequence[str] = (),
) -> Rows:
    """Rows that each have a `case_key`, and depend on that case alone.

    `{wanted}` in the query becomes a condition on `case_key` that DuckDB can push down to its files. A page remembers
    each case's rows until that case is reviewed, and when it has to ask, asks about the `nearby` ones too.
    """
    revised = revision.of(runs) if reviewed else None

    def ask(wanted: Sequence[str]) -> Rows:
        named = {f"key{position}": key for position, key in enumerate(wanted)}
        narrowed = sql.replace("{wanted}", f"case_key IN ({', '.join(f'${name}' for name in named)})")
        return as_revised(runs, narrowed, {**named, **(parameters or {})}, revised and revised.about({*wanted}))

    if not live.is_held():
        return ask(keys)
    asked = memo.key(sql, parameters, [(run.path, engine.stamp(run)) for run in runs])

    def place(key: str) -> str:
        own = revised and revised.about({key})
        return memo.key(asked, key, own and (own.rescored, own.labels, own.rulings))

    known = {key: memo.recall(place(key)) for key in keys}
    if missing := [key for key, rows in known.items() if rows is None]:
        missing += [key for key in nearby if key not in known and memo.recall(place(key)) is None]
        found = ask(missing)
        known |= {key: memo.keep(place(key), [row for row in found if row["case_key"] == key]) for key in missing}
    return [row for key in keys for row in known[key] or ()]


def as_revised(
    runs: Sequence[Run], sql: str, parameters: Mapping[str, Any], revised: Revision | None, kept_as: str = ""
) -> Rows:
    return engine.query(runs, *revise(sql, parameters, revised), kept_as)


def revise(sql: str, parameters: Mapping[str, Any], revised: Revision | None) -> tuple[str, Mapping[str, Any]]:
    """The same query, put in terms of what is stored."""
    given, tables = dict(parameters), _AS_STORED
    if revised and not revised.is_empty:
        tables = f"{_CORRECTED if revised.rescored else _UNCORRECTED}, {_LABELLED}"
        given |= {"labels": jsontext.dumps(revised.labels), "rulings": jsontext.dumps(revised.rulings)}
        if revised.rescored:
            given["rescored"] = jsontext.dumps(revised.rescored)
    return f"WITH cases AS NOT MATERIALIZED (FROM stored_cases), {tables} SELECT * FROM ({sql})", given
