"""Choosing how one value is checked, with no JSON.

Make an input each time that its form opens, and keep it for as long as the form is open. `edit_rule` does so itself.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Protocol, TypeVar

import streamlit as st

from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.in_words import truth_in_words
from fceval_core.model.truth import ANY, CONDITIONS, ONE_OF, matcher
from fceval_core.reviews import typed_matchers
from fceval_core.reviews.typed_matchers import AS_WRITTEN, EXACTLY, HIGH, LOW, OWN_ITEMS, OWN_MEANING, Filled, Place
from fceval_core.ui.shell import text
from fceval_core.ui.widgets.drafts import Box, Rows

COLUMNS = (3, 7, 2)  # of a row in a form: what is checked, how, and whether it may be left out
_WAYS = {
    AS_WRITTEN: "As it is now",
    OWN_MEANING: "Means the same as the case's own value",
    OWN_ITEMS: "The case's own items, in any order",
    "means": "Means the same as",
    "contains": "Contains",
    "excludes": "Does not contain",
    "between": "Between",
    "regex": "Matches a pattern",
    "unordered": "These items, in any order",
    "check": "Passes a named check",
}
_EXACTLY = {"argument": "Exactly", "rule": "Exactly the case's own value", "reply": "Not checked"}
_PLACEHOLDERS = {
    EXACTLY: "Left out",
    "means": "What it should say",
    "contains": "All of these, one a line",
    "excludes": "None of these, one a line",
    "unordered": "One item a line",
    "regex": r"A regular expression, such as ^A-\d+$",
    "check": "The function's name",
}


class _Form(Protocol):
    @property
    def is_on_the_page(self) -> bool: ...


_Kept = TypeVar("_Kept", bound=_Form)


def kept_on_the_page(key: str, make: Callable[[], _Kept]) -> _Kept:
    """A form that starts afresh whenever it has been off the page, and whenever `key` is new."""
    form: _Kept | None = st.session_state.get(key)
    if form is None or not form.is_on_the_page:
        form = st.session_state[key] = make()
    return form


def _way_in_words(way: str, place: Place) -> str:
    if way == EXACTLY:
        return _EXACTLY[place.role]
    if way == ANY:
        return truth_in_words(matcher(ANY), place.schema).capitalize()
    return _WAYS[way]


class _Input:
    def __init__(self, start: Filled, as_written: Json) -> None:
        self._start, self._as_written = start, as_written
        first, *further = start.ways
        self._first_way, self._further_ways = Box(first), Rows(map(Box, further))
        self._boxes = {name: Box(start.boxes.get(name, "")) for name in (*_PLACEHOLDERS, LOW, HIGH)}
        self._optional = Box(start.optional)

    @property
    def is_on_the_page(self) -> bool:
        return self._first_way.key in st.session_state

    @property
    def is_edited(self) -> bool:
        now = self.filled()
        is_retyped = any(box.is_edited for box in self._boxes.values())
        return is_retyped or now.ways != self._start.ways or now.optional != self._start.optional

    def filled(self) -> Filled:
        """Reading it also keeps what was typed, for when the input has been off the page."""
        first, further = self._first_way.read(), [way.read() for way in self._further_ways.values()]
        return Filled(
            ways=tuple(dict.fromkeys([first, *further])) if typed_matchers.can_be_combined(first) else (first,),
            boxes={name: box.read() for name, box in self._boxes.items()},
            optional=self._optional.read(),
        )

    def draw(self, place: Place, label: str = "Value") -> None:
        """`label` names the boxes for a screen reader. It is read as Markdown, so it must be fceval's own words."""
        self.filled()
        offered = list(dict.fromkeys([*typed_matchers.suitable_ways(place), *self._start.ways]))
        taken = [self._draw_way(self._first_way, offered, place, label)]
        if not typed_matchers.can_be_combined(taken[0]):
            return
        conditions = [way for way in CONDITIONS if way in offered]
        for key, way in list(self._further_ways.by_key.items()):
            if way.read() in taken:
                del self._further_ways.by_key[key]
            else:
                taken.append(self._draw_way(way, [each for each in conditions if each not in taken], place, label))
        with st.container(horizontal=True):
            if left := [each for each in conditions if each not in taken]:
                self._further_ways.add_button("And also…", lambda: Box(left[0]))
            if self._further_ways.by_key:
                self._further_ways.remove_button("Remove the last condition", list(self._further_ways.by_key)[-1])

    def _draw_way(self, chosen: Box[str], offered: list[str], place: Place, label: str) -> str:
        # The chosen way stays on offer when an edit of the tool gives the argument another type.
        offered = list(dict.fromkeys([*offered, chosen.read()]))
        how, what = st.columns([1, 1] if place.role == "rule" else [2, 3])
        way: str = how.selectbox(
            "How it is checked",
            offered,
            index=offered.index(chosen.read()),
            format_func=partial(_way_in_words, place=place),
            key=chosen.key,
            label_visibility="collapsed",
        )
        with what.container(key=f"matcher-boxes-{chosen.key}"):
            self._draw_boxes(way, place, label)
        return way

    def _draw_boxes(self, way: str, place: Place, label: str) -> None:
        if way == AS_WRITTEN:
            text.preformatted(truth_in_words(self._as_written, place.schema))
        elif way == "between":
            is_text = "string" in place.kinds
            ends = {LOW: "From 2027-01-31" if is_text else "Lowest", HIGH: "To 2027-02-28" if is_text else "Highest"}
            for (end, hint), column in zip(ends.items(), st.columns(2), strict=True):
                name = f"{label}: {end} end"
                self._boxes[end].draw(column.text_input, name, placeholder=hint, label_visibility="collapsed")
        elif way in self._boxes and (way != EXACTLY or place.role == "argument"):
            written = self._boxes[way].draw(
                st.text_area,
                label if way == EXACTLY else f"{label}: {_WAYS[way].lower()}",
                placeholder=_PLACEHOLDERS[way],
                height="content",
                label_visibility="collapsed",
            )
            if way == EXACTLY and ONE_OF in written:
                st.caption('Inside a value, `{"$one_of": [2, 3]}` accepts either 2 or 3.')


