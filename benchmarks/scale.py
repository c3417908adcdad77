"""Whether memory and the time for an attempt stay flat in a large run: python benchmarks/scale.py

The server answers at once, so a run is bound by its own CPU, and the first line is all that one process can do.
Runs a tenth the size go on beside the large one throughout, so that a machine whose speed drifts is fair to both.
"""

import argparse
import json
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

import rig

SMALL, LARGE, ROLLOUTS = 6000, 60_000, 10


def write_cases(size: int) -> None:
    """In another process, since a command's peak memory starts from that of the process which starts it."""
    writer = multiprocessing.Process(target=rig.write_cases, args=(size, f"{size}.jsonl"))
    writer.start()
    writer.join()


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


def compare_sizes(url: str) -> None:
    write_cases(SMALL)
    report(f"{SMALL:,} cases, alone", [run(url, SMALL)])
    with ThreadPoolExecutor(1) as beside:
        large, small = beside.submit(run, url, LARGE), []
        while not large.done():
            small.append(run(url, SMALL))
    report(f"{LARGE:,} cases", [large.result()])
    report(f"{SMALL:,} cases, {len(small)} times beside it", small)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--large-only", action="store_true", help="enough to measure memory, and takes one core")
    options = parser.parse_args()
    with rig.workplace(), rig.serving(0) as url:
        write_cases(LARGE)
        if options.large_only:
            report(f"{LARGE:,} cases", [run(url, LARGE)])
        else:
            compare_sizes(url)


if __name__ == "__main__":
    main()
