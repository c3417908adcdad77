"""Two people edit one tool, and neither's work is lost."""

import pytest

from fceval_core import FcevalError
from fceval_core.model.case import Case, Tool
from fceval_core.suites import tool_changes
from fceval_core.suites.merging import Edit
from fceval_core.suites.tool_changes import ToolChange
from tests.support import call, ride_cases, tool

START = Case.from_record(ride_cases(3)[2])
RIDE = START.tools[0].record()


def merged(my_tool, their_tool, their_answer):
    traced = tool_changes.unedited(START.tools)
    change = ToolChange(before=traced, after=tool_changes.trace(traced, [Tool.from_record(my_tool)]))
    mine = Edit(before=START, after=change.applied_to(START), tools=change)
    return mine.on_top_of(Case.from_record(START.record() | {"tools": [their_tool], "answers": [their_answer]})).after


def test_my_description_keeps_their_new_argument_and_its_value():
    theirs = tool("get_ride", ["seats", "city"], seats="integer", city="string")
    case = merged(RIDE | {"description": "Books a ride."}, theirs, call("get_ride", seats=2, city="Paris"))
    assert case.tools[0].record() == theirs | {"description": "Books a ride."}
    assert case.answers[0].arguments == {"seats": 2, "city": "Paris"}


def test_my_description_keeps_their_new_name():
    case = merged(RIDE | {"description": "Books a ride."}, RIDE | {"name": "book"}, call("book", seats=2))
    assert case.tools[0].record() == RIDE | {"name": "book", "description": "Books a ride."}
    assert case.answers[0].name == "book"


def test_my_new_name_for_an_argument_keeps_their_limit_on_it():
    theirs = tool("get_ride", ["seats"], seats={"type": "integer", "minimum": 1})
    case = merged(tool("get_ride", ["people"], people="integer"), theirs, call("get_ride", seats=2))
    assert case.tools[0].record() == tool("get_ride", ["people"], people={"type": "integer", "minimum": 1})
    assert case.answers[0].arguments == {"people": 2}


def test_two_arguments_cannot_take_one_name():
    theirs = tool("get_ride", ["seats"], seats="integer", people="string")
    with pytest.raises(FcevalError, match="also named an argument people"):
        merged(tool("get_ride", ["people"], people="integer"), theirs, call("get_ride", seats=2))
