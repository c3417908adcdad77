import pytest

from tests.parsing.support import qwen, read


@pytest.mark.parametrize(
    "text",
    [
        '<|call_tool|>book_ferry<|args|>{"seats": 2}<|done|>',
        "<|use|>book_ferry<|/use|>",
        '<act name="book_ferry"></act>',
        '<request fn="book_ferry"><a k="seats">1</a></request>',
        "TOOL_CALL: book_ferry",
        "✿FUNCTION✿: book_ferry\n✿ARGS✿: {}",
        "<|action_start|>reserve two seats<|action_end|>",
        "<｜function▁begin｜>fly",
        "<tool_use><name>fly</name></tool_use>",
        '<tool_call id="1">fly to Oslo</tool_call>',
        "<use_mcp_tool>\n<server_name>sea</server_name>",
        "[TOOL_REQUEST]fly to Oslo[END_TOOL_REQUEST]",
        "```tool_call\nfly to Oslo\n```",
        '<tool name="list_ports"/>',
        '<function id="1" name="list_ports"></function>',
        '<action type="list_ports">',
        "<call:list_ports>",
        "<tool>list_ports</tool>",
        "<function><name>list_ports</name></function>",
        "[[call: list_ports]]",
        "[TOOL] list_ports [/TOOL]",
        "<<CALL book_ferry seats=2>>",
        "⟦invoke list_ports⟧",
        "<list_ports/>",
        "<list_ports>\n</list_ports>",
        "<book_ferry>\n<seats>2</seats>\n</book_ferry>",
        '<book_ferry seats="2"/>',
        "<search><query>ferries</query></search>",
        '<step><name>book_ferry</name><arguments>{"seats": 2}</arguments></step>',
        '<do what="book_ferry"><arg name="seats">2</arg></do>',
        '<|run|>book_ferry<|with|>{"seats": 2}',
        'Thought: I should book.\nAction: book_ferry\nAction Input: {"seats": 2}',
        "Action: fly\nAction Input: Oslo",
        "<|send_to_tool|>fly",
        "<tool_call>{} fly to Oslo</tool_call>",
        "Action: search\nAction Input: ferries",
        "tool: book_ferry\nargs:\n  seats: 2",
        '{"action": "book_ferry", "action_input": {"seats": 2}}',
        '{"method": "list_ports", "params": {}}',
        '{"command": "book_ferry", "seats": 2}',
        "@book_ferry {seats: 2}",
        "/book_ferry --seats=2",
    ],
)
def test_what_looks_like_a_call_is_unreadable(text):
    assert [arguments for _, arguments in read(f"On it.\n{text}")] == [None]


@pytest.mark.parametrize(
    "text",
    [
        "I could use book_ferry, but I need the ticket and seats.",
        "I could call book_ferry with seats=2 if you confirm.",
        "The `book_ferry` tool takes `seats`: how many do you need?",
        "Tools:\n- book_ferry: seats and cabins\n- list_ports: all ports",
        "**book_ferry**\n- seats: the number of seats\n- ticket: its code",
        "book_ferry\nseats: the number of seats",
        "Function: book_ferry\nParameters: seats, ticket",
        "| book_ferry | seats | ticket |",
        "See [book_ferry](https://example.com) and [function calls](https://example.com).",
        "Replace <book_ferry> with the name. Is 1 < 2 > 0?",
        "<ul><li><code>book_ferry</code></li><li>seats</li></ul>",
        '<search></search><form action="search"><input name="query"></form><toolbar>search</toolbar>',
        '<?xml version="1.0"?><order><tool>hammer</tool><function>hitting</function><call>555</call></order>',
        '<process><invoke name="pay" operation="charge"/><invoke name="ship"></invoke></process>',
        "Some models write `<tool_call>` or `<|tool_call_begin|>` first.",
        "```java\nList<ToolCall> calls = new ArrayList<ToolUse>();\n```",
        "```python\ndef book_ferry(seats=1):\n    return calls[tool_call]\n```",
        "```css\nsearch {color: red}\n```",
        '{"suggestion": "book_ferry", "missing": ["seats"]}',
        'book_ferry\n{"type": "object", "properties": {"seats": {"type": "integer"}}}',
        "Give me a call:tomorrow{ish} works.",
        "Action: Ask for the ticket.\nAction Input: Which ticket is it?",
        "Action: None\nAction Input: None",
        "analysis of the tides takes a day.",
        "Good evening.<|im_end|><|endoftext|>",
        "<tool_response>none</tool_response><|tool_call_end|>",
        "<|tool_call_start|>[]<|tool_call_end|>",
        "<|tool_calls_section_begin|><|tool_calls_section_end|>",
        "<minimax:tool_call>\n</minimax:tool_call>",
        "<think><tool_use>book_ferry</tool_use></think>Hello.",
        "<|channel|>analysis<|message|>book_ferry(seats=2)?<|end|><|start|>assistant<|channel|>final<|message|>Hi.",
        "analysisMaybe book_ferry(seats=2).assistantfinalHi.",
        "See [book_ferry](https://ferries.example/book_ferry?seats=1).",
        "[Function: book_ferry] is not suitable here.",
        "I won't write a <tool_call> tag here, as no tool fits.",
    ],
)
def test_prose_documents_and_programs_are_no_call(text):
    assert read(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "<|tool_call_start|>[book_ferry(seats=2)]<|tool_call_end|>",
        '<|action_start|><|plugin|>{"name": "book_ferry", "parameters": {"seats": 2}}<|action_end|>',
        '<tool name="book_ferry">{"name": "book_ferry", "arguments": {"seats": 2}}</tool>',
    ],
)
def test_a_known_format_is_read_inside_unknown_markup(text):
    assert read(text) == [("book_ferry", {"seats": 2})]


def test_unknown_markup_counts_beside_a_readable_call():
    text = qwen("book_ferry", {"seats": 2}) + "<tool>list_ports</tool>"
    assert read(text) == [("book_ferry", {"seats": 2}), ("list_ports", None)]
