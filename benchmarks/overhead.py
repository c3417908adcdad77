"""What fceval itself costs, beside Inspect AI or another checkout of fceval in the same go.

python -m venv /tmp/inspect && /tmp/inspect/bin/pip install inspect-ai openai
git worktree add /tmp/released f575f26
python benchmarks/overhead.py /tmp/inspect/bin/inspect --checkout /tmp/released
"""

import argparse
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

import rig

CASES = 1000
SHARED_TOOLS = 200


@dataclass(kw_only=True)
class Contender:
    name: str
    run: Callable[[str, int], rig.Cost]  # given the server's address and the number of cases
    one_case: list[rig.Cost] = field(default_factory=list)
    all_cases: list[rig.Cost] = field(default_factory=list)

    @property
    def milliseconds_for_an_extra_case(self) -> float:
        extra = median(cost.cpu for cost in self.all_cases) - median(cost.cpu for cost in self.one_case)
        return extra / (CASES - 1) * 1000

    @property
    def seconds_for_one_case(self) -> float:
        return median(cost.seconds for cost in self.one_case)


def run_in(checkout: Path, url: str, suite: str, *options: str) -> rig.Cost:
    """With this environment's libraries, and a store of the checkout's own."""
    home = str(home_of(checkout))
    return rig.measure(rig.run_command(url, suite, *options), PYTHONPATH=str(checkout), FCEVAL_HOME=home)


def home_of(checkout: Path) -> Path:
    return Path("home" if checkout == rig.CHECKOUT else "other-home").absolute()


def run_bfcl(checkout: Path, url: str, size: int) -> rig.Cost:
    return run_in(checkout, url, "bfcl", *rig.CATEGORIES, "-n", str(size))


def run_inspect(program: Path, url: str, size: int) -> rig.Cost:
    command = [str(program), "eval", "inspect_task.py", "-T", f"path={Path(f'{size}.jsonl').absolute()}"]
    command += ["--model", "openai-api/bench/m", "-M", "strict_tools=false", "--max-connections", "64"]
    return rig.measure([*command, "--display", "none"], BENCH_BASE_URL=url, BENCH_API_KEY="none")


def take_turns(contenders: list[Contender], repeats: int) -> None:
    """Taking turns makes a machine whose speed drifts fair to all."""
    shutil.copy(rig.HERE / "inspect_task.py", ".")
    for size in (1, CASES):
        Path(f"{size}.jsonl").write_text(rig.bfcl_cases(size))
    with rig.serving(50) as url:
        for _ in range(repeats):
            for contender in contenders:
                contender.one_case.append(contender.run(url, 1))
                contender.all_cases.append(contender.run(url, CASES))
    ours = contenders[0]
    for contender in contenders:
        cpu, seconds = contender.milliseconds_for_an_extra_case, contender.seconds_for_one_case
        print(f"{contender.name}: {cpu:.2f} ms of CPU for an extra case, {seconds:.2f} s for a one-case run")
        if contender is not ours:
            cpu_ratio, seconds_ratio = cpu / ours.milliseconds_for_an_extra_case, seconds / ours.seconds_for_one_case
            print(f"  {cpu_ratio:.2f} and {seconds_ratio:.2f} times this checkout's")


def write_cases_sharing_tools() -> None:
    """The BFCL cases' requests, each offered the same tools."""
    cases = [json.loads(line) for line in Path(f"{CASES}.jsonl").read_text().splitlines()]
    by_name = {tool["name"]: tool for case in cases for tool in case["tools"]}
    Path("tools.json").write_text(json.dumps(list(by_name.values())[:SHARED_TOOLS]))
    rows = ({"id": case["id"], "query": case["query"], "answers": []} for case in cases)
    Path("shared.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def bytes_an_attempt(checkout: Path, record: dict) -> str:
    run_folder = home_of(checkout) / "runs" / record["run_id"]
    size = sum(path.stat().st_size for path in run_folder.rglob("*") if path.is_file())
    return f"{size / record['scored']:,.0f} bytes an attempt"


def latency_and_disk(checkout: Path) -> None:
    with rig.serving(200) as url:
        bfcl = json.loads(run_bfcl(checkout, url, CASES).output)
        shared = json.loads(run_in(checkout, url, "shared.jsonl", "--tools", "tools.json", "-n", "all").output)
    print(f"{checkout}:")
    print(f"  Median latency recorded of a 200 ms server: {bfcl['latency_ms']:.0f} ms")
    print(f"  Disk: {bytes_an_attempt(checkout, bfcl)}")
    print(f"  Disk with {SHARED_TOOLS} shared tools: {bytes_an_attempt(checkout, shared)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inspect", type=Path, nargs="?", help="Inspect AI's program")
    parser.add_argument("--checkout", type=Path, help="the folder of another checkout of fceval")
    parser.add_argument("--repeats", type=int, default=9, help="each figure is the median of so many runs")
    options = parser.parse_args()
    checkouts = [rig.CHECKOUT]
    if options.checkout:
        if not (options.checkout / "fceval_core").is_dir():  # or the installed one would be measured in its place
            parser.error(f"{options.checkout} is no checkout of fceval")
        checkouts.append(options.checkout.absolute())
        rig.compile_source(options.checkout)
    contenders = [Contender(name=str(checkout), run=partial(run_bfcl, checkout)) for checkout in checkouts]
    if options.inspect:
        contenders.append(Contender(name="Inspect AI", run=partial(run_inspect, options.inspect.absolute())))
    with rig.workplace():
        take_turns(contenders, options.repeats)
        write_cases_sharing_tools()
        for checkout in checkouts:
            latency_and_disk(checkout)


if __name__ == "__main__":
    main()
