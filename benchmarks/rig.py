"""What the benchmarks of speed share: a loopback model, measured commands, and cases in any number."""

import compileall
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).absolute().parent
CHECKOUT = HERE.parent
FCEVAL = [sys.executable, "-m", "fceval_core.cli"]
CATEGORIES = [f"--category={name}" for name in ("simple_python", "multiple", "parallel", "parallel_multiple")]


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
    return Cost(
        cpu=usage.ru_utime + usage.ru_stime,
        seconds=time.perf_counter() - started,
        megabytes=usage.ru_maxrss / 1024,
        output=output,
    )


def compile_source(checkout: Path) -> None:
    """As that of an installed package is."""
    compileall.compile_dir(checkout / "fceval_core", quiet=1)


@contextmanager
def workplace(kept: str | None = None) -> Iterator[None]:
    """A folder with a store of its own."""
    compile_source(CHECKOUT)
    with tempfile.TemporaryDirectory() as scratch:
        place = Path(kept or scratch).absolute()
        place.mkdir(exist_ok=True)
        os.environ["FCEVAL_HOME"] = str(place / "home")
        with chdir(place):
            yield


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command: list[str], port: int | None = None) -> Iterator[None]:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while port and socket.socket().connect_ex(("127.0.0.1", port)):
            assert process.poll() is None, command
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def serving(milliseconds: int, port: int | None = None) -> Iterator[str]:
    port = port or free_port()
    with running([sys.executable, str(HERE / "server.py"), str(port), str(milliseconds)], port):
        yield f"http://127.0.0.1:{port}/v1"


def run_command(url: str, suite: str, *options: str) -> list[str]:
    return [*FCEVAL, "run", suite, "-m", "openai:m", "--base-url", url, "-c", "64", "--json", *options]


def bfcl_cases(size: int | str) -> str:
    return measure([*FCEVAL, "cases", "bfcl", *CATEGORIES, "-n", str(size), "--json"]).output


def write_cases(size: int, name: str = "cases.jsonl") -> list[dict]:
    """The 1,000 BFCL cases over and over, with a number that makes each a case of its own."""
    source = [json.loads(line) for line in bfcl_cases("all").splitlines()]
    cases = [
        (case := source[number % len(source)]) | {"id": f"c{number}", "query": f"{case['query']} ({number})"}
        for number in range(size)
    ]
    Path(name).write_text("".join(json.dumps(case) + "\n" for case in cases))
    return cases
