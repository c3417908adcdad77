import os
import signal
from collections import Counter

import pytest

from fceval_core.store import folder, journal
from tests.experiments.models import Model
from tests.fake_provider import Says


@pytest.fixture
def ray(private_ray):
    import ray

    ray.init(
        "local",
        num_cpus=2,
        include_dashboard=False,
        _node_ip_address="127.0.0.1",
        object_store_memory=10**8,
        log_to_driver=False,
    )
    yield ray
    ray.shutdown()


def test_the_same_verdicts_as_a_local_run_though_a_worker_dies(fceval, provider, ray):
    knowing, killed = Model(weakness="gives up"), []

    def answer(seen):
        return Says(text="No.") if len(seen.query) % 5 == 0 else knowing(seen)

    def answer_and_kill(seen):
        if len(provider.seen) > 20 and not killed:
            killed.append(
                next(actor["Pid"] for actor in ray._private.state.actors().values() if actor["State"] == "ALIVE")
            )
            os.kill(killed[0], signal.SIGKILL)
        return answer(seen)

    arguments = ["run", "assessment", "-n", 24, "-r", 2, "-m", "openai:m", "--base-url", provider.url, "--json"]
    provider.answer = answer_and_kill
    spread = fceval(*arguments, "--executor", "ray").record
    ray.shutdown()
    provider.answer = answer
    local = fceval(*arguments).record
    verdicts = [
        [(a["case_id"], a["rollout"], a["passed"], a["reason"]) for a in fceval("export", run["run_id"]).records]
        for run in (spread, local)
    ]
    assert killed and verdicts[0] == verdicts[1] and 0 < spread["passed"] < spread["scored"] == 48
    lines = Counter((a.case_id, a.rollout) for _, a in journal.read(folder.find(spread["run_id"]).journal_file))
    assert set(lines.values()) == {1}
