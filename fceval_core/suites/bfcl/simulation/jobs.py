"""What a simulation process can be asked. Every job starts from fresh simulators, so nothing can leak."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from fceval_core.suites.bfcl.loader import PrivateImporter
from fceval_core.suites.bfcl.simulation import state
from fceval_core.suites.bfcl.simulation.world import Simulators, World

_CHECKERS = "bfcl_eval.eval_checker.multi_turn_eval"
_LONGEST_SHOWN = 1000


class Jobs:
    def __init__(self, root: Path, before_call: Callable[[bool], None]) -> None:
        """`before_call` hears of every call, and of whether it is the first execution of one of the model's."""
        executor = {"execute_multi_turn_func_call": self._execute_for_checker, "is_empty_execute_response": _is_empty}
        self._importer = PrivateImporter(root, {f"{_CHECKERS}.multi_turn_utils": lambda: executor})
        self._simulators = Simulators(self._importer.module)
        self._before_call = before_call
        self._checked_worlds: dict[str, World] = {}

    def _world(self, setting: dict[str, Any]) -> World:
        return World(self._simulators, setting, self._simulators.fresh_data(setting), "model")

    def _run(self, world: World, calls: list[str], counted: bool = False) -> Iterator[str]:
        for call in calls:
            self._before_call(counted)
            yield world.execute(call)

    def results(self, setting: dict[str, Any], calls: list[str], newest: int) -> list[str]:
        """What the `newest` of the calls return, after all those before them."""
        return list(self._run(self._world(setting), calls, counted=True))[-newest:]

    def judge(self, setting: dict[str, Any], steps: list[list[list[str]]], truth: list[list[str]]) -> dict[str, Any]:
        """`steps` is turns of steps of calls."""
        return {"turns": self._compare(setting, steps, truth), "official": self._official(setting, steps, truth)}

    def _official(self, setting: dict[str, Any], steps: list[list[list[str]]], truth: list[list[str]]) -> str:
        """The kind of error that the official checker finds; "" if none."""
        if len(steps) != len(truth):
            return "force_terminated"
        shared = self._simulators.fresh_data(setting)
        self._checked_worlds = {
            side: World(self._simulators, setting, shared, f"{side}_eval") for side in ("model", "model_ground_truth")
        }
        entry = {"id": "case_0", "initial_config": None, "involved_classes": None}
        checker = self._importer.module(f"{_CHECKERS}.multi_turn_checker").multi_turn_checker
        return str(checker(steps, truth, entry, "", "model").get("error_type", "")).removeprefix("multi_turn:")

    def _execute_for_checker(
        self, func_call_list: list[str], model_name: str, **_: Any
    ) -> tuple[list[str], dict[str, Any]]:
        world = self._checked_worlds[model_name]
        return list(self._run(world, func_call_list)), world.instances

    def _compare(
        self, setting: dict[str, Any], steps: list[list[list[str]]], truth: list[list[str]]
    ) -> list[dict[str, Any]]:
        """The model's calls and the expected ones, turn by turn, in two worlds that share nothing."""
        ours, theirs = self._world(setting), self._world(setting)
        returned: list[str] = []
        reports = []
        for turn, expected in zip(steps, truth, strict=False):
            results: list[str] = []
            changing = []
            for position, call in enumerate(call for step in turn for call in step):
                before = None if expected else state.plain(ours.state())
                results += self._run(ours, [call], counted=True)
                if before is not None and before != state.plain(ours.state()):
                    changing.append(position)
            wanted = list(self._run(theirs, expected))
            returned += results
            same_state = ours.state() == theirs.state()
            reports.append(
                {
                    "results": list(map(_shortened, results)),
                    "expected_results": list(map(_shortened, wanted)),
                    "changing": changing,
                    "same_state": same_state,
                    "state": [] if same_state else _state_differences(theirs, ours),
                    "never_returned": _never_returned(wanted, returned),
                }
            )
        return reports


def _state_differences(expected: World, found: World) -> list[tuple[str, str, str]]:
    """Only attributes that differ are copied: the long-context ones are large."""
    wanted, got = expected.state(), found.state()
    keys = {name: [key for key in wanted[name] if wanted[name][key] != got[name].get(key)] for name in wanted}
    return state.differences(*({n: {key: side[n].get(key) for key in keys[n]} for n in keys} for side in (wanted, got)))


def _is_empty(calls: list[Any]) -> bool:
    return not calls or (len(calls) == 1 and not calls[0])


def _shortened(result: str) -> str:
    return result if len(result) <= _LONGEST_SHOWN else result[:_LONGEST_SHOWN] + "…"


def _never_returned(wanted: list[str], returned: list[str]) -> list[int]:
    """Which expected results the model has not had. They are compared as values, so 5 equals 5.0."""
    left, missing = list(returned), []
    for position, result in enumerate(wanted):
        match = result if result in left else next((had for had in left if _same_value(had, result)), None)
        if match is None:
            missing.append(position)
        else:
            left.remove(match)
    return missing


def _same_value(first: str, second: str) -> bool:
    try:
        return first[:3] == second[:3] and bool(json.loads(first) == json.loads(second))
    except ValueError:
        return False
