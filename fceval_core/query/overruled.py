"""Finding the cases that reviewers' answers to the judge's questions may bear on.

A row does not store its questions, but each question holds its case's request. So the cases with that request are
judged again, and an answer takes effect only in the attempts that ask its very question.
"""

from collections.abc import Mapping, Sequence

from fceval_core import jsontext
from fceval_core.query import cache, engine
from fceval_core.reviews.resolve import Settled
from fceval_core.store.folder import Run


def by_case(runs: Sequence[Run], settled: Mapping[str, Settled]) -> list[dict[str, dict[str, Settled]]]:
    """For each run, by the case's key and then by the question's."""
    found: list[dict[str, dict[str, Settled]]] = [{} for _ in runs]
    if not settled:
        return found
    by_request: dict[str, dict[str, Settled]] = {}
    for key, each in sorted(settled.items()):
        by_request.setdefault(jsontext.printable(each.request), {})[key] = each
    requests, sql = sorted(by_request), engine.statement("cases_in_questions")
    rows = cache.remember(
        (sql, cache.fingerprint(requests), *map(engine.stamp, runs)),
        lambda: engine.fetch(runs, sql, {"requests": jsontext.dumps(requests)}),
    )
    for row in rows:
        found[row["run"]].setdefault(row["case_key"], {}).update(by_request[requests[row["position"]]])
    return found
