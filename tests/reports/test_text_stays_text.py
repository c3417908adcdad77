"""Names, requests and replies that look like HTML or like a template come out as they were written."""

import io
from html.parser import HTMLParser

import pytest

from fceval_core.reports.exports import report
from fceval_core.reports.views import case_parts, case_sheet
from tests.support import call, detail_of, reviewing, scored, tool, write_lines

ODD = '"\'><blink a="b">{{ 6 * 7 }}{% if x %}&amp;'
SPACED = "one\n\n    two  three"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.pre_wrapped = set(), [], []
        self._is_pre_wrapped = False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._is_pre_wrapped = bool({"fc-text", "fc-request"} & set(dict(attrs).get("class", "").split()))

    def handle_endtag(self, tag):
        self._is_pre_wrapped = False

    def handle_data(self, data):
        self.texts.append(data)
        if self._is_pre_wrapped:
            self.pre_wrapped.append(data)


@pytest.fixture
def runs(fceval):
    """Two runs that differ on a single request, a chain and a plain case."""
    tools = [tool("find", name={"type": "string", "description": f"description {ODD}"})]
    cases = [
        {"id": "odd", "query": f"request {ODD}", "answers": [call("find", name="a")], "category": f"category {ODD}"},
        {"id": "spaced", "query": SPACED, "answers": [call("find", name="a")]},
        {"id": "chain", "query": "Find a", "steps": [{"call": 'find(name="a")', "returns": f"result {ODD}"}]},
    ]
    write_lines("cases.jsonl", [case | {"tools": tools} for case in cases])
    right = [{"id": case["id"], "calls": [call("find", name="a")]} for case in cases]
    wrong = [
        {"id": "odd", "calls": [call("find", **{f"argument {ODD}": "\ud83d"})]},
        {"id": "spaced", "text": f"{SPACED} four"},
        {"id": "chain", "calls": [call(f"tool {ODD}")]},
    ]
    made = scored(fceval, "right", right), scored(fceval, f"run {ODD}", wrong)
    review, attempt = reviewing(made[1], "odd", f"reviewer {ODD}", "")
    review.label(attempt, "wrong")
    return made


def written(write, subject):
    file = io.BytesIO()
    write(subject, file)
    return Parsed(file.getvalue().decode())


def test_in_both_reports(runs):
    for page in (written(report.write_run, runs[1]), written(report.write_comparison, runs)):
        assert "blink" not in page.tags
        for source in ("run", "request", "category", "argument", "tool", "reviewer"):
            assert any(f"{source} {ODD}" in text for text in page.texts), source


def test_in_the_tools_offered(runs):
    table = Parsed(case_parts.tools(detail_of(runs, "odd").case.tools))
    assert f"description {ODD}" in table.texts


def test_pre_wrapped_cells_hold_their_text_and_no_other_white_space(runs):
    detail = detail_of(runs, "spaced")
    assert Parsed(case_sheet.heading(detail)).pre_wrapped == [SPACED]
    assert f"{SPACED} four" in Parsed(case_sheet.table(detail, ["a", "b"])).pre_wrapped
