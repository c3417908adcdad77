import random
from pathlib import Path

import pytest

from fceval_core.model.case import Tool
from fceval_core.parsing import read_calls

TOOLS = [Tool(name=name, description="", parameters={}) for name in ("ride", "maps.route", "Get Fare", "get-time")]
ONE = '{"name": "ride", "arguments": {"to": "Oslo"}}'
OSLO = ("ride", {"to": "Oslo"})


def read(text):
    return [(call.name, call.arguments if call.readable else None) for call in read_calls(text, TOOLS)]


@pytest.mark.parametrize(
    "text",
    [
        ONE,
        f"[{ONE}]",
        f"Sure, here it is:\n```json\n{ONE}\n```\nAnything else (or not)?",
        f"<tool_call>\n{ONE}\n</tool_call>",
        f"<tool_call>[{ONE}]",
        f"<TOOLCALL>[{ONE}]</TOOLCALL>",
        f"<tool_call>```json\n{ONE}\n```</tool_call>",
        f"[TOOL_CALLS] [{ONE}]",
        '[TOOL_CALLS]ride[ARGS]{"to": "Oslo"}',
        '<|python_tag|>{"name": "ride", "parameters": {"to": "Oslo"}}<|eom_id|>',
        '<function=ride>{"to": "Oslo"}</function>',
        '<|python_tag|>ride(to="Oslo")',
        '{"tool_calls": [{"type": "function", "function": {"name": "ride", "arguments": "{\\"to\\": \\"Oslo\\"}"}}]}',
        '{"type": "tool_use", "name": "ride", "input": {"to": "Oslo"}}',
        '[{"function": "ride", "parameters": {"to": "Oslo"}}]',
        '{"ride": {"to": "Oslo"}}',
        "ride(to='Oslo')",
        "I'll call ride(to='Oslo') for you.",
        "```python\nprint(ride(to='Oslo'))\n```",
        f"<think>ride(to='Bodo') or {ONE}?</think>{ONE}",
        f"[THINK]ride(to='Bodo')[/THINK]<THINK>{ONE}</THINK>{ONE}",
        f"Perhaps ride(to='Bodo').</think>\n{ONE}",
        f'The trip is {{"name": "Ann", "age": 3}}. {ONE}',
    ],
)
def test_one_call_in_every_form(text):
    assert read(text) == [OSLO]


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        (f"{ONE}\n{ONE}", [OSLO, OSLO]),
        (f"<tool_call>{ONE}</tool_call><tool_call>{ONE}</tool_call>", [OSLO, OSLO]),
        (f"<|python_tag|>{ONE}; {ONE}", [OSLO, OSLO]),
        ('[TOOL_CALLS]ride{"to": "Oslo"}[TOOL_CALLS]get-time{}', [OSLO, ("get-time", {})]),
        (
            "[Get Fare(to='a'), get-time(), maps.route(n=-1.5)]",
            [("Get Fare", {"to": "a"}), ("get-time", {}), ("maps.route", {"n": -1.5})],
        ),
        (
            "ride(a=true, b=None, c=null, d=(1, 2), e={'k': [False]})",
            [("ride", {"a": True, "b": None, "c": None, "d": [1, 2], "e": {"k": [False]}})],
        ),
        ("ride(from='a', max-cost=5, note='x, y=1)')", [("ride", {"from": "a", "max-cost": 5, "note": "x, y=1)"})]),
        ("[fly(to='Oslo'), ride(to='Oslo')]", [("fly", {"to": "Oslo"}), OSLO]),
        ("ride(to='Oslo'); fly()", [OSLO, ("fly", {})]),
        ("[ride(to='Oslo'),\n ride(to='Oslo'),\n]", [OSLO, OSLO]),
        ("[ride(to='Oslo'), ride(to='Oslo')", [OSLO, ("ride", None)]),
        (ONE + '\n{"na', [OSLO, ("", None)]),
        (f'[{ONE}, {{"arguments": {{"to": "Bodo"}}}}]', [OSLO, ("", None)]),
        ('{"name": "fly", "arguments": {}}', [("fly", {})]),
        ('{"name": "get-time"}', [("get-time", {})]),
        (
            '{"name": "ride", "arguments": {"to": "<think>a</think> ride(x=1)"}}',
            [("ride", {"to": "<think>a</think> ride(x=1)"})],
        ),
    ],
)
def test_several_and_unusual_calls(text, calls):
    assert read(text) == calls


@pytest.mark.parametrize(
    "text",
    [
        "Good morning (and welcome) [all of you]!",
        "[]",
        "<tool_call>[]</tool_call>",
        "I can't use ride() for that, nor ride(to), sorry.",
        "The answer is f(x) = 3, see [1].",
        '{"name": "Ann", "city": "Oslo"}',
        '{"name": "ride", "description": "A tool.", "parameters": {"type": "object"}}',
        "Try this:\n```python\nimport math\nx = [round(n, ndigits=2) for n in data]\nprint(x)\n```",
        f"<think>{ONE}",
    ],
)
def test_text_that_holds_no_call(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (ONE[:-4], "ride"),
        (ONE[:-1], "ride"),
        (ONE + "}", "ride"),
        (f"<tool_call>[{ONE},]</tool_call>", "ride"),
        (ONE.replace('"', "'"), "ride"),
        ('{"name": "fly", "arguments": {"to": }}', "fly"),
        ('{"name": "ride", "to": "Oslo"}', "ride"),
        ('<tool_call>{"na', ""),
        ("<tool_call>", ""),
        ('[TOOL_CALLS]ride{"to": "Os', "ride"),
        ("[ride(to='Os", "ride"),
        (ONE + "\n}", "ride"),
        (ONE + "]", "ride"),
        ('["ride", {"to": "Oslo"}]', "ride"),
        (f'<tool_call>{ONE}, "b": 2}}</tool_call>', "ride"),
        ('<function=ride>{"to": "Oslo"}}</function>', "ride"),
        ('<function=ride>{"to": "Oslo"}, "b": 2}</function>', "ride"),
        ('[TOOL_CALLS]ride[ARGS]{"to": "Oslo"}}', "ride"),
        ("[ride(to='Oslo')", "ride"),
        ("[ride(to='Oslo'),", "ride"),
        ("[ride(to='Oslo'), ri", "ride"),
        ("ride(to='Oslo'))", "ride"),
        ("ride('Oslo')", "ride"),
        ("ride(to=Oslo)", "ride"),
        ("ride(to=1, to=2)", "ride"),
        ("ride(to=9**9**9)", "ride"),
        ("ride(**{'to': 1})", "ride"),
    ],
)
def test_a_broken_call_is_neither_repaired_nor_ignored(text, name):
    assert read(text) == [(name, None)]


def test_nothing_is_evaluated():
    assert read("ride(to=open('touched', 'w').write('x'))") == [("ride", None)]
    assert not Path("touched").exists()


def test_any_text_gives_calls_or_none():
    pieces = [
        *"{}[](),:'\"\\=\n ",
        ONE,
        "ride(",
        "<tool_call>",
        "</tool_call>",
        "<think>",
        "[TOOL_CALLS]",
        "\ud800",
        "\0",
        "to",
        "1e999",
    ]
    rng = random.Random(3)
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 25))) for _ in range(4000)]
    texts += ['{"name": "ride", "arguments": ' + "[" * 20_000, "ride(to=" + "[" * 500 + "]" * 500 + ")"]
    found = [call for text in texts for call in read_calls(text, TOOLS)]
    assert {type(call.arguments) for call in found} == {dict, str}
