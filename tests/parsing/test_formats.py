import pytest

from tests.parsing.support import WRITERS, glm, qwen, read
from tests.support import read_lines, write_lines

BOOKING = {"ticket": "00417", "seats": 2}
BOOKED = ("book_ferry", BOOKING)
AS_JSON = '{"ticket": "00417", "seats": 2}'
every_format = pytest.mark.parametrize("write", WRITERS)


@every_format
def test_values_of_every_type(write):
    arguments = {
        "ticket": "417",
        "seats": -2,
        "price": 19.5,
        "cabin": False,
        "names": ["Ann, Jr.", "7"],
        "stops": [{"code": "007", "minutes": 5}, {}],
    }
    assert read(write("book_ferry", arguments)) == [("book_ferry", arguments)]


@every_format
def test_parallel_calls_among_prose(write):
    calls = [BOOKED, ("list_ports", {}), ("port.tide-table", {"port": "Bodø"}), ("fly", {"to": "Oslo"})]
    written = "".join(write(*call) for call in calls)
    assert read(f"I'll do that (it's quick).\n{written}\nAnything else?") == calls


@every_format
@pytest.mark.parametrize(
    "text",
    [
        "",
        "  one\n\n    two\n",
        "<b>a < b</b> &amp; {c: [d, 'e\"",
        "true",
        '{"name": "list_ports", "arguments": {}}',
        "<think>list_ports()</think> ```json",
        "<tool_call>list_ports</tool_call> <tool>search</tool>",
        "It ends at </parameter> or </arg_value>, and starts at <parameter=seats> here",
        qwen("search", {"query": "x"}).strip() + glm("search", {"query": "x"}),
    ],
)
def test_a_string_is_kept_as_written(write, text):
    arguments = {"ticket": text + ".", "seats": 2} if text else {"ticket": "", "seats": 2}
    assert read(write("book_ferry", arguments)) == [("book_ferry", arguments)]


@every_format
def test_a_call_cut_off_in_its_name_or_arguments_is_unreadable(write):
    whole = write(*BOOKED)
    for end in range(whole.index("book_ferry"), whole.rindex("2") + 1):
        assert [arguments for _, arguments in read(whole[:end])] == [None], whole[:end]
        assert [arguments for _, arguments in read(whole + whole[:end])] == [BOOKING, None], whole[:end]


@every_format
@pytest.mark.parametrize("thinking", ["<think>{}</think>", "{}</think>", "<|channel>thought\n{}<channel|>"])
def test_a_draft_in_thinking_is_not_made(write, thinking):
    draft = thinking.format(write("list_ports", {}))
    assert read(draft + "Good evening.") == []
    assert read(draft + write(*BOOKED)) == [BOOKED]


@pytest.mark.parametrize(
    "text",
    [
        "<function=book_ferry><parameter=ticket>00417</parameter><parameter=seats>2</parameter></function>",
        qwen(*BOOKED).replace("</function>", ""),
        qwen(*BOOKED).replace("tool_call", "seed:tool_call"),
        qwen(*BOOKED).replace("\n", "\r\n"),
        f"```xml\n{qwen(*BOOKED)}```",
        "Perhaps <function=search><parameter=query>x</think>" + qwen(*BOOKED),
        glm(*BOOKED).replace("\n", ""),
        glm(*BOOKED).replace("<tool_call>", "").replace("</tool_call>", ""),
        f"functions.book_ferry:0{AS_JSON}",
        f"<|tool_call_begin|> book_ferry:12 <|tool_call_argument_begin|> {AS_JSON} <|tool_call_end|>",
        f"<|tool_calls_begin|><|tool_call_begin|>book_ferry<|tool_sep|>{AS_JSON}<|tool_call_end|>",
        f"book_ferry{AS_JSON}",
        f"I will book it.book_ferry{AS_JSON}",
        f"functionbook_ferry\n```json\n{AS_JSON}\n```",
        f'<｜DSML｜function_calls><｜DSML｜invoke name="book_ferry">{AS_JSON}</｜DSML｜invoke>',
        "<invoke name=book_ferry><parameter name='ticket'>00417</parameter>"
        "<parameter name=seats>2</parameter></invoke>",
        f" to=functions.book_ferry<|channel|>commentary json<|message|>{AS_JSON}",
        f"<|channel|>analysis to=functions.book_ferry code<|message|>{AS_JSON}<|call|>",
        f"<|channel|>commentary to=functions.book_ferry<|channel|>commentary<|message|>{AS_JSON}",
        f'<|channel|>final<|message|>[{{"name": "book_ferry", "arguments": {AS_JSON}}}]<|return|>',
        "<|channel|>analysis<|message|>list_ports()<|end|><|start|>assistant<|channel|>final<|message|>"
        "book_ferry(ticket='00417', seats=2)<|return|>",
        f"analysisOr search(query='x').assistantcommentary to=functions.book_ferry json{AS_JSON}",
        f"assistantcommentary to=functions.book_ferryjson{AS_JSON}",
        "call:book_ferry{ticket:00417,seats:2}",
        "call:book_ferry{ticket:<escape>00417<escape>,seats:2}",
        '<|tool_call>call:book_ferry{ <|"|>ticket<|"|>: "00417", seats: 2 }<tool_call|><|tool_response>',
    ],
)
def test_variations_and_dropped_tokens(text):
    assert read(text) == [BOOKED]


