"""A case's right answer as a form: a box for each argument, and no JSON for plain values."""

from collections.abc import Callable, Sequence

import streamlit as st

from fceval_core.cases import ANY_CALL, ONE_OF, Answers, Call, Tool, alternatives, may_be_left_out
from fceval_core.jsontext import Json, JsonObject, shorten
from fceval_core.reviews import typed
from fceval_core.scoring.schema import ToolSchema, types_of
from fceval_core.ui import text
from fceval_core.views.markup import muted, tag

_KINDS = {"calls": "These calls", "none": "No call", ANY_CALL: "Any call"}


def edit(answers: Answers, tools: Sequence[Tool], key: str) -> Callable[[], Answers]:
    """Draws the form. What it returns reads the form, or raises an error that names the faulty box."""
    kinds = [kind for kind in _KINDS if tools or kind == "none"]
    start = ANY_CALL if answers == ANY_CALL else "calls" if answers else "none"
    kind = st.radio(
        "The right answer is",
        kinds,
        kinds.index(start) if tools else 0,
        _KINDS.__getitem__,
        f"{key} kind",
        horizontal=True,
    )
    if kind != "calls":
        return lambda: ANY_CALL if kind == ANY_CALL else ()
    blank = Call(tools[0].name, {})
    calls: dict[int, Call] = st.session_state.setdefault(
        f"{key} calls", dict(enumerate(() if isinstance(answers, str) else answers)) or {0: blank}
    )
    text.caption("Write each accepted value on a line of its own. An empty box means that the argument is left out.")
    readers = []
    for number, call in calls.items():
        with st.container(border=True):
            readers.append(_edit_call(call, tools, f"{key} {number}"))
            if len(calls) > 1:
                st.button(
                    "Remove this call",
                    f"{key} remove {number}",
                    icon=":material/delete:",
                    on_click=calls.__delitem__,
                    args=(number,),
                    type="tertiary",
                )
    st.button(
        "Add a call",
        f"{key} add",
        icon=":material/add:",
        on_click=calls.update,
        args=({max(calls) + 1: blank},),
        type="tertiary",
    )
    return lambda: tuple(read() for read in readers)


def _edit_call(call: Call, tools: Sequence[Tool], key: str) -> Callable[[], Call]:
    names = list(dict.fromkeys([*(tool.name for tool in tools), call.name]))
    name = st.selectbox("Tool", names, names.index(call.name), key=f"{key} tool", label_visibility="collapsed")
    parameters = next((ToolSchema(tool.parameters).parameters() for tool in tools if tool.name == name), {})
    values = {each: value for each, value in call.values.items() if name == call.name or each in parameters}
    readers = {
        each: _edit_argument(each, values, parameters.get(each, [{}]), f"{key} {name} {position}", position)
        for position, each in enumerate(dict.fromkeys([*values, *parameters]))
    }
    return lambda: Call(name, {each: truth for each, read in readers.items() for truth in read()})


def _edit_argument(
    name: str, values: JsonObject, branches: list[JsonObject], key: str, position: int
) -> Callable[[], list[Json]]:
    kinds, before = types_of(branches), alternatives(values[name]) if name in values else []
    start = typed.written(values[name], kinds) if name in values else "", may_be_left_out(values.get(name))
    about, box, option = st.columns([3, 4, 2])
    with about:
        described = shorten(str(branches[0].get("description", "")), 110)
        text.draw(
            tag("div", tag("b", name), muted(f" {' or '.join(kinds)}"), tag("div", muted(described)), css="fc-text")
        )
    written = box.text_area(f"Argument {position + 1}", start[0], "content", key=key, label_visibility="collapsed")
    if ONE_OF in start[0]:
        box.caption('Inside a value, `{"$one_of": [2, 3]}` accepts either 2 or 3.')
    optional = option.checkbox("or left out", start[1], f"{key} optional")
    if name in values and (written, optional) == start:
        return lambda: [values[name]]
    return lambda: typed.read(name, written, optional, kinds, before)
