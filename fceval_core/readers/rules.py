"""Rules as users write them: a mapping, or a YAML or JSON file that holds one."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, JsonObject, show
from fceval_core.model.case import Case
from fceval_core.model.rules import EVERY_TOOL, NO_RULES, OWN_VALUE_CONDITIONS, Rules
from fceval_core.model.truth import CONDITIONS, EXPECT
from fceval_core.readers.containers import text, yaml_rows
from fceval_core.readers.containers.rows import Row, too_large
from fceval_core.scoring import matcher_syntax

KEYS = ("arguments", "unlisted_optional", "read_only", "returns", "forbidden")
LARGEST_FILE = 2**22  # characters
# JSON Lines and sheets have no top, so there any row may hold the rules of all of them, in this field.
ROW_FIELD = "suite_rules"
_EXAMPLE = "arguments: {send_email: {subject: any}}"
_INSIDE_A_CASE = "Rules inside a case are ignored. Put them at the top of the file, beside 'cases', or in --rules FILE."
_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)  # pasted from a chat or a wiki
_OPENS_AS_JSON = re.compile(r'\s*\{\s*"')


def given(source: str | os.PathLike[str] | Mapping[str, Json] | Rules) -> Rules:
    """From a file's path, or from the mapping itself."""
    if isinstance(source, Rules):
        return source
    if isinstance(source, str | os.PathLike):
        return read_file(os.fspath(source))
    try:
        written = jsontext.loads(jsontext.dumps(dict(source)))
    except (TypeError, ValueError, RecursionError) as error:
        raise FcevalError(f"The rules should be a file's path, or a mapping of JSON values ({error}).") from None
    return read(written)


def read_file(path: str) -> Rules:
    content = ""
    with text.opened(Path(path).expanduser(), path) as binary:
        for line in text.lines_of(binary, path):
            content += line
            if len(content) > LARGEST_FILE:
                raise too_large(path, f"{LARGEST_FILE // 2**20} MB")
    return read_text(content, path)


def read_text(content: str, name: str = "The rules") -> Rules:
    """YAML or JSON."""
    content = _FENCE.sub("", content)
    if _OPENS_AS_JSON.match(content):
        try:
            return read(jsontext.loads(content), name)
        except ValueError:
            pass  # YAML may open in the same way, and its reader names the line of a fault
    documents = [document for document in yaml_rows.documents(content, name) if document is not None]
    if len(documents) > 1:
        raise FcevalError(f"{name} holds {len(documents)} YAML documents; remove the --- between the rules.")
    return read(documents[0] if documents else None, name)


def read(written: Json, place: str = "The rules") -> Rules:
    """The mapping, alone or under `rules`. `place` opens the message about whatever is wrong with it."""
    if isinstance(written, dict) and "rules" in written:
        if "cases" not in written and (stray := written.keys() - {"rules"}):  # a case file has more at its top
            raise FcevalError(f"{place}: {show(min(stray), 40)} stands beside 'rules'; indent it, or remove it.")
        written = written["rules"]
    try:
        return _rules({} if written is None else written)
    except ValueError as error:
        raise FcevalError(f"{place}: {error}.") from None


def as_yaml(rules: Rules) -> str:
    """The text of a rules file."""
    return yaml_rows.written(rules.record())


def record_with_rules(case: Case, rules: Rules) -> JsonObject:
    """Every case carries the rules, so that any choice of a file's rows is judged as the whole was."""
    return case.record() | {ROW_FIELD: rules.record()} if rules else case.record()


