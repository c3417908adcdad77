"""The support desk, and a smaller suite of notes."""

import json
import re
from pathlib import Path

from fceval_core.analysis.summary import summarise
from fceval_core.query import tables
from fceval_core.store import folder
from tests.fake_provider import Says
from tests.support import call, tool, write_lines

DESK = Path(__file__).parents[1] / "support_desk"


def score(fceval, cases, replies, *options):
    finished = fceval("score", cases, replies, "--json", *options)
    assert finished.out, finished.err
    return folder.find(finished.record["run_id"])


def desk_run(fceval, replies="right"):
    return score(fceval, DESK / "cases.yaml", DESK / f"replies_{replies}.jsonl", "--tools", DESK / "tools.json")


def figure(run):
    total = summarise(folder.find(run.id)).total
    return total.passed, total.scored


def rules_of(run):
    return folder.find(run.id).spec.scoring.rules


def write_notes(path="notes.json", rules=None, count=4):
    tools = [tool("add_note", ["order_id", "text"], order_id="string", text="string"), tool("wipe"), tool("peek")]
    cases = [
        {
            "id": f"n{number}",
            "query": f"Note on A-{number} in {Path(path).parent} that the box was damaged",
            "tools": tools,
            "answers": [call("add_note", order_id=f"A-{number}", text="the box was damaged")],
        }
        for number in range(count)
    ]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps({"cases": cases} | ({"rules": rules} if rules else {})))
    return path


def notes_run(fceval, *options, cases="notes.json"):
    """One reply is exact, two are reworded, and one is about the wrong order."""
    made = [
        call("add_note", order_id="A-0", text="the box was damaged"),
        call("add_note", order_id="A-1", text="it came in a damaged box"),
        call("add_note", order_id="A-2", text="packaging arrived crushed"),
        call("add_note", order_id="A-33", text="it came in a damaged box"),
    ]
    replies = write_lines("replies.jsonl", [{"id": f"n{n}", "calls": [each]} for n, each in enumerate(made)])
    return score(fceval, cases, replies, *options)


def stand_in_judge(seen):
    """It knows the answers: a value is the same if one of the right replies holds it."""
    actual = re.search(r"<actual-\w+>\n(.*)\n</actual-", seen.query, re.S)[1]
    is_right = json.dumps(actual) in (DESK / "replies_right.jsonl").read_text()
    return Says([("verdict", {"same": is_right, "reason": "Known to the stand-in."})])


def passing(run):
    rows = tables.query([folder.find(run.id)], "SELECT case_id FROM attempts WHERE passed")
    return {row["case_id"] for row in rows}
