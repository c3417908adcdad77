"""Tool definitions as a form, or as JSON for whatever the form has no box for."""

import copy
import json
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from fceval_core.cases import Tool
from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, JsonObject, printable
from fceval_core.scoring.schema import required_names
from fceval_core.suites.files import tools as definitions

_TYPES = {
    "string": "text",
    "integer": "whole number",
    "number": "number",
    "boolean": "yes or no",
    "array": "list",
    "object": "object",
}


@dataclass
class _Draft:
    """The tools that the boxes start from, and what the boxes last held. A new `edition` refills them."""

    start: list[JsonObject]
    latest: list[JsonObject]
    edition: int = 0
    as_json: bool = False
    unusable: bool = False  # the JSON box holds no valid tools

    def restart(self, tools: list[JsonObject]) -> None:
        self.start = self.latest = copy.deepcopy(tools)
        self.edition += 1


def _unused(stem: str, taken: Sequence[str]) -> str:
    return next(name for number in range(1, len(taken) + 2) if (name := f"{stem}_{number}") not in taken)


def _read(written: Json) -> tuple[Tool, ...]:
    try:
        return definitions.read(written)
    except ValueError as error:
        raise FcevalError(f"The tools cannot be used: {error}.") from None


def edit(tools: Sequence[Tool], key: str) -> tuple[Tool, ...]:
    """Draws the form and returns what it holds. Raises an error if that is not valid."""
    given = [tool.record() for tool in tools]
    draft: _Draft = st.session_state.setdefault(f"{key} draft", _Draft(given, given))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text("Tools", width="stretch")
        as_json = st.toggle("Edit as JSON", key=f"{key} as json")
    if draft.unusable and not as_json:
        st.caption("The JSON could not be used, so the form shows the tools as they last were.")
        draft.unusable = False
    if as_json != draft.as_json or f"{key} shown" not in st.session_state:
        draft.as_json = as_json
        draft.restart(draft.latest)
    with st.container(key="unseen-tools"):  # gone from the session once the form has been off the page
        st.checkbox("Shown", key=f"{key} shown")
    key = f"{key} {draft.edition}"
    if as_json:
        start = printable(json.dumps(draft.start, indent=2, ensure_ascii=False))
        draft.unusable = True
        read = _read(st.text_area("Tools as JSON", start, 380, key=key, label_visibility="collapsed").strip() or "[]")
        draft.latest, draft.unusable = [tool.record() for tool in read], False
        return read
    draft.latest = [_edit_tool(draft, position, f"{key} {position}") for position in range(len(draft.start))]
    blank = Tool(_unused("tool", [tool["name"] for tool in draft.latest]), "", {"type": "object", "properties": {}})
    st.button(
        "Add a tool",
        f"{key} add",
        icon=":material/add:",
        on_click=lambda: draft.restart([*draft.latest, blank.record()]),
        type="tertiary",
    )
    return _read(draft.latest)


def _edit_tool(draft: _Draft, position: int, key: str) -> JsonObject:
    tool = draft.start[position]
    schema = tool["parameters"]

    def add_parameter() -> None:
        tools = copy.deepcopy(draft.latest)
        properties = tools[position]["parameters"].setdefault("properties", {})
        properties[_unused("argument", list(properties))] = {"type": "string"}
        draft.restart(tools)

    def remove() -> None:
        draft.restart(draft.latest[:position] + draft.latest[position + 1 :])

    with st.container(border=True, gap="xsmall"):
        left, right = st.columns([1, 2], gap="xsmall")
        name = left.text_input("Tool's name", tool["name"], key=f"{key} name")
        description = right.text_input("What it does", tool["description"], key=f"{key} about")
        edited = [
            _edit_parameter(each, part, each in required_names(schema), f"{key} {number}")
            for number, (each, part) in enumerate(schema.get("properties", {}).items())
        ]
        with st.container(horizontal=True):
            st.button("Add an argument", f"{key} more", icon=":material/add:", on_click=add_parameter, type="tertiary")
            st.button("Remove this tool", f"{key} remove", icon=":material/delete:", on_click=remove, type="tertiary")
    if edited != [(each, part, each in required_names(schema)) for each, part in schema.get("properties", {}).items()]:
        kept = [(each, part, required) for each, part, required in edited if each]
        if len({each for each, *_ in kept}) < len(kept):
            raise FcevalError(f"Two arguments of {name} have the same name.")
        required = [each for each, _, required in kept if required]
        schema = schema | {"properties": {each: part for each, part, _ in kept}, "required": required}
    return tool | {"name": name, "description": description, "parameters": schema}


def _edit_parameter(name: str, part: Json, required: bool, key: str) -> tuple[str, Json, bool]:
    """Whatever else its schema says stays as it is."""
    fields = part if isinstance(part, dict) else {}
    kind, described = fields.get("type"), str(fields.get("description", ""))
    kinds = list(_TYPES) if isinstance(kind, str) and kind in _TYPES else ["other"]
    first, second, third, fourth = st.columns([4, 3, 7, 2.6], gap="xsmall", vertical_alignment="center")
    new_name = first.text_input(
        "Argument", name, key=f"{key} name", placeholder="Empty: removed", label_visibility="collapsed"
    )
    new_kind = second.selectbox(
        "Type",
        kinds,
        kinds.index(kind) if kind in kinds else 0,
        lambda option: _TYPES.get(option, "see JSON"),
        f"{key} type",
        label_visibility="collapsed",
    )
    new_described = third.text_input(
        "Description", described, key=f"{key} about", placeholder="Description", label_visibility="collapsed"
    )
    changes = {"type": new_kind} if new_kind not in (kind, "other") else {}
    changes |= {"description": new_described} if new_described != described else {}
    return new_name, fields | changes if changes else part, fourth.checkbox("required", required, f"{key} required")
