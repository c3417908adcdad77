"""Model-written cases that mention one tool in every way that a case can."""

from dataclasses import replace

from fceval_core.cases import Call, Case, Message, Step, Tool
from tests.support import ride_cases, tool

RIDE = Tool.from_record(tool("get_ride", ["seats"], seats="integer", note="string"))
WALK = Tool.from_record(tool("walk", km="number"))
FLY = Tool.from_record(tool("fly", to="string"))


def ride(seats, **more):
    return Call("get_ride", {"seats": seats, **more})


def asking(case_id, *answers, tools=(RIDE, WALK), **more):
    return Case(case_id, (Message("user", f"Request {case_id}"),), tools, answers, "rides", **more)


def rides(count):
    return [Case.from_record(record) for record in ride_cases(count)]


def every_mention():
    history = (
        Message("user", "A ride"),
        Message("assistant", "", (replace(ride(1, note="quick"), id="call_1"),)),
        Message("tool", "Booked.", (), "call_1"),
        Message("user", "Another"),
    )
    return [
        asking("plain", ride(1, note="quick"), Call("walk", {"km": 2})),
        asking("others", Call("walk", {"km": 1}), other_answers=((ride({"$one_of": [2, 3]}, note="a"),), "any")),
        asking("chain", ride(4, note="b"), steps=(Step(ride(4, note="b"), "ok"),), read_only=("get_ride", "walk")),
        asking("planted", forbidden=("get_ride",), source_key="k", source_names=(("get_ride", "book"),)),
        replace(asking("history"), messages=history),
        asking("other list", ride(5, note="c"), tools=(FLY, RIDE)),
        asking("namesake", ride(6), tools=(replace(RIDE, description="Another company's."),)),
    ]
