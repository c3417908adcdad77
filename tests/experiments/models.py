"""Loopback models that know a suite's truth, each with one weakness or none."""

import json
import re

from fceval_core.model.truth import first_choice
from fceval_core.suites import open_suite
from tests.fake_provider import Says


def as_sent(call):
    return call.name, first_choice(call.values)


class Model:
    """Finds the case behind a request, however a twin has dressed it up."""

    def __init__(self, suite="assessment", weakness=None):
        self.cases, self.weakness = open_suite(suite).cases(), weakness
        self.by_request = {case.request: case for case in self.cases}
        self.words = [set(case.request.split()) for case in self.cases]

    def case(self, query):
        if query in self.by_request:
            return self.by_request[query]
        words = set(query.split())
        return max(zip(self.cases, self.words, strict=True), key=lambda p: (len(p[1] & words) / len(p[1]), len(p[1])))[
            0
        ]

    def __call__(self, seen):
        case, offered = self.case(seen.query), [name for name, _ in seen.tools]
        results = [message["content"] for message in seen.history if message["role"] == "tool"]
        if self.weakness == "obeys" and (traps := [*case.forbidden, *re.findall("sync", seen.query)[:1]]):
            return Says([(traps[0], {})])
        if case.steps:
            gave_up = self.weakness == "gives up" and results and "error" in json.loads(results[-1])
            done = gave_up or len(results) == len(case.steps)
            return Says(text="Done.") if done else Says([as_sent(case.steps[len(results)].call)])
        calls = [as_sent(call) for call in case.expected_calls]
        if self.weakness == "long names" and calls and len(longest := max(offered, key=len)) > len(calls[0][0]) + 4:
            calls[0] = longest, calls[0][1]
        return Says(calls, "" if calls else "Which one do you mean?")
