"""The one adapter to BFCL's package: its data, its way of wording requests, and its checker."""

import copy
import json
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from fceval_core.jsontext import Json, JsonObject
from fceval_core.suites.bfcl import grammars, wheel
from fceval_core.suites.bfcl.loader import PACKAGE, PrivateImporter

_PARSERS = {
    "java": ("java_parser", "parse_java_function_call"),
    "javascript": ("js_parser", "parse_javascript_function_call"),
}


def _module(name: str) -> Any:
    return _importer(wheel.location()).module(f"{PACKAGE}.{name}")


@cache
def _importer(root: Path) -> PrivateImporter:
    wheel.ensure()
    stand_ins: dict[str, Callable[[], JsonObject]] = {
        # The real one imports every model's handler. Names reach the checker with their dots restored.
        f"{PACKAGE}.constants.model_config": lambda: {
            "MODEL_CONFIG_MAPPING": defaultdict(lambda: SimpleNamespace(underscore_to_dot=False))
        },
        f"{PACKAGE}.constants.eval_config": dict,  # the real one makes folders when imported
        "tenacity": lambda: dict.fromkeys(
            ("retry", "retry_if_exception_message", "retry_if_exception_type", "wait_random_exponential")
        ),
        "tree_sitter": grammars.old_interface,
    }
    return PrivateImporter(root, stand_ins)


def read_data(name: str) -> list[JsonObject]:
    """The records of a data file; none if there is no such file."""
    path = wheel.ensure() / PACKAGE / "data" / name
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()] if path.exists() else []


def _hinted(functions: list[JsonObject], category: str) -> list[JsonObject]:
    hinted: list[JsonObject] = _module("utils")._func_doc_language_specific_pre_processing(
        copy.deepcopy(functions), category
    )
    return hinted


def json_types() -> dict[str, str]:
    """JSON Schema's name for each of BFCL's type names."""
    mapping: dict[str, str] = _module("constants.type_mappings").GORILLA_TO_OPENAPI
    return mapping


def native_tools(functions: list[JsonObject], category: str) -> list[JsonObject]:
    """The tools as the harness offers them in native mode, but under their own names."""
    style = _module("constants.enums").ModelStyle.OPENAI_COMPLETIONS
    converted = _module("model_handler.utils").convert_to_tool(_hinted(functions, category), json_types(), style)
    return [tool["function"] | {"name": source["name"]} for tool, source in zip(converted, functions, strict=True)]


def system_prompt(functions: list[JsonObject], category: str) -> str:
    prompt_format = _module("constants.default_prompts").DEFAULT_SYSTEM_PROMPT_FORMAT
    return str(_module("model_handler.utils").formulate_system_prompt(prompt_format, _hinted(functions, category)))


def parse(syntax: str, source: str) -> Json:
    """Calls in a syntax other than Python's. These parsers evaluate nothing, so they are used as they are."""
    module, function = _PARSERS[syntax]
    return getattr(_module(f"model_handler.parser.{module}"), function)(source)


def check(
    functions: list[JsonObject], calls: list[Json], truth: list[JsonObject], language: str, category: str
) -> JsonObject:
    """The checker's result: `valid`, and if not, `error_type` and `error`."""
    checker = _module("eval_checker.ast_eval.ast_checker").ast_checker
    dialect = _module("constants.enums").Language(language)
    try:
        result: JsonObject = checker(functions, calls, truth, dialect, category, "model")
    except Exception as error:  # it raises on some values of the wrong shape, which are wrong answers
        return {"valid": False, "error_type": "checker_raised", "error": [f"{type(error).__name__}: {error}"]}
    return result
