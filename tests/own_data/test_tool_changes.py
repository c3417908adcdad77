import json
from dataclasses import replace

import pytest

from fceval_core import FcevalError
from fceval_core.model.case import Call, Tool
from fceval_core.suites import saved
from tests.own_data.editing import FLY, RIDE, WALK, asking, every_mention, ride
from tests.support import tool


def with_tools(*tools, share=True, cases=None):
    """The cases by id, once the first has been given those tools."""
    first, *_ = cases = cases or every_mention()
    saved.replace_all("mine", cases)
    version = saved.update("mine", first, replace(first, tools=tools), share_tools=share)
    return {case.id: case for case in saved.cases_of("mine", version)}


def respelled(case, old, new):
    return json.loads(json.dumps(case.record()).replace(f'"{old}"', f'"{new}"'))


@pytest.mark.parametrize("case", every_mention()[:-1], ids=lambda case: case.id)
def test_a_renamed_tool_is_renamed_wherever_a_case_mentions_it(case):
    after = with_tools(replace(RIDE, name="book_ride"), WALK)
    assert after[case.id].record() == respelled(case, "get_ride", "book_ride")


@pytest.mark.parametrize("case", every_mention()[:-1], ids=lambda case: case.id)
def test_a_renamed_argument_is_renamed_in_every_call(case):
    after = with_tools(Tool.from_record(tool("get_ride", ["people"], people="integer", note="string")), WALK)
    assert after[case.id].record() == respelled(case, "seats", "people")


def test_a_removed_argument_leaves_every_call():
    after = with_tools(Tool.from_record(tool("get_ride", ["seats"], seats="integer")), WALK)
    assert after["plain"].answers[0] == ride(1)
    assert after["others"].other_answers == ((ride({"$one_of": [2, 3]}),), "any")
    assert after["chain"].steps[0].call == ride(4)
    assert after["history"].messages[1].calls[0].arguments == {"seats": 1}
    assert after["other list"].answers == (ride(5),)


def test_another_tool_of_the_same_name_is_left_alone():
    assert with_tools(replace(RIDE, name="book_ride"), WALK)["namesake"] == every_mention()[-1]


def test_a_change_that_is_not_shared_reaches_only_its_own_case():
    first, *others = with_tools(replace(RIDE, name="book_ride"), WALK, share=False).values()
    assert first.answers[0].name == "book_ride"
    assert others == every_mention()[1:]


def test_a_removed_tool_stays_in_the_cases_that_expect_it():
    cases = [asking("edited"), *every_mention()]
    after = with_tools(WALK, cases=cases)
    assert [case.id for case in after.values() if RIDE not in case.tools] == [
        "edited",
        "planted",
        "history",
        "namesake",
    ]
    assert after["others"] == cases[2]
    assert after["planted"].forbidden == ()


def test_a_tool_cannot_be_removed_from_under_its_own_answer():
    with pytest.raises(FcevalError, match="calls get_ride, which the case no longer offers"):
        with_tools(WALK)
    assert saved.versions("mine") == [1]


def test_a_tool_replaced_by_an_unlike_one_is_not_taken_for_renamed():
    after = with_tools(FLY, WALK, cases=[asking("edited"), asking("other", ride(1))])
    assert after["other"].answers == (ride(1),)
    assert after["other"].tools == (FLY, WALK, RIDE)


def test_an_added_tool_reaches_only_the_cases_with_the_same_list():
    after = with_tools(RIDE, WALK, replace(FLY, name="sail"))
    assert len(after["history"].tools) == 3
    assert after["other list"].tools == (FLY, RIDE)


def test_a_rename_onto_a_tool_of_another_case_is_refused():
    with pytest.raises(FcevalError, match="other list would offer two tools called fly"):
        with_tools(replace(RIDE, name="fly"), WALK)


def test_an_unreadable_call_in_the_history_keeps_its_text():
    history = every_mention()[4]
    broken = replace(history.messages[1], calls=(Call(name="get_ride", arguments="{seats", id="call_1"),))
    history = replace(history, messages=(history.messages[0], broken, *history.messages[2:]))
    after = with_tools(replace(RIDE, name="book_ride"), WALK, cases=[history])
    assert after["history"].messages[1].calls == (Call(name="book_ride", arguments="{seats", id="call_1"),)
