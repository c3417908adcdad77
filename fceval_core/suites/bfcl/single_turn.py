"""Both verdicts on a single-turn case: the official checker's, and fceval's strict one."""

import json
from collections.abc import Sequence
from dataclasses import replace

from fceval_core import jsontext, scoring
from fceval_core.cases import ONE_OF, Call, Case, Tool, alternatives, first_choice, lists_alternatives
from fceval_core.jsontext import Json, JsonObject
from fceval_core.parsing import read_calls
from fceval_core.results import Mode, Reply, Verdict
from fceval_core.spec import ScoringOptions
from fceval_core.suites.bfcl import convert, decoding, literals, official
from fceval_core.suites.bfcl.catalog import Entry
from fceval_core.suites.bfcl.decoding import Decoded


def judge(entry: Entry, case: Case, reply: Reply, mode: Mode, options: ScoringOptions) -> Verdict:
    decoded = _decode(entry, reply, mode)
    result = _official_result(entry, decoded)
    verdict = _strict(entry, case, reply, mode, decoded, options)
    passed = bool(result["valid"])
    if passed == verdict.strict:
        return verdict
    if passed:
        return replace(verdict, passed=True, reason=f"The official checker passes it. {verdict.reason}")
    why = jsontext.shorten(str(result["error"][0]), 200)
    return replace(verdict, passed=False, reason=f"{verdict.reason} The official checker fails it: {why}")


def _decode(entry: Entry, reply: Reply, mode: Mode) -> Decoded | None:
    if mode == "prompt" and (reply.text or not reply.calls):
        return decoding.decode(reply.text, entry.language)
    if not all(call.readable for call in reply.calls):
        return None
    return [{call.name: call.values} for call in reply.calls]


def _official_result(entry: Entry, decoded: Decoded | None) -> JsonObject:
    if entry.judged_on_relevance:
        valid = bool(decoded) == (entry.category == "live_relevance")
        return {
            "valid": valid,
            "error": ["it reads a call in the reply." if decoded else "it reads no call in the reply."],
        }
    if decoded is None:
        return {"valid": False, "error": ["the reply is not in the format that BFCL's prompt asks for."]}
    return official.check(entry.functions, decoded, entry.truth, entry.language, entry.category)


def with_typed_tools(entry: Entry, case: Case) -> Case:
    typed = {function["name"]: convert.typed_tool(function) for function in entry.functions}
    return replace(case, tools=tuple(typed.get(tool.name, tool) for tool in case.tools))


def _strict(
    entry: Entry, case: Case, reply: Reply, mode: Mode, decoded: Decoded | None, options: ScoringOptions
) -> Verdict:
    case = with_typed_tools(entry, case)
    if mode == "prompt" and (reply.text or not reply.calls):
        reply = replace(reply, calls=_written_calls(entry, case, reply.text, decoded), text="")
    if entry.language == "python" or not reply.calls:
        return scoring.judge_reply(case, reply, mode, options)
    if mode == "native":
        case = _insisting_on_text(case, reply.calls)
    typed_calls = tuple(_with_literals_read(call, case) for call in reply.calls)
    return replace(scoring.judge_reply(case, replace(reply, calls=typed_calls), mode, options), calls=reply.calls)


def _written_calls(entry: Entry, case: Case, text: str, decoded: Decoded | None) -> tuple[Call, ...]:
    """fceval's reading, or BFCL's where that knows more: bare names, arithmetic, Java and JavaScript."""
    ours = read_calls(text, [tool.name for tool in case.tools])
    if not decoded or (len(ours) >= len(decoded) and all(call.readable for call in ours)):
        return ours
    return tuple(Call.read(name, _as_json(arguments)) for call in decoded for name, arguments in call.items())


def _as_json(arguments: Json) -> str:
    try:
        return json.dumps(arguments)
    except (TypeError, ValueError, RecursionError):
        return "(values that JSON cannot hold)"


def _with_literals_read(call: Call, case: Case) -> Call:
    tool = next((tool for tool in case.tools if tool.name == call.name), None)
    if tool is None or not call.readable:
        return call
    arguments = dict(call.values)
    for name, value in call.values.items():
        if isinstance(value, str):
            truths = [answer.values[name] for answer in case.expected_calls if name in answer.values]
            arguments[name] = literals.read(value, tool.parameters["properties"].get(name, {}), truths)
    return replace(call, arguments=arguments)


def _insisting_on_text(case: Case, calls: Sequence[Call]) -> Case:
    """These tools are offered with string parameters, so a JSON number or list is the wrong type."""
    sent = {name for call in calls for name, value in call.values.items() if not isinstance(value, str | None)}
    if not sent:
        return case

    def as_text(truth: Json) -> Json:
        options = [v if isinstance(v, str) else json.dumps(first_choice(v)) for v in alternatives(truth)]
        return truth | {ONE_OF: options} if lists_alternatives(truth) else options[0]

    def textual(tool: Tool) -> Tool:
        properties = {n: {"type": "string"} if n in sent else p for n, p in tool.parameters["properties"].items()}
        return replace(tool, parameters=tool.parameters | {"properties": properties})

    answers = tuple(
        Call(call.name, {name: as_text(truth) if name in sent else truth for name, truth in call.values.items()})
        for call in case.expected_calls
    )
    return replace(case, tools=tuple(map(textual, case.tools)), answers=answers)
