"""A case's right answer as a form: a box for each argument, and no JSON for plain values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from fceval_core.jsontext import Json, JsonObject, shorten
from fceval_core.model.case import ANY_CALL, Answers, Call, Tool
from fceval_core.model.truth import ONE_OF, alternatives, may_be_left_out
from fceval_core.reviews import typed
from fceval_core.scoring.schema import ToolSchema, types_of
from fceval_core.suites import tool_changes
from fceval_core.suites.tool_changes import ToolChange
from fceval_core.ui.shell import text
from fceval_core.ui.widgets.drafts import Box, Rows, new_key

_CALLS, _NO_CALL = "calls", "none"
_KINDS = {_CALLS: "These calls", _NO_CALL: "No call", ANY_CALL: "Any call"}


def edit(answers: Answers, tools: Sequence[Tool], key: str) -> Callable[[], Answers]:
    """Draws the form for tools that stay as they are. What it returns reads the form.

    The form starts afresh whenever it has been off the page, and whenever `key` is new.
    """
    key = f"{key} answer form"
    form: AnswerForm | None = st.session_state.get(key)
    if form is None or not form.is_on_the_page:
        form = st.session_state[key] = AnswerForm(answers)
    traced = tool_changes.unedited(tools)
    unchanged = ToolChange(before=traced, after=traced)
    form.draw(unchanged)
    return partial(form.read, unchanged)


@dataclass(frozen=True, slots=True, kw_only=True)
class _Argument:
    """One argument of a call, with the boxes for its accepted values."""

    name: str
    branches: list[JsonObject]  # of its schema
    truth: list[Json]  # what the case had for it, in a list; an empty one if nothing
    values: Box[str]
    optional: Box[bool]

    def draw(self, position: int) -> None:
        about, box, option = st.columns([3, 4, 2])
        with about:
            text.draw_template(
                "case/argument.html",
                name=self.name,
                types=types_of(self.branches),
                description=shorten(str(self.branches[0].get("description", "")), 110),
            )
        written = self.values.draw(
            box.text_area, f"Argument {position}", height="content", label_visibility="collapsed"
        )
        if ONE_OF in written:
            box.caption('Inside a value, `{"$one_of": [2, 3]}` accepts either 2 or 3.')
        self.optional.draw(option.checkbox, "or left out")

    def read(self) -> list[Json]:
        if not (self.values.is_edited or self.optional.is_edited):
            return self.truth
        before = [value for truth in self.truth for value in alternatives(truth)]
        return typed.read(self.name, self.values.read(), self.optional.read(), types_of(self.branches), before)


class _CallRow:
    """One call of the answer.

    It knows each tool and argument by its origin, the name that it had when the form opened, so that what was typed
    follows it when it is renamed.
    """

    def __init__(self, start: Call) -> None:
        self._start, self._tool_origin, self._key = start, start.name, new_key()
        self._last_name = start.name
        self._known: dict[tuple[str, str], _Argument] = {}  # by the origins of the tool and of the argument

    def draw(self, tools: ToolChange) -> None:
        names = {each.origin: each.tool.name for each in tools.after}
        if self._tool_origin not in names:
            names[self._tool_origin] = f"{self._name(tools)} (not offered)"
        origins = list(names)
        self._tool_origin = st.selectbox(
            "Tool",
            origins,
            index=origins.index(self._tool_origin),
            format_func=names.__getitem__,
            key=f"{self._key} {names}",  # the browser knows the choice by its label, which a rename would outdate
            label_visibility="collapsed",
        )
        self._last_name = self._name(tools)
        for position, argument in enumerate(self._arguments(tools), 1):
            argument.draw(position)

    def remember_typed(self) -> None:
        for argument in self._known.values():
            argument.values.read()
            argument.optional.read()

    def read(self, tools: ToolChange) -> Call:
        arguments = {argument.name: truth for argument in self._arguments(tools) for truth in argument.read()}
        return replace(self._start, name=self._name(tools), arguments=arguments)

    def _name(self, tools: ToolChange) -> str:
        """That of a tool which has been removed is the last that it had."""
        offered = (each.tool.name for each in tools.after if each.origin == self._tool_origin)
        return next(offered, self._last_name)

    def _arguments(self, tools: ToolChange) -> list[_Argument]:
        now = next((each for each in tools.after if each.origin == self._tool_origin), None)
        then = next((each for each in tools.before if each.origin == self._tool_origin), None)
        parameters = ToolSchema(now.tool.parameters).parameters() if now else {}
        names = {now.argument_origins.get(name, name): name for name in parameters} if now else {}
        if self._tool_origin == self._start.name:
            # A value that the schema never had an argument for stays on show. One whose argument was removed goes.
            declared = then.argument_origins if now and then else {}
            strays = (name for name in self._start.values if name not in declared and name not in parameters)
            names |= {name: name for name in strays}
        in_order = dict.fromkeys(origin for origin in (*self._start.values, *names) if origin in names)
        return [self._argument(origin, names[origin], parameters.get(names[origin], [{}])) for origin in in_order]

    def _argument(self, origin: str, name: str, branches: list[JsonObject]) -> _Argument:
        place = self._tool_origin, origin
        if place not in self._known:
            truth = [self._start.values[origin]] if origin in self._start.values else []
            self._known[place] = _Argument(
                name=name,
                branches=branches,
                truth=truth,
                values=Box(typed.written(truth[0], types_of(branches)) if truth else ""),
                optional=Box(any(map(may_be_left_out, truth))),
            )
        return replace(self._known[place], name=name, branches=branches)


def _kind_of(answers: Answers) -> str:
    if answers == ANY_CALL:
        return ANY_CALL
    return _CALLS if answers else _NO_CALL


class AnswerForm:
    """Make one each time that a form opens, and keep it for as long as the form is open."""

    def __init__(self, start: Answers) -> None:
        self._kind: Box[str] = Box(_kind_of(start))
        self._calls = Rows(map(_CallRow, () if isinstance(start, str) else start))

    @property
    def is_on_the_page(self) -> bool:
        return self._kind.key in st.session_state

    def draw(self, tools: ToolChange, label: str = "The right answer is") -> None:
        kinds = list(_KINDS)
        kind = st.radio(
            label,
            kinds,
            index=kinds.index(self._kind.read()),
            format_func=_KINDS.__getitem__,
            key=self._kind.key,
            horizontal=True,
        )
        if kind != _CALLS:
            for row in self._calls.values():
                row.remember_typed()
            return

        def new_call() -> _CallRow:
            return _CallRow(Call(name=tools.after[0].origin, arguments={}))

        if tools.after and not self._calls.by_key:
            self._calls.add(new_call())
        text.caption(
            "Write each accepted value on a line of its own. An empty box means that the argument is left out."
        )
        for key, row in self._calls.by_key.items():
            with st.container(border=True):
                row.draw(tools)
                if len(self._calls.by_key) > 1:
                    self._calls.remove_button("Remove this call", key)
        if tools.after:
            self._calls.add_button("Add a call", new_call)
        else:
            text.caption("The case offers no tools; add one first.")

    def read(self, tools: ToolChange) -> Answers:
        """Raises an error that names the faulty box."""
        if self._kind.read() == _CALLS:
            return tuple(row.read(tools) for row in self._calls.values())
        return ANY_CALL if self._kind.read() == ANY_CALL else ()
