"""One set of simulators, and calls dispatched to their methods by name."""

import ast
import decimal
import json
import pickle
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

_BEFORE_PARENTHESIS = re.compile(r"\b([a-zA-Z_]\w*)\s*(?=\()")
_FORBIDDEN = ("kill", "exit", "quit", "remove", "unlink", "popen", "Popen", "run")  # by the harness, in these words
_LONGEST_RESULT = 2_000_000


class Simulators:
    """The simulators' classes, and their modules' data as it was before any call could change it."""

    def __init__(self, load: Callable[[str], Any]) -> None:
        self._load = load
        self._paths = load("bfcl_eval.constants.executable_backend_config").CLASS_FILE_PATH_MAPPING
        self._pristine: dict[str, bytes] = {}

    def module(self, name: str) -> Any:
        return self._load(self._paths[name])

    def methods(self, name: str) -> list[str]:
        members = vars(getattr(self.module(name), name))
        return [method for method, member in members.items() if method[0] != "_" and callable(member)]

    def fresh_data(self, setting: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        """Only in long-context cases do simulators take their modules' tables without copying them."""
        names = setting["classes"] if setting["long_context"] else ()
        for name in names:
            if name not in self._pristine:
                tables = {key: value for key, value in vars(self.module(name)).items() if key.endswith("_EXTENSION")}
                self._pristine[name] = pickle.dumps(tables)
        return {name: pickle.loads(self._pristine[name]) for name in names}


class World:
    def __init__(self, simulators: Simulators, setting: Mapping[str, Any], data: Mapping[str, Any], side: str) -> None:
        """Worlds given the same `data` share long-context tables, as the official checker's two do."""
        self._tables = [(vars(simulators.module(name)), tables) for name, tables in data.items()]
        self._enter()
        self.instances: dict[str, Any] = {}
        self._methods: dict[str, tuple[str, Any]] = {}
        for name in setting["classes"]:
            instance = self.instances[name] = getattr(simulators.module(name), name)()
            if hasattr(instance, "_load_scenario"):
                instance._load_scenario(json.loads(setting["config"][name]), long_context=setting["long_context"])
            # As the harness names it. The name ends up inside any text that looks like a call.
            variable = f"{side}_{setting['id']}_{name}_instance"
            self._methods |= dict.fromkeys(simulators.methods(name), (variable, instance))
        decimal.setcontext(decimal.Context(prec=28))

    def _enter(self) -> None:
        for module_globals, tables in self._tables:
            module_globals.update(tables)

    def execute(self, source: str) -> str:
        """What the harness would send back for a call written as Python. MemoryError is passed on."""
        self._enter()
        try:
            result = _as_text(self._value(self._parse(source)))
        except MemoryError:
            raise
        except Exception as error:
            result = f"Error during execution: {error}"
        if len(result) > _LONGEST_RESULT:
            raise MemoryError
        return result

    def _parse(self, source: str) -> ast.expr:
        # The harness qualifies names by rewriting the call's text, strings and all; results depend on that.
        def qualify(found: re.Match[str]) -> str:
            return f"{self._methods[found[1]][0]}.{found[1]}" if found[1] in self._methods else found[1]

        source = _BEFORE_PARENTHESIS.sub(qualify, source)
        head = source.partition("(")[0].split(".")[:2][-1]
        if head in _FORBIDDEN:
            raise ValueError(f"Function call {head} is not allowed.")
        return _parsed(source)

    def _owner_of(self, method: str) -> str | None:
        return self._methods[method][0] if method in self._methods else None

    def _value(self, node: ast.expr) -> Any:
        """Literals, and calls to the simulators' public methods. Nothing else can be reached."""
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr=name)) if owner == self._owner_of(name):
                method = getattr(self._methods[name][1], name)
                named = {str(keyword.arg): self._value(keyword.value) for keyword in node.keywords}
                if len(named) < len(node.keywords):
                    raise SyntaxError("keyword argument repeated")
                return method(*map(self._value, node.args), **named)
            case ast.Constant(value=value):
                return value
            case ast.Dict(keys=keys, values=values):
                return {self._value(key): self._value(item) for key, item in zip(keys, values, strict=True) if key}
            case ast.Call(func=inner) | ast.Attribute(value=inner):
                self._value(inner)
            case ast.Name(id=name):
                raise NameError(f"name '{name}' is not defined")
        try:
            return ast.literal_eval(node)
        except ValueError:
            raise ValueError("only literal values are accepted") from None

    def state(self) -> dict[str, dict[str, Any]]:
        """The live public attributes of each simulator: what the checker compares."""
        return {
            name: {key: value for key, value in vars(instance).items() if not key.startswith("_")}
            for name, instance in self.instances.items()
        }


@lru_cache(maxsize=4096)
def _parsed(source: str) -> ast.expr:
    return ast.parse(source.lstrip(" \t"), "<string>", "eval").body


def _as_text(result: Any) -> str:
    if type(result) is dict:
        try:
            return json.dumps(result)
        except (TypeError, ValueError):
            pass
    return str(result)
