"""The same cases for Inspect AI, scored only by the names of the tools called. overhead.py runs it."""

import json
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import ToolInfo, ToolParams


@solver
def offer_tools():
    async def solve(state, generate):
        tools = [
            ToolInfo(
                name=each["name"].replace(".", "_"),
                description=each["description"],
                parameters=ToolParams(**each["parameters"]),
            )
            for each in state.metadata["tools"]
        ]
        state.output = await get_model().generate(state.messages, tools)
        return state

    return solve


@scorer(metrics=[accuracy()])
def same_tools():
    async def score(state, target):
        return Score(
            value=sorted(call.function for call in state.output.message.tool_calls or ()) == sorted(target.target)
        )

    return score


@task
def calls(path: str):
    cases = map(json.loads, Path(path).read_text().splitlines())
    samples = [
        Sample(
            case.get("query") or case["messages"][-1]["content"],
            target=[call["name"].replace(".", "_") for call in case["answers"]],
            metadata={"tools": case["tools"]},
        )
        for case in cases
    ]
    return Task(samples, solver=offer_tools(), scorer=same_tools())
