"""What becomes of a data set's rules when its tools are edited."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from fceval_core.jsontext import Json
from fceval_core.model import rule_edits
from fceval_core.model.case import Tool
from fceval_core.model.rules import EVERY_TOOL, Rules
from fceval_core.suites.tool_changes import ToolChange, ToolEdit, properties_of


def after_edit(rules: Rules, change: ToolChange, offered: Sequence[Tool] = ()) -> Rules:
    """Rules follow a renamed tool or argument. They also stay under the old name while that is still `offered`."""
    if not rules or change.is_empty:
        return rules
    edited = [edit.new for edit in change.edits]
    still_offered = {tool.name for tool in offered if tool not in edited}
    vacated = {tool.name for tool in (*change.removed, *(edit.old for edit in change.edits))} - still_offered
    updated = _without(rules, vacated, _arguments_gone(change, (*offered, *change.new_tools)))
    for edit in change.edits:
        updated = rule_edits.filling_in(updated, _carried(rules, edit))
    return rules if updated == rules else updated


def _arguments_gone(change: ToolChange, offered: Iterable[Tool]) -> set[str]:
    before = {name for tool in change.old_tools for name in properties_of(tool)}
    return before - {name for tool in offered for name in properties_of(tool)}


def _without(rules: Rules, tools: set[str], arguments: set[str]) -> Rules:
    by_tool = {tool: ruled for tool, ruled in rules.arguments.items() if tool not in tools}
    if EVERY_TOOL in by_tool:
        by_tool[EVERY_TOOL] = {name: rule for name, rule in by_tool[EVERY_TOOL].items() if name not in arguments}
    return replace(
        rules,
        arguments={tool: ruled for tool, ruled in by_tool.items() if ruled},
        read_only=tuple(name for name in rules.read_only if name not in tools),
        returns={name: result for name, result in rules.returns.items() if name not in tools},
        forbidden=tuple(name for name in rules.forbidden if name not in tools),
    )


def _carried(rules: Rules, edit: ToolEdit) -> Rules:
    """The rules of one tool, under its new names. One for every tool reaches a renamed argument only if written out."""
    was, now = edit.old.name, edit.new.name
    own = rules.arguments.get(was, {})
    ruled: dict[str, Json] = {
        name: rule
        for name, rule in own.items()
        if name not in edit.removed_arguments and name not in edit.renamed_arguments
    }
    in_force = rules.for_tool(was)
    ruled |= {new: in_force[old] for old, new in edit.renamed_arguments.items() if old in in_force}
    return Rules(
        arguments={now: ruled} if ruled else {},
        read_only=(now,) if was in rules.read_only else (),
        returns={now: rules.returns[was]} if was in rules.returns else {},
        forbidden=(now,) if was in rules.forbidden else (),
    )
