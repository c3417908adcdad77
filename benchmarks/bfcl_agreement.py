"""Compare fceval's BFCL decoder and prompts with the official harness's own, on generated text.

    python3.11 -m venv /tmp/official
    /tmp/official/bin/pip install tree-sitter==0.21.3 tree-sitter-java==0.21.0 \
        tree-sitter-javascript==0.21.4 tenacity filelock
    python benchmarks/bfcl_agreement.py /tmp/official/bin/python

The texts are BFCL's ground truth written in each syntax and then damaged at random, with a fixed seed.
No model wrote them, so the official decoder's `eval` sees nothing untrusted.
"""

import hashlib
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from fceval_core.model.case import Call
from fceval_core.model.truth import first_choice
from fceval_core.suites import open_suite
from fceval_core.suites.bfcl import decoding, wheel

TEXTS_PER_SYNTAX = 5000
DAMAGE = [*"()[]{},=.'\"; \n+-*/<>`", "true", "null", "new ", "é", "1", "x", " + 1", "=>", "()", "[]", "L", "f"]
OFFICIAL = """
import hashlib, json, sys, warnings
warnings.simplefilter("ignore")
from bfcl_eval.constants.enums import ReturnFormat
from bfcl_eval.model_handler import utils
def decode(text, syntax, tagged):
    try:
        calls = utils.default_decode_ast_prompting(text, ReturnFormat(syntax), tagged)
    except Exception:
        return None
    return calls if utils.is_function_calling_format_output(calls) else None
decoded = [repr(decode(*job)) for job in json.load(sys.stdin)]
prompts = {}
for category in sys.argv[1:]:
    for entry in utils.load_dataset_entry(category):
        messages = utils.system_prompt_pre_processing_chat_model(entry["question"][0], entry["function"], entry["id"])
        tools = utils.convert_to_tool(entry["function"], utils.GORILLA_TO_OPENAPI, utils.ModelStyle.OPENAI_COMPLETIONS)
        sent = [[[m["role"], m["content"]] for m in messages], [tool["function"] for tool in tools]]
        prompts[entry["id"]] = [hashlib.sha256(json.dumps(part).encode()).hexdigest() for part in sent]
json.dump([decoded, prompts], sys.stdout)
"""
XML_TYPES = {str: "string", int: "integer", float: "float", bool: "boolean", list: "array", dict: "dict"}


def literal(value: object, syntax: str, rng: random.Random) -> str:
    if syntax == "python":
        return repr(value)
    if syntax == "java" and isinstance(value, list):
        return "new String[]{" + ", ".join(map(json.dumps, value)) + "}"
    if syntax == "java" and isinstance(value, dict):
        puts = " ".join(f"put({json.dumps(key)}, {json.dumps(item)});" for key, item in value.items())
        return f"new HashMap<String, Object>() {{{{ {puts} }}}}"
    return rng.choice([json.dumps(value), str(value), repr(str(value))])


def written(calls: list[Call], syntax: str, rng: random.Random) -> str:
    if syntax == "json":
        return json.dumps([{"function": call.name, "parameters": call.values} for call in calls])
    if not syntax.endswith("xml"):
        parts = (", ".join(f"{k}={literal(v, syntax, rng)}" for k, v in call.values.items()) for call in calls)
        return "[" + ", ".join(f"{call.name}({part})" for call, part in zip(calls, parts, strict=True)) + "]"

    def parameter(name: str, value: object) -> str:
        start = f'<param name="{name}" type="{XML_TYPES.get(type(value), "null")}"'
        verbose = syntax == "verbose_xml"
        return f"{start} value={quoteattr(str(value))}/>" if verbose else f"{start}>{escape(str(value))}</param>"

    functions = (
        f'<function name="{c.name}">{"".join(map(parameter, c.values, c.values.values()))}</function>' for c in calls
    )
    return f"<functions>{''.join(functions)}</functions>"


def texts() -> Iterator[tuple[str, str, bool]]:
    rng = random.Random(0)
    for syntax in ("python", "java", "javascript", "json", "verbose_xml", "concise_xml"):
        foreign = syntax.startswith("java")
        listings = open_suite("bfcl").listings(
            [f"simple_{syntax}"] if foreign else ["parallel_multiple", "live_simple"], 0
        )
        truths = [
            [Call(name=c.name, arguments=first_choice(c.values)) for c in listing.load().expected_calls]
            for listing in listings
        ]
        for _ in range(TEXTS_PER_SYNTAX):
            text, tagged = written(rng.choice(truths), syntax, rng), not foreign and rng.random() < 0.3
            text = f"<TOOLCALL>{text}</TOOLCALL>" if tagged else text
            for _ in range(rng.randrange(3)):
                at = rng.randrange(len(text) + 1)
                text = text[:at] + rng.choice(["", rng.choice(DAMAGE)]) + text[at + rng.choice([0, 1, 1, 3, 999]) :]
            yield text, syntax, tagged


def first_requests() -> Iterator[tuple[str, str, list[str]]]:
    suite = open_suite("bfcl")
    for listing in suite.listings(["all"], 0):
        case = listing.load()
        messages = [
            [message.role, message.content] for message in suite.harness.prompter.prompts(case, "prompt")[0].history
        ]
        tools = [tool.record() | {"name": tool.name.replace(".", "_")} for tool in case.tools]
        yield (
            case.id,
            case.category,
            [hashlib.sha256(json.dumps(part).encode()).hexdigest() for part in (messages, tools)],
        )


def main(official_python: str) -> None:
    jobs, requests = list(texts()), list(first_requests())
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"PYTHONPATH": str(wheel.ensure()), "BFCL_PROJECT_ROOT": scratch}
        command = [official_python, "-c", OFFICIAL, *{category for _, category, _ in requests}]
        decoded, prompts = json.loads(
            subprocess.check_output(command, input=json.dumps(jobs).encode(), env=environment)
        )
    readable, differing = Counter(), Counter()
    for job, theirs in zip(jobs, decoded, strict=True):
        readable[job[1]] += theirs != "None"
        if repr(decoding.decode(*job)) != theirs:
            differing[job[1]] += 1
            if differing[job[1]] <= 3:
                print(f"{job[0]!r}\n  official: {theirs}\n  fceval:   {decoding.decode(*job)}", file=sys.stderr)
    for syntax, count in readable.items():
        print(f"{syntax}: {differing[syntax]} of {TEXTS_PER_SYNTAX} texts differ ({count} decode officially)")
    # format_sensitivity has no native mode, so only its prompts are compared.
    unequal = sum(
        own[: 1 if c == "format_sensitivity" else 2] != prompts[i][: 1 if c == "format_sensitivity" else 2]
        for i, c, own in requests
    )
    print(f"first requests: {unequal} of {len(requests)} cases differ")


if __name__ == "__main__":
    main(sys.argv[1])