class RulesInFile:
    """Gathers the rules that come with a file's cases."""

    def __init__(self) -> None:
        self.rules = NO_RULES
        self.notes: list[str] = []
        self._last_seen: Json = None

    def taken_from(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows, but for any that holds nothing but rules."""
        for row in rows:
            if row.fields.keys() == {"rules"} and isinstance(row.fields["rules"], dict):
                self._take(row.fields["rules"], row.place)
                continue
            own = row.fields.get("rules")
            if own and isinstance(own, dict) and own.keys() <= set(KEYS) and _INSIDE_A_CASE not in self.notes:
                self.notes.append(_INSIDE_A_CASE)
            if row.fields.get(ROW_FIELD):
                self._take(row.fields[ROW_FIELD], row.place, may_be_text=True)
            elif row.rules is not None:
                self._take(row.rules, f"{row.place.rpartition(', ')[0] or row.place}, under 'rules'")
            yield row

    def _take(self, written: Json, place: str, may_be_text: bool = False) -> None:
        if written is self._last_seen or written == self._last_seen:
            return
        self._last_seen = written
        if may_be_text and isinstance(written, str):
            found = read_text(written, place)
        elif _is_meant_as_rules(written):
            found = read(written, place)
        else:
            self.notes.append(f"{place}: this is not a mapping such as `{_EXAMPLE}`, so it is ignored.")
            return
        if self.rules and found != self.rules:
            raise FcevalError(f"{place}: these rules differ from the file's earlier ones; keep one set for all cases.")
        self.rules = found


def _is_meant_as_rules(written: Json) -> bool:
    """A team's file may list its own rules, in words, under the same key."""
    if isinstance(written, list):
        return any(isinstance(item, dict) and item.keys() & KEYS for item in written)
    return isinstance(written, dict) or str(written).endswith((".yaml", ".yml", ".json"))


def _rules(written: Json) -> Rules:
    if not isinstance(written, dict):
        raise ValueError(f"rules are a mapping, such as `{_EXAMPLE}`, not {show(written, 40)}")
    if jsontext.too_deep(written):
        raise ValueError(f"the rules are nested more than {jsontext.MAX_DEPTH} levels deep; flatten them")
    for key in written:
        if key not in KEYS:
            raise ValueError(_unknown_key(key, written[key]))
    unlisted = written.get("unlisted_optional")
    if unlisted not in (None, "allow", "fail"):
        raise ValueError(f"'unlisted_optional' should be allow or fail, not {show(unlisted, 40)}")
    rules = Rules(
        arguments=_arguments(written),
        unlisted_optional=unlisted or "fail",
        read_only=_tool_names(written, "read_only"),
        returns=_by_tool(written, "returns", "returns: {get_order: {status: delivered}}"),
        forbidden=_tool_names(written, "forbidden"),
    )
    if EVERY_TOOL in rules.returns:
        raise ValueError(f"'{EVERY_TOOL}' stands for every tool only under 'arguments'; name each tool in 'returns'")
    return rules


def _unknown_key(key: str, value: Json) -> str:
    if nearest := get_close_matches(key, KEYS, n=1):
        hint = f" (did you mean '{nearest[0]}'?)"
    elif isinstance(value, dict):
        hint = " (if it is a tool, put it under 'arguments')"
    else:
        hint = ""
    return f"rules have no key {show(key, 40)}{hint}; choose from {', '.join(KEYS)}"


def _by_tool(written: JsonObject, key: str, example: str) -> JsonObject:
    by_tool = {} if written.get(key) is None else written[key]
    if not isinstance(by_tool, dict) or not all(name.strip() for name in by_tool):
        raise ValueError(f"'{key}' goes by the tool's name, as in `{example}`, not {show(by_tool, 40)}")
    return by_tool


def _tool_names(written: JsonObject, key: str) -> tuple[str, ...]:
    names = [] if written.get(key) is None else written[key]
    if isinstance(names, str):
        names = [name.strip() for name in names.split(",")]
    if not isinstance(names, list) or not all(isinstance(name, str) and name.strip() for name in names):
        raise ValueError(f"'{key}' should be a list of tools' names, as in `{key}: [my_tool]`, not {show(names, 40)}")
    if EVERY_TOOL in names:
        raise ValueError(f"'{EVERY_TOOL}' stands for every tool only under 'arguments'; name each tool in '{key}'")
    return tuple(sorted(set(names)))


def _arguments(written: JsonObject) -> dict[str, dict[str, Json]]:
    arguments = {}
    for tool, by_argument in _by_tool(written, "arguments", _EXAMPLE).items():
        if not isinstance(by_argument, dict | None):
            raise ValueError(
                f"the rules for {tool} go by the argument's name, as in `{tool}: {{subject: any}}`, "
                f"not {show(by_argument, 40)}"
            )
        if by_argument:
            arguments[tool] = {name: _argument_rule(tool, name, rule) for name, rule in by_argument.items()}
    return arguments


def _argument_rule(tool: str, argument: str, rule: Json) -> Json:
    if isinstance(rule, dict) and rule.keys() == {EXPECT}:  # copied from a case
        rule = rule[EXPECT]
    try:
        if argument == EVERY_TOOL:
            raise ValueError(f"'{EVERY_TOOL}' stands only for every tool; name each argument")
        if isinstance(rule, dict) and any(key.startswith("$") for key in rule):
            raise ValueError(f"a rule is what '{EXPECT}' would hold; write any, or one of {', '.join(CONDITIONS)}")
        if rule not in OWN_VALUE_CONDITIONS:
            matcher_syntax.check_expectation(rule)
    except ValueError as error:
        raise ValueError(f"in the rule for {tool}'s {argument}, {error}") from None
    return rule
