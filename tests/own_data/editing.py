"""Model-written cases that mention one tool in every way that a case can."""

from dataclasses import replace

from fceval_core.model.case import Call, Case, Message, Step, Tool
from tests.support import ride_cases, tool

RIDE = Tool.from_record(tool("get_ride", ["seats"], seats="integer", note="string"))
WALK = Tool.from_record(tool("walk", km="number"))
FLY = Tool.from_record(tool("fly", to="string"))


def ride(seats, **more):
    return Call(name="get_ride", arguments={"seats": seats, **more})


def asking(case_id, *answers, tools=(RIDE, WALK), **more):
    return Case(
        id=case_id,
        messages=(Message(role="user", content=f"Request {case_id}"),),
        tools=tools,
        answers=answers,
        category="rides",
        **more,
    )


def rides(count):
    return [Case.from_record(record) for record in ride_cases(count)]


def every_mention():
    history = (
        Message(role="user", content="A ride"),
        Message(role="assistant", content="", calls=(replace(ride(1, note="quick"), id="call_1"),)),
        Message(role="tool", content="Booked.", calls=(), call_id="call_1"),
        Message(role="user", content="Another"),
    )
    return [
        asking("plain", ride(1, note="quick"), Call(name="walk", arguments={"km": 2})),
        asking(
            "others",
            Call(name="walk", arguments={"km": 1}),
            other_answers=((ride({"$one_of": [2, 3]}, note="a"),), "any"),
        ),
        asking(
            "chain",
            ride(4, note="b"),
            steps=(Step(call=ride(4, note="b"), returns="ok"),),
            read_only=("get_ride", "walk"),
        ),
        asking("planted", forbidden=("get_ride",), source_key="k", source_names=(("get_ride", "book"),)),
        replace(asking("history"), messages=history),
        asking("other list", ride(5, note="c"), tools=(FLY, RIDE)),
        asking("namesake", ride(6), tools=(replace(RIDE, description="Another company's."),)),
    ]