class MatcherInput(_Input):
    """For an argument of one case, or for the text of its reply. A truth comes in a list, which is empty for none."""

    def __init__(self, start: Sequence[Json], place: Place) -> None:
        super().__init__(typed_matchers.fill(start, place), as_written=next(iter(start), None))
        self._truth = list(start)

    def draw_optional(self, label: str = "or left out") -> None:
        self._optional.draw(st.checkbox, label)

    def read(self, place: Place) -> list[Json]:
        """Raises an error that names the place."""
        return typed_matchers.read(self.filled(), place, self._truth) if self.is_edited else self._truth


class RuleInput(_Input):
    """For an argument in every case, whose place has the role "rule". No rule is None."""

    def __init__(self, start: Json, place: Place) -> None:
        super().__init__(typed_matchers.fill_rule(start, place), as_written=matcher(start))
        self._rule = start

    def read(self, place: Place) -> Json:
        """Raises an error that names the place."""
        return typed_matchers.read_rule(self.filled(), place, self._rule) if self.is_edited else self._rule


def invite(words: str) -> None:
    """Where a preview will stand. A box tells what was typed only when it is left, so here is something to press."""
    text.caption(words)
    st.button("Show what changes")


@contextmanager
def waiting_for_text() -> Iterator[None]:
    """Around a form with a live preview, in which a box that is still empty is no error."""
    try:
        yield
    except typed_matchers.NothingTypedError as hint:
        invite(str(hint))


def edit_rule(start: Json, name: str, branches: Sequence[JsonObject], key: str) -> Callable[[], Json]:
    """Draws the input for the argument `name`, kept as by `kept_on_the_page`. What it returns reads the rule."""
    place = Place(name=name, branches=branches, role="rule")
    rule = kept_on_the_page(f"{key} rule input", lambda: RuleInput(start, place))
    rule.draw(place)
    return partial(rule.read, place)
