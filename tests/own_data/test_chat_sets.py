import json
from pathlib import Path

import pytest

from tests.support import call, tool, write_lines

TIDE = tool("Get Tide", ["port"], port="string")
LISTED, OBAN, WICK = json.dumps([TIDE]), call("Get Tide", port="Oban"), call("Get Tide", port="Wick")


def chat(*turns, role="role", content="content"):
    return [{role: who, content: said} for who, said in turns]


def written(made):
    return {"name": made["name"], "arguments": json.dumps(made["arguments"])}


def story(calling, returning, user="user", assistant="assistant"):
    """Asks back, calls, answers, calls again."""
    turns = [(user, "Tide?"), (assistant, "Where?"), (user, "Oban"), calling(OBAN), returning, (assistant, "At 5.")]
    return [*turns, (user, "And Wick?"), calling(WICK)]


def openai(key):
    messages = chat(*story(lambda made: ("assistant", None), ("tool" if key == "tool_calls" else "function", "5")))
    for at, made in ((3, OBAN), (7, WICK)):
        messages[at][key] = [{"id": "same", "function": written(made)}] if key == "tool_calls" else written(made)
    return messages


GLAIVE_CALL = """<functioncall> {"name": "Get Tide", "arguments": '%s'} <|endoftext|>"""
SHARE = {"role": "from", "content": "value"}
SETS = {
    "fine-tuning": {"messages": openai("tool_calls"), "tools": [{"type": "function", "function": TIDE}]},
    "legacy": {"messages": openai("function_call"), "functions": [TIDE]},
    "sharegpt": {
        "conversations": chat(
            *story(lambda c: ("function_call", json.dumps(c)), ("observation", "5"), "human", "gpt"), **SHARE
        ),
        "tools": LISTED,
    },
    "hermes": {
        "conversations": chat(
            (
                "system",
                f"Call the functions in <tools> </tools> tags.\n<tools>\n{[TIDE]}\n</tools>\nUse <tool_call> tags.",
            ),
            *story(
                lambda c: ("gpt", f"<tool_call>\\n{c}\\n</tool_call>"),
                ("tool", "<tool_response>\n5\n</tool_response>"),
                "human",
                "gpt",
            ),
            **SHARE,
        )
    },
    "toolace": {
        "system": f"Here are the functions:\n{LISTED}. \nPut it in the format of [func1(a=b)]",
        "conversations": chat(
            *story(lambda c: ("assistant", f'[Get Tide(port="{c["arguments"]["port"]}")]'), ("tool", "5")), **SHARE
        ),
    },
    "glaive": {
        "system": f"SYSTEM: You have these functions. Use them if required -\n{json.dumps(TIDE, indent=4)}\n",
        "chat": "\n\n".join(
            f"{who}: {said}"
            for who, said in story(
                lambda c: ("ASSISTANT", GLAIVE_CALL % json.dumps(c["arguments"])),
                ("FUNCTION RESPONSE", "5"),
                "USER",
                "ASSISTANT",
            )
        ),
    },
}


@pytest.mark.parametrize("name", SETS)
def test_a_case_for_each_call_and_for_a_first_turn_that_makes_none(fceval, provider, name):
    cases = fceval("cases", write_lines("set.jsonl", [SETS[name]]), "--json").records
    assert [(case["id"], case["answers"], case["tools"]) for case in cases] == [
        ("1.1", [], [TIDE]),
        ("1.2", [OBAN], [TIDE]),
        ("1.3", [WICK], [TIDE]),
    ]
    history = [(each["role"], each["content"], len(each.get("calls", []))) for each in cases[2]["messages"]]
    assert history[2:] == [
        ("user", "Oban", 0),
        ("assistant", "", 1),
        ("tool", "5", 0),
        ("assistant", "At 5.", 0),
        ("user", "And Wick?", 0),
    ]
    run = fceval("run", "set.jsonl", "-m", "anthropic:m", "--base-url", provider.url, "--json").record
    assert (run["scored"], provider.refused) == (3, [])


