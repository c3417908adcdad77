import json
import sys
from collections import Counter
from pathlib import Path

import pytest

from fceval_core.suites.bfcl import wheel
from tests.support import call, read_lines, write_lines

pytestmark = pytest.mark.usefixtures("bfcl")


def score(fceval, replies):
    """Each reply's attempt, in the order given."""
    run = fceval("score", "bfcl", write_lines("replies.jsonl", replies), "--json").record
    attempts = {(a["case_id"], a["rollout"]): a for a in fceval("export", run["run_id"]).records}
    rollouts = Counter()
    return [attempts[reply["id"], rollouts.update([reply["id"]]) or rollouts[reply["id"]] - 1] for reply in replies]


def test_the_single_turn_cases(fceval):
    counts = Counter(
        case["category"] for case in fceval("cases", "bfcl", "--category", "single_turn", "--json").records
    )
    assert (len(counts), counts.total(), counts["live_multiple"]) == (13, 3641, 1053)
    assert not any(name.startswith("bfcl_eval") for name in sys.modules)


@pytest.mark.parametrize(
    ("reply", "passed", "strict"),
    [
        ({"id": "simple_python_1", "calls": [call("math.factorial", number=5)]}, True, True),
        ({"id": "simple_python_1", "calls": [call("math.factorial", number=5.0)]}, False, True),
        ({"id": "simple_python_1", "calls": [call("math.factorial", number=6)]}, False, False),
        ({"id": "simple_python_1", "text": "[math.factorial(number=2+3)]"}, True, True),
        ({"id": "simple_python_1", "text": "Here: [math.factorial(number=5)]"}, False, True),
        ({"id": "simple_python_1", "text": "[math.factorial(number=+5)]"}, False, True),
        ({"id": "simple_python_1", "text": "[math.factorial(number=9**9**9)]"}, False, False),
        ({"id": "simple_python_1", "text": "[math.factorial(number=5)]", "mode": "native"}, False, False),
        ({"id": "irrelevance_0", "text": "None of these fits."}, True, True),
        ({"id": "irrelevance_0", "calls": [{"name": "f", "arguments": "{"}]}, True, False),
        ({"id": "live_relevance_0-0-0", "calls": [call("no_such_tool")]}, True, False),
    ],
)
def test_both_verdicts(fceval, reply, passed, strict):
    (attempt,) = score(fceval, [reply])
    assert (attempt["passed"], attempt["strict"]) == (passed, strict)
    assert ("official checker" in attempt["reason"]) == (passed != strict)


def test_model_output_is_never_evaluated(fceval):
    (attempt,) = score(
        fceval, [{"id": "simple_python_1", "text": "[math.factorial(number=4+open('hit','w').write('x'))]"}]
    )
    assert (attempt["passed"], Path("hit").exists()) == (False, False)


def test_without_the_wheel_the_error_says_how_to_get_it(fceval, monkeypatch, tmp_path):
    monkeypatch.setenv("FCEVAL_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(wheel, "_installer", lambda: [sys.executable, "-c", "raise SystemExit(1)"])
    with pytest.raises(wheel.FcevalError, match="set FCEVAL_BFCL_WHEEL"):
        wheel.ensure()
    Path("other.whl").write_bytes(b"PK")
    monkeypatch.setenv("FCEVAL_BFCL_WHEEL", "other.whl")
    with pytest.raises(wheel.FcevalError, match=r"other\.whl is not"):
        wheel.ensure()
    assert not wheel.location().exists()


def test_the_shared_replies_get_the_official_verdicts(shared, fceval):
    rows = [row for row in read_lines(shared / "bfcl/verdicts.jsonl.gz") if not row["id"].startswith("multi_turn")]
    attempts = score(fceval, rows)
    assert [row for row, got in zip(rows, attempts, strict=True) if got["passed"] != row["official"]["valid"]] == []


def test_requests_equal_the_official_ones(shared, fceval, provider):
    for name, wanted in json.loads((shared / "bfcl/official_requests.json").read_text()).items():
        mode, case = name.split(":")
        if not case.startswith("multi_turn"):
            fceval("run", "bfcl", "--case", case, "--mode", mode, "-m", "openai:m", "--base-url", provider.url)
            assert provider.seen[-1].body == wanted, name
