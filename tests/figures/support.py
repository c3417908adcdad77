"""A suite of notes, whose wording is free, with a tool that must never be called."""

import json
from pathlib import Path

from fceval_core.analysis import search
from fceval_core.analysis.search import Filter
from fceval_core.store import folder
from tests.support import call, tool, write_lines

TOOLS = [tool("add_note", ["order", "text"], order="integer", text="string"), tool("wipe"), tool("peek")]
ANY_TEXT = {"arguments": {"add_note": {"text": "any"}}}
MEANS = {"arguments": {"add_note": {"text": "means"}}}
NO_WIPING = {"forbidden": ["wipe"]}


def exact(n):
    return [call("add_note", order=n, text=f"box {n} was damaged")]


def reworded(n):
    return [call("add_note", order=n, text=f"sadly, box {n} was badly damaged")]


def wrong(n):
    return [call("add_note", order=-1, text=f"box {n} was damaged")]


def wiping(n):
    return [call("wipe")]


def write_cases(count=10, critical=(), without=(), path="cases.jsonl"):
    cases = [
        {
            "id": f"c{n}",
            "query": f"Note the damage to {n}",
            "tools": TOOLS,
            "answers": exact(n),
            "critical": n in critical,
        }
        for n in range(count)
        if n not in without
    ]
    return write_lines(path, cases)


def rules_file(rules):
    Path("rules.json").write_text(json.dumps(rules))
    return ["--rules", "rules.json"]


def stored(fceval, label, odd=None, *, rules=None, options=(), numbers=range(10)):
    """A run that answers exactly, except on the cases to whose numbers `odd` gives another way."""
    replies = write_lines("r.jsonl", [{"id": f"c{n}", "calls": (odd or {}).get(n, exact)(n)} for n in numbers])
    given = [*(rules_file(rules) if rules else ()), *options]
    done = fceval("score", "cases.jsonl", replies, "--label", label, "--json", *given)
    assert done.out, done.err
    return folder.find(done.record["run_id"])


def record_of(fceval, run):
    return next(record for record in fceval("runs", "--json").records if record["run_id"] == run.id)


def listed(runs, show, **more):
    return [row.id for row in search.list_cases(runs, Filter(show=show, **more), 100).rows]


def gate(fceval, *arguments):
    return fceval("compare", *arguments, "--fail-on-regression")
