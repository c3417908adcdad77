import csv
import gzip
import io
import json
from pathlib import Path

import openpyxl
import pytest

from fceval_core.readers import answers
from fceval_core.readers.containers import text
from tests.support import call, scored, tool

ROWS = [
    ["id", "query", "expected"],
    ["007", "Où est la commande, s'il vous plaît?", 'find(order="007", note="l\'été")'],
    ["9007199254740993123", "Refund; twice\nplease", "refund(n=9007199254740993123); refund(n=2, fast=True)"],
    ["3", "Thanks €", "none"],
]
WANTED = [
    ("007", ROWS[1][1], [call("find", order="007", note="l'été")]),
    ("9007199254740993123", ROWS[2][1], [call("refund", n=9007199254740993123), call("refund", n=2, fast=True)]),
    ("3", "Thanks €", []),
]


def sheet(rows=ROWS, **dialect):
    written = io.StringIO()
    csv.writer(written, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return written.getvalue()


def workbook(*sheets):
    book, written = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        own = book.create_sheet()
        for row in rows:
            own.append(row)
    book.save(written)
    return written.getvalue()


def load(fceval, content, *options):
    Path("upload").with_suffix(".bin").write_bytes(content if isinstance(content, bytes) else content.encode())
    return fceval("cases", "upload.bin", "--json", *options)


def brief(finished):
    assert finished.code == 0, finished.err
    return [(case["id"], case["query"], case["answers"]) for case in finished.records]


YAML = """# Our cases
cases:
  - id: 007
    Prompt: Où est la commande, s'il vous plaît?
    expected: {name: find, arguments: {order: 007, note: l'été}}
  - id: 9007199254740993123
    Prompt: |-
      Refund; twice
      please
    expected:
      - refund(n=9007199254740993123)
      - refund: {n: 2, fast: true}
  - {id: 3, Prompt: Thanks €, expected: []}
"""
SAVED = {
    "plain": sheet(),
    "semicolons": sheet(delimiter=";"),
    "tabs": sheet(delimiter="\t"),
    "sep line": "sep=;\n" + sheet(delimiter=";"),
    "bom": sheet().encode("utf-8-sig"),
    "utf-16": sheet(delimiter="\t").encode("utf-16"),
    "windows": sheet().replace("\n", "\r\n").encode("cp1252"),
    "title": "Test cases: orders, May\n\n" + sheet(),
    "empty rows": sheet([[], ["", "", ""], ROWS[0], [], *ROWS[1:], ["", "", ""]]),
    "empty columns": sheet([["", *row, ""] for row in ROWS]),
    "letter case": sheet([[" ID", "Question ", "Ground Truth"], *ROWS[1:]]).replace("True)", "TRUE)"),
    "curly quotes": sheet([ROWS[0], [*ROWS[1][:2], "find(order=‘007’, note=“l'été”)"], *ROWS[2:]]),
    "joined files": sheet(ROWS[:2]) + "\ufeff" + sheet([ROWS[0], *ROWS[2:]]),
    "fenced": f"```csv\n{sheet()}```\n",
    "gzipped": gzip.compress(sheet().encode()),
    "xlsx": workbook([["About this file"]], [["Orders"], [], *ROWS[:3], [3, *ROWS[3][1:]]]),
    "gzipped xlsx": gzip.compress(workbook(ROWS)),
    "yaml": YAML,
    "tool column": sheet(
        [
            ["ID", "Prompt", "Tool", "Args"],
            [*ROWS[1][:2], "find", "{'order': '007', 'note': \"l'été\"}"],
            [*ROWS[2][:2], "refund", '{"n": 9007199254740993123}'],
            [*ROWS[2][:2], "refund", "n=2, fast=true"],
            [*ROWS[3][:2], "", ""],
        ]
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved_a_sheet_gives_the_same_cases(fceval, way):
    assert brief(load(fceval, SAVED[way])) == WANTED


def test_tools_are_inferred_and_marked(fceval):
    finished = load(fceval, sheet())
    assert "inferred from the answers" in finished.err
    assert [case["inferred"] for case in finished.records] == [True] * 3
    assert finished.records[2]["tools"][1] == tool("refund", ["n"], n="integer", fast="boolean") | {"description": ""}


FIND = tool("find", ["order"], order="string")
MCP = {"name": "find", "description": FIND["description"], "inputSchema": FIND["parameters"]}


@pytest.mark.parametrize(
    "definitions",
    [
        [{"type": "function", "function": FIND}],
        {"tools": [{"type": "function", **FIND}, {"type": "web_search"}]},
        [{"name": "find", "description": FIND["description"], "input_schema": FIND["parameters"]}],
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
        [FIND | {"parameters": {"type": "dict", "properties": {"order": {"type": "String", "required": True}}}}],
    ],
)
def test_tools_given_once(fceval, definitions):
    Path("tools.json").write_text(json.dumps(definitions, indent=1))
    case = load(fceval, sheet(ROWS[:2]), "--tools", "tools.json").record
    assert (case["tools"], "inferred" in case) == ([FIND], False)
    assert "give it as --tools" in fceval("cases", "tools.json").err


def test_columns_can_be_mapped(fceval):
    content = sheet([["id", "What they say", "What we do"], *ROWS[1:]])
    assert "'What they say', 'What we do'. Say which it is with --column query=NAME" in load(fceval, content).err
    assert brief(load(fceval, content, "--column", "query=what they say", "--column", "answers=What we do")) == WANTED
    assert "no column 'Nope'" in load(fceval, content, "--column", "query=Nope").err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("prompt,question,answer\na,b,f()", "both 'prompt' and 'question' could be the query"),
        ("query,answer,answer\na,f(),g()", "could be the answers"),
        ("query,answer\na,f()\nb,f(x=1, y=2)", "line 3: it has more cells than the header"),
        ('query,answer\n"a\nb",f()\nc,f(city=Oslo)', "line 4: the arguments of f cannot be read"),
        ("query,answer\na,f(id=007)", 'id="007"'),
        ("query,answer\na,Call f(x=1) or so", "is not a call"),
        ("query,answer\na,f(x=1) or g()", '"or g" is not the name of a tool'),
        ("query,tool\na,TBD", "not the name of a tool"),
        ("query,tool,city\na,f,Oslo", "none is known to hold its arguments"),
        ("query,answer\na,f(path='C:\\new')", "single backslashes"),
        ("query,answer\na,f()\nb", "line 3: 'answers' is missing"),
        ('query,answer\na,f()\n"b,f()', "line 3: its quotes do not pair up"),
        ("id,query,answer\n1.23457E+18,a,f()", "has been rounded"),
        ("- query: a\n  answers: f()\n  query: b", "'query' is given twice"),
        ("- query: a\n  answers: [f()\n- query: b", "not valid YAML"),
        (
            "a: &a [1,1,1,1,1,1,1,1,1]\n"
            + "".join(f"k{n}: &{chr(98 + n)} [{f'*{chr(97 + n)},' * 9}]\n" for n in range(12)),
            "aliases",
        ),
        ("a: " + "[" * 100_000, "nesting depth"),
        (workbook(ROWS, ROWS), "several sheets"),
        (workbook(ROWS)[:900], "damaged"),
        (b"\xd0\xcf\x11\xe0....", "old .xls"),
        (b"PAR1....", "damaged Parquet"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_is_wrong_or_ambiguous_is_named(fceval, content, words):
    finished = load(fceval, content)
    assert (finished.code, finished.out, words in finished.err) == (2, "", True), finished.err


def test_bad_rows_are_skipped_only_on_request_and_counted(fceval):
    finished = load(fceval, sheet([*ROWS, ["4", "a", "f("], ["3", "again", "f()"]]), "--skip-bad-rows")
    assert brief(finished) == WANTED
    assert "Skipped 2 bad row(s). upload.bin, line 6" in finished.err
    lines = '{"query": \n' + '{"query": "a", "answer": "f()"}\n' * 2
    assert (load(fceval, lines).code, len(load(fceval, lines, "--skip-bad-rows").records)) == (2, 2)


def test_a_number_shown_with_leading_zeros_keeps_them(fceval):
    book = openpyxl.load_workbook(io.BytesIO(workbook([ROWS[0], [7, *ROWS[1][1:]]])))
    book.worksheets[1]["A2"].number_format = "000"
    book.save("a.xlsx")
    assert brief(fceval("cases", "a.xlsx", "--json")) == WANTED[:1]


@pytest.mark.parametrize("limit", ["LARGEST_FILE", "LONGEST_LINE", "MOST_LINES"])
def test_a_file_past_a_limit_is_refused(fceval, monkeypatch, limit):
    monkeypatch.setattr(text, limit, 1000)
    assert "over the limit" in load(fceval, gzip.compress(b"query,answer\n" + b"a" * 2000 + b",f()" + b"\n" * 2000)).err


@pytest.mark.parametrize(
    "written",
    [
        '[{"type": "function", "function": {"name": "f", "arguments": "{\\"x\\": \\"a’s\\"}"}}]',
        '<tool_call>{"name": "f", "parameters": {"x": "a’s"}}</tool_call>',
        "{'tool': 'f', 'args': {'x': 'a’s'}}",
        "{“f”: {“x”: “a’s”}}",
        """['f(x="a’s")']""",
        "[f(x=‘a’s’)]",
        '1. f(x="a’s")',
        "`f( x = 'a’s' );`",
    ],
)
def test_ways_to_write_a_call(written):
    assert [each.record() for each in answers.read(written)] == [call("f", x="a’s")]


def test_nothing_in_a_cell_is_run(fceval):
    assert load(fceval, sheet([ROWS[0], ["1", "q", "f(x=open('touched', 'w'))"]])).code == 2
    assert not Path("touched").exists()


def test_a_new_row_changes_the_drafts_but_not_the_other_cases_keys(fceval):
    for label, rows in (("before", ROWS), ("after", [*ROWS, ["4", "a", "find(z=1)"]])):
        Path("cases.csv").write_text(sheet(rows))
        scored(fceval, label, [{"id": "3", "calls": []}], "cases.csv")
    assert fceval("compare", "before", "after", "--json").record["cases"] == 1
