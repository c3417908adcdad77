"""Attempts that were stopped by rules which have changed since."""

from pathlib import Path

import pytest

from tests.fake_provider import Says
from tests.support import PROTOCOLS, call, tool, write_lines

TOOLS = [tool("search", ["query"], query="string"), tool("refund", ["order"], order="string")]
SEARCH, REFUND = Says([("search", {"query": "other words"})]), Says([("refund", {"order": "A-1"})])
STEPS = [
    {"call": call("search", query="policy"), "returns": "30 days"},
    {"call": call("refund", order="A-1"), "returns": "ok"},
]
ANY_QUERY = "arguments: {search: {query: any}}"
KINDS = {
    "a look-up that ended the attempt": ({"answers": [call("refund", order="A-1")]}, "read_only: [search]"),
    "a step that ended the chain": ({"steps": STEPS}, ANY_QUERY),
    "a step that got an error": ({"steps": STEPS, "read_only": ["search"]}, ANY_QUERY),
}


def sensible(seen):
    """Searches, refunds if the search worked, and then stops."""
    if len(seen.history) == 1:
        return SEARCH
    return REFUND if len(seen.history) == 3 and "not_found" not in str(seen.history[-1]) else Says(text="That is all.")


@pytest.fixture(params=KINDS)
def run(request, fceval, provider):
    fields, rules = KINDS[request.param]
    write_lines("cases.jsonl", [{"query": "Refund A-1", "tools": TOOLS, **fields}])
    Path("rules.yaml").write_text(rules)
    provider.answer = sensible
    return lambda label, *more: fceval(
        "run", "cases.jsonl", *PROTOCOLS["chat"], "--base-url", provider.url, "--label", label, "--json", *more
    )


def test_it_is_in_no_rate_until_a_resume_makes_it_again(run, fceval, provider):
    assert run("old").record["passed"] == 0
    provider.seen.clear()
    rescored = fceval("rescore", "old", "--rules", "rules.yaml", "--json").record
    assert rescored["scored"] == 0
    assert rescored["errored"] == 1
    assert not provider.seen
    resumed = fceval("resume", "old", "--json")
    assert resumed.code == 0
    assert resumed.record["passed"] == 1
    assert resumed.record["attempts"] == 1


def test_a_model_does_not_beat_itself(run, fceval):
    run("old")
    assert run("new", "--rules", "rules.yaml").record["passed"] == 1
    assert fceval("compare", "new", "old", "--fail-on-regression").code == 3


def test_a_model_that_stops_by_itself_still_fails(run, fceval, provider):
    provider.answer = lambda seen: SEARCH if len(seen.history) == 1 else Says(text="No.")
    done = run("new", "--rules", "rules.yaml")
    assert done.record["scored"] == 1
    assert done.record["passed"] == 0
