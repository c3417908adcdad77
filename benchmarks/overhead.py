"""What fceval itself costs, beside Inspect AI in the same go.

    python -m venv /tmp/inspect && /tmp/inspect/bin/pip install inspect-ai openai
    python benchmarks/overhead.py /tmp/inspect/bin/inspect

With --scale in place of that path, it runs 6,000 and then 60,000 cases with 10 rollouts each.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).absolute().parent
FCEVAL = [sys.executable, "-m", "fceval_core.cli"]
CATEGORIES = [f"--category={name}" for name in ("simple_python", "multiple", "parallel", "parallel_multiple")]
CASES, REPEATS = 1000, 3


class Cost(NamedTuple):
    cpu: float
    seconds: float
    megabytes: float
    output: str


def measure(command: list[str], **variables: str) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | variables, text=True
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, (command, output)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024, output)


@contextmanager
def serving(milliseconds: int) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen([sys.executable, HERE / "server.py", str(port), str(milliseconds)])
    try:
        while socket.socket().connect_ex(("127.0.0.1", port)):
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()


def fceval(url: str, suite: str, *options: str) -> Cost:
    return measure([*FCEVAL, "run", suite, *options, "-m", "openai:m", "--base-url", url, "-c", "64", "--json"])


def inspect(program: str, url: str, size: int) -> Cost:
    Path("cases.jsonl").write_text(measure([*FCEVAL, "cases", "bfcl", *CATEGORIES, "-n", str(size), "--json"]).output)
    command = [
        program,
        "eval",
        "task.py",
        "-T",
        f"path={Path('cases.jsonl').absolute()}",
        "--model",
        "openai-api/bench/m",
    ]
    command += ["-M", "strict_tools=false", "--max-connections", "64", "--display", "none"]
    return measure(command, BENCH_BASE_URL=url, BENCH_API_KEY="none")


def side_by_side(program: str) -> None:
    Path("task.py").write_text((HERE / "inspect_task.py").read_text())
    costs: dict[tuple[str, int], list[Cost]] = {}
    with serving(50) as url:
        for size in (1, CASES) * REPEATS:
            costs.setdefault(("fceval", size), []).append(fceval(url, "bfcl", *CATEGORIES, "-n", str(size)))
            costs.setdefault(("inspect", size), []).append(inspect(program, url, size))
    extra = [
        (min(costs[name, CASES]).cpu - min(costs[name, 1]).cpu) / (CASES - 1) * 1000 for name in ("fceval", "inspect")
    ]
    start = [min(cost.seconds for cost in costs[name, 1]) for name in ("fceval", "inspect")]
    print(f"CPU per extra case: {extra[0]:.2f} ms against {extra[1]:.1f} ms, 1/{extra[1] / extra[0]:.1f}")
    print(f"A one-case run: {start[0]:.2f} s against {start[1]:.2f} s, 1/{start[1] / start[0]:.1f}")
    with serving(200) as url:
        run = json.loads(fceval(url, "bfcl", *CATEGORIES, "-n", str(CASES)).output)
    print(f"Median latency recorded of a 200 ms server: {run['latency_ms']:.0f} ms")
    size = sum(path.stat().st_size for path in Path("home/runs", run["run_id"]).iterdir())
    print(f"Disk: {size / CASES:,.0f} bytes an attempt")


def at_scale() -> None:
    cases = [
        json.loads(line) for line in measure([*FCEVAL, "cases", "bfcl", *CATEGORIES, "--json"]).output.splitlines()
    ]
    with serving(0) as url:
        for size in (6000, 60_000):
            with Path("cases.jsonl").open("w") as file:
                for number in range(size):
                    case = cases[number % len(cases)]
                    file.write(
                        json.dumps(case | {"id": str(number), "query": f"{case.get('query')} ({number})"}) + "\n"
                    )
            cost = fceval(url, "cases.jsonl", "-n", "all", "-r", "10")
            print(
                f"{size:,} cases, 10 rollouts: {cost.seconds / size * 100:.2f} ms an attempt, {cost.megabytes:.0f} MB"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["FCEVAL_HOME"] = f"{scratch}/home"
        at_scale() if sys.argv[1] == "--scale" else side_by_side(sys.argv[1])
