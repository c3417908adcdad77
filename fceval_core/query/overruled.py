"""Finding the cases that reviewers' answers to the judge's questions may bear on.

A row does not store its questions, but each question holds its case's request. So the cases with that request are
judged again, and an answer takes effect only in the attempts that ask its very question.
"""

from collections.abc import Mapping, Sequence

from fceval_core import jsontext
from fceval_core.query import cache, engine
from fceval_core.query.engine import Rows
from fceval_core.reviews.resolve import Settled
from fceval_core.store.folder import Run


def cases_in(runs: Sequence[Run], requests: Sequence[str]) -> Rows:
    """A row has a `run`, a `case_key` and the `position` of a question's request. The closest matches come first."""
    sql, given = engine.statement("cases_in_questions"), jsontext.dumps(list(map(jsontext.printable, requests)))
    key = (sql, cache.fingerprint(given), tuple(map(engine.stamp, runs)))
    return cache.remember(key, lambda: engine.fetch(runs, sql, {"requests": given}))


def by_case(runs: Sequence[Run], settled: Mapping[str, Settled]) -> list[dict[str, dict[str, Settled]]]:
    """For each run, by the case's key and then by the question's."""
    found: list[dict[str, dict[str, Settled]]] = [{} for _ in runs]
    by_request: dict[str, dict[str, Settled]] = {}
    for key, each in sorted(settled.items()):
        by_request.setdefault(each.request, {})[key] = each
    requests = sorted(by_request)
    for row in cases_in(runs, requests) if requests and runs else ():
        found[row["run"]].setdefault(row["case_key"], {}).update(by_request[requests[row["position"]]])
    return found
