import json
from pathlib import Path

from tests.fake_provider import Says
from tests.support import call, tool, write_lines

NOTE = tool("add_note", ["text"], text={"type": "string", "description": "What to remember."}, ticket="integer")


def note_cases(count=4, truth=lambda n: {"$expect": {"means": f"refund order {n}"}}):
    cases = [
        {
            "id": f"c{n}",
            "query": f"Note the refund of {n}",
            "tools": [NOTE],
            "answers": [call("add_note", text=truth(n))],
        }
        for n in range(count)
    ]
    return write_lines("cases.jsonl", cases)


def wording(n):
    """Right in other words on the even cases, and about another order on the odd ones."""
    return f"Please refund the order {n if n % 2 == 0 else 999}"


def number(seen):
    return int(seen.query.split()[-1])


def reworded(seen):
    return Says([("add_note", {"text": wording(number(seen))})])


def reworded_replies(count=4):
    return write_lines(
        "replies.jsonl", [{"id": f"c{n}", "calls": [call("add_note", text=wording(n))]} for n in range(count)]
    )


def write_json(path, value):
    Path(path).write_text(json.dumps(value))
    return path


def running(provider, *more, model="openai:m"):
    return ["run", "cases.jsonl", "-m", model, "--base-url", provider.url, "--json", *more]
