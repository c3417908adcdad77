"""What fceval itself costs, beside Inspect AI in the same go.

python -m venv /tmp/inspect && /tmp/inspect/bin/pip install inspect-ai openai
python benchmarks/overhead.py /tmp/inspect/bin/inspect
"""

import argparse
import json
import shutil
from collections import defaultdict
from pathlib import Path
from statistics import median

import rig

CASES, REPEATS = 1000, 9


def fceval(url: str, size: int) -> rig.Cost:
    return rig.measure(rig.run_command(url, "bfcl", *rig.CATEGORIES, "-n", str(size)))


def inspect(program: str, url: str, size: int) -> rig.Cost:
    command = [program, "eval", "inspect_task.py", "-T", f"path={Path(f'{size}.jsonl').absolute()}"]
    command += ["--model", "openai-api/bench/m", "-M", "strict_tools=false", "--max-connections", "64"]
    return rig.measure([*command, "--display", "none"], BENCH_BASE_URL=url, BENCH_API_KEY="none")


def side_by_side(program: str) -> None:
    """The two take turns, so that a machine whose speed drifts is fair to both."""
    shutil.copy(rig.HERE / "inspect_task.py", ".")
    for size in (1, CASES):
        Path(f"{size}.jsonl").write_text(rig.bfcl_cases(size))
    costs: dict[tuple[str, int], list[rig.Cost]] = defaultdict(list)
    with rig.serving(50) as url:
        for size in (1, CASES) * REPEATS:
            costs["fceval", size].append(fceval(url, size))
            costs["inspect", size].append(inspect(program, url, size))
    cpu = {key: median(cost.cpu for cost in own) for key, own in costs.items()}
    ours, theirs = ((cpu[name, CASES] - cpu[name, 1]) / (CASES - 1) * 1000 for name in ("fceval", "inspect"))
    print(f"CPU per extra case: {ours:.2f} ms against {theirs:.1f} ms, 1/{theirs / ours:.1f}")
    ours, theirs = (median(cost.seconds for cost in costs[name, 1]) for name in ("fceval", "inspect"))
    print(f"A one-case run: {ours:.2f} s against {theirs:.2f} s, 1/{theirs / ours:.1f}")


def latency_and_disk() -> None:
    with rig.serving(200) as url:
        run = json.loads(fceval(url, CASES).output)
    print(f"Median latency recorded of a 200 ms server: {run['latency_ms']:.0f} ms")
    size = sum(path.stat().st_size for path in Path("home/runs", run["run_id"]).rglob("*") if path.is_file())
    print(f"Disk: {size / CASES:,.0f} bytes an attempt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inspect", type=Path, help="Inspect AI's program")
    peer = str(parser.parse_args().inspect.absolute())
    with rig.workplace():
        side_by_side(peer)
        latency_and_disk()
