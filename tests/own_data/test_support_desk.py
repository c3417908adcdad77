"""A team's own set, through the command line: other words pass, and real mistakes do not."""

import json
import re
from pathlib import Path

import pytest

from fceval_core.readers import typed_truths
from fceval_core.readers.containers import yaml_rows
from tests.fake_provider import Says
from tests.support import ROOT, read_lines
from tests.test_manual import blocks

DESK = ROOT / "tests" / "support_desk"
TOOLS = ("--tools", DESK / "tools.json")
RULES = ("--rules", DESK / "rules.yaml")


def document(name):
    return yaml_rows.documents((DESK / name).read_text(), name)[0]


def write_cases(only=None, **top):
    whole, patches = document("cases.yaml"), document("matchers.yaml")
    cases = [case | patches.get(case["id"], {}) if not only or case["id"] in only else case for case in whole["cases"]]
    Path("cases.yaml").write_text(yaml_rows.written(whole | top | {"cases": cases}))
    return "cases.yaml"


def passes(fceval, cases, replies, *options):
    finished = fceval("score", cases, DESK / f"replies_{replies}.jsonl", "--json", *options)
    assert finished.code == 0, finished.err
    return f"{finished.record['passed']} of {finished.record['scored']}"


def test_without_rules_other_words_fail(fceval):
    assert passes(fceval, DESK / "cases.yaml", "right", *TOOLS) == "19 of 40"


def test_with_rules_and_matchers_just_the_right_replies_pass(fceval):
    assert passes(fceval, write_cases(), "right", *TOOLS, *RULES) == "40 of 40"
    assert passes(fceval, write_cases(), "wrong", *TOOLS, *RULES) == "0 of 37"


def test_a_judge_takes_the_place_of_most_matchers(fceval, provider):
    """The judge stands in for a perfect one: it knows which values the right replies hold."""
    steps = [reply.get("turns", [[reply.get("calls", [])]])[0] for reply in read_lines(DESK / "replies_right.jsonl")]
    right_values = {
        str(value) for each in steps for step in each for call in step for value in call["arguments"].values()
    }

    def judge(seen):
        actual = re.search(r"<actual-\w+>\n(.*)\n</actual-", seen.query, re.DOTALL)[1]
        return Says([("verdict", {"same": actual in right_values, "reason": "As labelled."})])

    provider.answer = judge
    rules = document("rules.yaml")
    rules["arguments"] |= {
        "send_email": {"subject": "any", "body": "means"},
        "search_kb": {"query": "means"},
        "run_sql": {"sql": "means"},
        "update_address": {"address": "means"},
        "create_ticket": {"summary": "means"},
    }
    cases = write_cases(only=["money-5", "dates-4", "clarify-1", "clarify-2"], rules=rules)
    options = (*TOOLS, "--judge", "openai:judge", "--judge-base-url", provider.url)
    assert passes(fceval, cases, "right", *options) == "40 of 40"
    assert passes(fceval, cases, "wrong", *options) == "0 of 37"


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])
def test_an_export_reads_back_to_the_same_verdicts(fceval, name):
    source = (write_cases(), *TOOLS, *RULES)
    assert fceval("cases", *source, "-o", name).code == 0
    assert fceval("cases", name, "--json").records == fceval("cases", *source, "--json").records
    assert passes(fceval, name, "right") == "40 of 40"
    assert passes(fceval, name, "wrong") == "0 of 37"


def test_the_check_finds_nothing_wrong(fceval):
    finished = fceval("cases", write_cases(), *TOOLS, *RULES, "--check")
    assert finished.out == ""
    assert finished.code == 0


def test_the_manuals_examples(fceval):
    cases, rules, *_ = blocks("docs/rules.md", "yaml")
    Path("cases.yaml").write_text(cases)
    Path("rules.yaml").write_text(rules)
    listed = fceval("cases", "cases.yaml", *TOOLS)
    assert listed.err == ""
    assert "amount_cents=between 500 and 2,000" in listed.out
    assert '(critical) no call; reply: contains "order" and "?"' in listed.out
    assert "Note on the rule" not in fceval("cases", "cases.yaml", *TOOLS, "--rules", "rules.yaml").err
    rows = re.findall(r"^\|[^`\n]*`([\"{].*?)` \| `(.*?)`", (ROOT / "docs" / "rules.md").read_text(), re.MULTILINE)
    assert len(rows) == 12
    for as_json, typed in rows:
        truth = json.loads(as_json)
        assert typed_truths.value(typed) == (truth if as_json.startswith('{"$') else {"$expect": truth})
