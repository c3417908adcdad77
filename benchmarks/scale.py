"""Whether memory and the time for an attempt stay flat in a large run: python benchmarks/scale.py

The server answers at once, so a run is bound by its own CPU, and the first line is all that one process can do.
Runs a tenth the size go on beside the large one throughout, so that a machine whose speed drifts is fair to both.
"""

import json
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

import rig

SMALL, LARGE, ROLLOUTS = 6000, 60_000, 10


def run(url: str, size: int) -> rig.Cost:
    """The times are in milliseconds an attempt, from reading the cases to printing the result."""
    cost = rig.measure(rig.run_command(url, f"{size}.jsonl", "-n", "all", "-r", str(ROLLOUTS)))
    attempts = json.loads(cost.output)["scored"]
    assert attempts == size * ROLLOUTS
    return cost._replace(cpu=cost.cpu / attempts * 1000, seconds=cost.seconds / attempts * 1000)


def report(title: str, costs: list[rig.Cost]) -> None:
    elapsed, cpu = mean(cost.seconds for cost in costs), mean(cost.cpu for cost in costs)
    memory = max(cost.megabytes for cost in costs)
    print(f"{title}: {elapsed:.2f} ms an attempt ({cpu:.2f} of CPU), {memory:.0f} MB at most", flush=True)


if __name__ == "__main__":
    with rig.workplace(), rig.serving(0) as url, ThreadPoolExecutor(1) as beside:
        for size in (SMALL, LARGE):
            # Apart, since a command's peak memory starts from that of the process which starts it.
            (writer := multiprocessing.Process(target=rig.write_cases, args=(size, f"{size}.jsonl"))).start()
            writer.join()
        report(f"{SMALL:,} cases, alone", [run(url, SMALL)])
        large, small = beside.submit(run, url, LARGE), []
        while not large.done():
            small.append(run(url, SMALL))
        report(f"{LARGE:,} cases", [large.result()])
        report(f"{SMALL:,} cases, {len(small)} times beside it", small)
