"""Model-written tools, and each format as its chat template writes it."""

import json

from fceval_core.model.case import Tool
from fceval_core.parsing import read_calls
from tests.support import tool

STOP = {"type": "object", "properties": {"code": {"type": "string"}, "minutes": {"type": "integer"}}}
TOOL_RECORDS = [
    tool(
        "book_ferry",
        ticket="string",
        seats="integer",
        price="number",
        cabin="boolean",
        names={"type": "array", "items": {"type": "string"}},
        stops={"type": "array", "items": STOP},
    ),
    tool("list_ports"),
    tool("port.tide-table", port="string"),
    tool("search", query="string"),
    tool("analysis_report", port="string"),
]
TOOLS = [Tool.from_record(record) for record in TOOL_RECORDS]


def read(text, tools=TOOLS):
    """Each call's name and arguments, which are None where they cannot be read."""
    return [(call.name, call.arguments if call.readable else None) for call in read_calls(text, tools)]


def _plain(value):
    return value if isinstance(value, str) else json.dumps(value)


def qwen(name, arguments):
    def spelled(value):
        return json.dumps(value) if isinstance(value, list | dict) else str(value)

    inner = "".join(f"<parameter={key}>\n{spelled(value)}\n</parameter>\n" for key, value in arguments.items())
    return f"<tool_call>\n<function={name}>\n{inner}</function>\n</tool_call>\n"


def glm(name, arguments):
    inner = "".join(f"<arg_key>{k}</arg_key>\n<arg_value>{_plain(v)}</arg_value>\n" for k, v in arguments.items())
    return f"\n<tool_call>{name}\n{inner}</tool_call>"


def kimi(name, arguments):
    call = f"functions.{name}:0<|tool_call_argument_begin|>{json.dumps(arguments)}"
    return f"<|tool_calls_section_begin|><|tool_call_begin|>{call}<|tool_call_end|><|tool_calls_section_end|>"


def _deepseek(call):
    return f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{call}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"


def deepseek_v3(name, arguments):
    return _deepseek(f"function<｜tool▁sep｜>{name}\n```json\n{json.dumps(arguments)}\n```")


def deepseek_v31(name, arguments):
    return _deepseek(f"{name}<｜tool▁sep｜>{json.dumps(arguments)}")


def dsml(name, arguments):
    inner = "".join(
        f'<｜DSML｜parameter name="{k}" string="{json.dumps(isinstance(v, str))}">{_plain(v)}</｜DSML｜parameter>\n'
        for k, v in arguments.items()
    )
    return f'<｜DSML｜tool_calls>\n<｜DSML｜invoke name="{name}">\n{inner}</｜DSML｜invoke>\n</｜DSML｜tool_calls>'


def harmony(name, arguments):
    header = f"<|start|>assistant<|channel|>commentary to=functions.{name} <|constrain|>json"
    return f"{header}<|message|>{json.dumps(arguments)}<|call|>"


def harmony_recipient_first(name, arguments):
    header = f"<|start|>assistant to=functions.{name}<|channel|>commentary json"
    return f"{header}<|message|>{json.dumps(arguments)}<|call|>"


def _gemma(value, quote):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_gemma(item, quote)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_gemma(item, quote) for item in value) + "]"
    return f"{quote}{value}{quote}" if isinstance(value, str) else json.dumps(value)


def function_gemma(name, arguments):
    return f"<start_function_call>call:{name}{_gemma(arguments, '<escape>')}<end_function_call>"


def gemma_4(name, arguments):
    return "<|tool_call>call:" + name + _gemma(arguments, '<|"|>') + "<tool_call|>"


def minimax_m2(name, arguments):
    inner = "".join(f'<parameter name="{key}">{_plain(value)}</parameter>\n' for key, value in arguments.items())
    return f'<minimax:tool_call>\n<invoke name="{name}">\n{inner}</invoke>\n</minimax:tool_call>'


def minimax_m3(name, arguments):
    token = "]<]minimax[>["

    def elements(value):
        if not isinstance(value, dict | list):
            return _plain(value)
        members = value.items() if isinstance(value, dict) else [("item", item) for item in value]
        return "".join(f"{token}<{key}>{elements(item)}{token}</{key}>" for key, item in members)

    return (
        f'{token}<tool_call>\n{token}<invoke name="{name}">{elements(arguments)}{token}</invoke>\n{token}</tool_call>'
    )


WRITERS = [
    qwen,
    glm,
    kimi,
    deepseek_v3,
    deepseek_v31,
    dsml,
    harmony,
    harmony_recipient_first,
    function_gemma,
    gemma_4,
    minimax_m2,
    minimax_m3,
]
