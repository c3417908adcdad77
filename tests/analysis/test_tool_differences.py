"""Compare names each thing that changed in the tools."""

from pathlib import Path

import pytest

from fceval_core.analysis import tool_differences
from fceval_core.model.case import Case, Tool
from fceval_core.reports.views import tool_differences as view
from tests.support import ride_cases, rides, scored, tool, write_lines

RIDE, PAY = tool("get_ride", ["seats"], seats="integer"), tool("pay", cents="integer")


def differences(before, after):
    found = tool_differences.between(*([Tool.from_record(each) for each in tools] for tools in (before, after)))
    return [(each.tool, each.what, each.before, each.after) for each in found]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([RIDE, PAY], []),
        ([RIDE | {"description": "Books."}, PAY], [("get_ride", "Description", "The get_ride tool.", "Books.")]),
        ([RIDE | {"name": "book"}, PAY], [("book", "Name", "get_ride", "book")]),
        ([RIDE], [("pay", "Tool removed", "The pay tool.", "")]),
        ([RIDE, PAY, tool("tip")], [("tip", "Tool added", "", "The tip tool.")]),
        ([PAY, RIDE], [("", "Order of the tools", "", "")]),
        ([tool("get_ride", seats="integer"), PAY], [("get_ride", "Need for seats", "required", "optional")]),
        ([RIDE, tool("pay", amount="integer")], [("pay", "Name of amount", "cents", "amount")]),
        (
            [RIDE, tool("pay", cents="number")],
            [("pay", "Type and limits of cents", 'type: "integer"', 'type: "number"')],
        ),
        (
            [RIDE, tool("pay", cents={"type": "integer", "description": "Not dollars."})],
            [("pay", "Description of cents", "", "Not dollars.")],
        ),
        (
            [RIDE, tool("pay", cents="integer", note="string")],
            [("pay", "Argument note added", "", 'type: "string" · optional')],
        ),
        ([RIDE, tool("pay")], [("pay", "Argument cents removed", 'type: "integer" · optional', "")]),
    ],
)
def test_each_change_is_named(after, expected):
    assert differences([RIDE, PAY], after) == expected


def test_the_table_counts_cases_marks_words_and_keeps_text_as_text():
    reworded = {"tools": [RIDE | {"description": "The <b>best</b> get_ride tool."}]}
    edits = [(Case.from_record(case), Case.from_record(case | reworded)) for case in ride_cases(3)]
    counted = tool_differences.among(edits)
    assert [cases for _, cases in counted] == [3]
    assert "The<ins> &lt;b&gt;best&lt;/b&gt;</ins> get_ride tool." in view.table(counted, "before", "after")


def test_the_report_of_a_comparison_shows_the_change(fceval):
    write_lines("cases.jsonl", ride_cases(10))
    scored(fceval, "before", rides())
    write_lines(
        "cases.jsonl", [case | {"tools": [RIDE | {"description": "The best tool."}]} for case in ride_cases(10)]
    )
    scored(fceval, "after", rides())
    fceval("compare", "before", "after", "--html", "report.html")
    assert "The<ins> best</ins> tool." in Path("report.html").read_text()