def test_a_system_prompt_loses_its_call_format_and_keeps_the_rest(fceval):
    row = SETS["toolace"] | {"system": f"Today is 3 May 2027. {SETS['toolace']['system']}"}
    assert (
        fceval("cases", write_lines("set.jsonl", [row]), "--json").records[0]["messages"][0]["content"]
        == "Today is 3 May 2027."
    )


def test_plain_chats_hold_no_tool_calls(fceval):
    write_lines("set.jsonl", [{"messages": chat(("user", "Hi"), ("assistant", "Hello"))}])
    assert "holds no tool calls" in fceval("cases", "set.jsonl").err


def test_bfcl_style_questions_and_answers(fceval):
    function = {
        "name": "area",
        "parameters": {"type": "dict", "properties": {"r": {"type": "float"}, "unit": {"type": "any"}}},
    }
    question = {"question": [chat(("user", "Area?"))], "function": [function]}
    write_lines("q.json", [{"id": "simple_1"} | question, {"id": "irrelevance_2"} | question])
    assert "give the file of answers with --with" in fceval("cases", "q.json").err
    Path("possible_answer").mkdir()
    write_lines(
        "possible_answer/q.json", [{"id": "simple_1", "ground_truth": [{"area": {"r": [2.0], "unit": ["m", ""]}}]}]
    )
    first, second = fceval("cases", "q.json", "--json").records
    assert first["answers"] == [call("area", r=2.0, unit={"$one_of": ["m"], "$optional": True})]
    assert first["tools"][0]["parameters"] == {"type": "object", "properties": {"r": {"type": "number"}, "unit": {}}}
    assert (second["answers"], second["category"]) == ([], "irrelevance")


@pytest.mark.parametrize(
    ("name", "cases", "calls"),
    [
        ("glaive_sharegpt_llamafactory.json", 11, 10),
        ("hermes_func_calling_singleturn.jsonl", 8, 16),
        ("log_anthropic_messages.jsonl", 6, 9),
        ("log_openai_chat.jsonl", 4, 4),
        ("log_openai_compatible.jsonl", 5, 4),
        ("log_openai_responses.jsonl", 4, 4),
        ("openai_finetune_legacy_function_call.jsonl", 10, 5),
        ("openai_finetune_tools.jsonl", 10, 5),
        ("otel_tempo_trace.json", 1, 1),
        ("responses_rollouts_xlam.jsonl", 5, 6),
        ("spreadsheet_workbench.csv", 20, 20),
        ("toolace.json", 11, 12),
    ],
)
def test_real_files(shared, fceval, provider, name, cases, calls):
    found = fceval("cases", shared / "formats" / name, "--json").records
    assert (len(found), sum(len(case["answers"]) for case in found)) == (cases, calls)
    assert all(made["name"] in [each["name"] for each in case["tools"]] for case in found for made in case["answers"])
    run = fceval("run", shared / "formats" / name, "-m", "anthropic:m", "-m", "openai:m", "--base-url", provider.url)
    assert (run.code, provider.refused) == (0, [])


def test_real_files_without_tool_calls(shared, fceval):
    errors = [
        fceval("cases", path).err for pattern in ("*batch*", "mcp*") for path in shared.glob(f"formats/{pattern}")
    ]
    assert ["holds no tool calls" in error for error in errors] == [True] * 5


def test_a_turn_of_weight_zero_is_no_answer_and_an_unlisted_call_is_kept(fceval):
    weighted = json.loads(json.dumps(SETS["fine-tuning"]))
    weighted["messages"][3]["weight"] = 0
    unlisted = SETS["toolace"] | {
        "conversations": chat(("user", "Wind?"), ("assistant", "[Get Wind(Start Date=1, page[size]=2)]"))
    }
    found = [
        case["answers"] for case in fceval("cases", write_lines("set.jsonl", [weighted, unlisted]), "--json").records
    ]
    assert found == [[], [WICK], [call("Get Wind", **{"Start Date": 1, "page[size]": 2})]]