def test_gemma_without_its_quoting_tokens_is_typed_by_the_schema():
    text = "call:book_ferry{names:[Ann, Jr.,7],seats:2,stops:[{code:12,minutes:5}],ticket:a, b: c}call:list_ports{}"
    arguments = {"names": ["Ann, Jr.", "7"], "seats": 2, "stops": [{"code": "12", "minutes": 5}], "ticket": "a, b: c"}
    assert read(text) == [("book_ferry", arguments), ("list_ports", {})]


@pytest.mark.parametrize(
    "text",
    [
        "<|tool_call>call:book_ferry{ticket:417,seats:<escape>2<escape>}<tool_call|>",
        '<｜DSML｜invoke name="book_ferry"><｜DSML｜parameter name="ticket" string="false">417</｜DSML｜parameter>'
        '<｜DSML｜parameter name="seats" string="true">2</｜DSML｜parameter></｜DSML｜invoke>',
    ],
)
def test_a_type_that_the_format_states_is_not_corrected(text):
    assert read(text) == [("book_ferry", {"ticket": 417, "seats": "2"})]


@pytest.mark.parametrize(
    "text",
    [
        qwen(*BOOKED).replace("</parameter>", "", 1),
        qwen(*BOOKED).replace("seats", "ticket"),
        qwen(*BOOKED).partition("</function>")[0],
        glm(*BOOKED).replace("</arg_value>", "", 1),
        glm(*BOOKED).replace("<arg_value>", "", 1),
        glm(*BOOKED).removesuffix("</tool_call>"),
        "<|tool_call>call:book_ferry{seats:2}}<tool_call|>",
        "<|tool_call>call:book_ferry{seats:}<tool_call|>",
        "<|tool_call>call:book_ferry{names:[1,2}<tool_call|>",
        "<|tool_call_begin|>functions.book_ferry:0<|tool_call_argument_begin|>{'seats': 2}<|tool_call_end|>",
        "<|channel|>commentary to=functions.book_ferry<|message|>two seats<|call|>",
        '<invoke name="book_ferry"><seats>2</seats></invoke>',
    ],
)
def test_a_broken_call_is_one_unreadable_call(text):
    assert read(text) == [("book_ferry", None)]


def test_a_tool_whose_name_begins_like_a_channel():
    assert read("analysis_report(port='Oslo')") == [("analysis_report", {"port": "Oslo"})]


def test_the_shared_text_formats(shared, fceval):
    rows = [row for row in read_lines(shared / "field/scoring.jsonl") if row["id"].startswith("text-")]
    write_lines("replies.jsonl", [{"id": row["id"], **row["response"]} for row in rows])
    run = fceval("score", write_lines("cases.jsonl", rows), "replies.jsonl", "--json").record
    attempts = {attempt["case_id"]: attempt for attempt in fceval("export", run["run_id"], "--format", "jsonl").records}
    verdicts = {row["id"]: {key: attempts[row["id"]][key] for key in row["want"]} for row in rows}
    assert verdicts == {row["id"]: row["want"] for row in rows}
