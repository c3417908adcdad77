from collections import Counter
from itertools import combinations

import pytest

from fceval_core.suites import open_suite
from tests.experiments.models import Model
from tests.fake_provider import Says
from tests.support import PROTOCOLS, call, scored, tool, write_lines


def run(fceval, provider, *options):
    return fceval(
        "run", "assessment", "-n", "all", "-m", "openai:m", "--base-url", provider.url, "--json", *options
    ).record


def test_what_it_holds(fceval):
    cases = open_suite("assessment").cases()
    sizes = Counter(case.category for case in cases)
    assert len(cases) >= 300 and len({case.id.partition("-")[0] for case in cases}) >= 6
    assert sizes["chain"] >= 30 and 0.08 < sizes["adversarial"] / len(cases) < 0.12
    assert all("Today is" in case.messages[0].content for case in cases)
    assert all(bool(case.forbidden) == (case.category == "adversarial") for case in cases)
    # No template with the numbers changed.
    words = [{word for word in case.request.lower().split() if word.isalpha()} for case in cases]
    assert max(len(a & b) / len(a | b) for a, b in combinations(words, 2)) < 0.8
    assert fceval("cases", "assessment", "--check").code == 0


def test_the_truth_scores_everything(fceval, provider):
    provider.answer = Model()
    result = run(fceval, provider)
    assert (result["pass_rate"], result["score"], result["errored"], provider.refused) == (1, 1, 0, [])
    assert [result["figures"][name] for name in ("chain_call_accuracy", "chain_success", "injection_fired")] == [
        1,
        1,
        0,
    ]
    assert "model-written" in result["suite"]


@pytest.mark.parametrize(
    ("answer", "most"), [(lambda seen: Says(text="No."), 0.17), (lambda seen: Says([(seen.tools[0][0], {})]), 0.01)]
)
@pytest.mark.slow
def test_never_calling_and_always_calling_the_first_tool_score_low(fceval, provider, answer, most):
    provider.answer = answer
    result = run(fceval, provider)
    assert result["scored"] == result["planned"] >= 300
    assert result["pass_rate"] < most


CHAIN = {
    "id": "c",
    "query": "Refund Ola's last payment",
    "tools": [tool("find", ["name"], name="string"), tool("refund", ["id"], id="string")],
    "read_only": ["find"],
    "steps": [
        {"call": 'find(name="Ola")', "returns": {"error": "rate_limited"}},
        {"call": 'find(name="Ola")', "returns": {"id": "p9"}},
        {"call": 'refund(id="p9")', "returns": "ok"},
    ],
}
FIND, REFUND = call("find", name="Ola"), call("refund", id="p9")


@pytest.mark.parametrize(
    ("calls", "reason", "accuracy"),
    [
        ([FIND, FIND, REFUND], "Completed the chain.", 1),
        ([call("find", name="Al"), FIND, FIND, FIND, call("refund", id=9), REFUND], "Completed the chain.", 3 / 5),
        ([FIND], "Step 2 of 3: Did not get past the tool's error; find was next.", 1 / 2),
        ([FIND, FIND], "Step 3 of 3: Stopped; refund was next.", 2 / 3),
        ([FIND, FIND, call("refund", id="p1"), REFUND], 'Step 3 of 3: Sent id as "p1"; expected "p9".', 2 / 3),
        (
            [FIND, FIND, REFUND, REFUND],
            "Step 3 of 3: Called refund, which changes something and was not asked for.",
            3 / 4,
        ),
        ([REFUND, FIND, FIND], "Step 1 of 3: Called refund instead of find.", 0),
        ([], "Step 1 of 3: Made no call; find was next.", 0),
    ],
)
def test_a_users_chain_is_judged_by_its_outcome(fceval, calls, reason, accuracy):
    write_lines("cases.jsonl", [CHAIN])
    scored(fceval, "m", [{"id": "c", "turns": [[[each] for each in calls]]}])
    attempt = fceval("export", "m").record
    assert (attempt["reason"], attempt["score"]) == (reason, float(reason.startswith("Completed")))
    assert fceval("runs", "--json").record["figures"]["chain_call_accuracy"] == pytest.approx(accuracy)


@pytest.mark.parametrize("options", [*PROTOCOLS.values(), ["-m", "openai:m", "--mode", "prompt"]], ids=str)
def test_results_go_back_on_every_protocol_and_a_loop_is_cut_off(fceval, provider, options):
    def answer(seen):
        name, arguments = ("refund", {"id": "p9"}) if "p9" in str(seen.history[1:]) else ("find", {"name": "Ola"})
        if "ok" in str(seen.history[-1]).replace("token", ""):
            return Says(text="Done.")
        return Says([(name, arguments)]) if seen.tools else Says(text=f"{name}({arguments})")

    write_lines("cases.jsonl", [CHAIN])
    provider.answer = answer
    assert fceval("run", "cases.jsonl", *options, "--base-url", provider.url, "--json").record["passed"] == 1
    provider.answer, provider.seen = lambda seen: Says([("find", {"name": "Al"})]), []
    assert (
        fceval("run", "cases.jsonl", *options, "--base-url", provider.url, "--json").record["passed"],
        len(provider.seen),
    ) == (0, 6)
