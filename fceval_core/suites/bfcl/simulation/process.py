"""A simulation process: reads a job from each line of its input, and writes a line for each answer."""

import json
import os
import signal
import sys
import warnings
from contextlib import suppress
from pathlib import Path

from fceval_core.suites.bfcl.simulation.jobs import Jobs

CPU_SECONDS = 2.0  # for one call; processor time, so that a busy machine changes no verdict
MEMORY_BYTES = 2**30
PROGRESS = b"."  # written before each of the model's calls, so that the one that ran away is known


def _limit_time(seconds: float) -> None:
    # Left unhandled, the signal ends the process even inside a C library's loop.
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def serve(root: Path) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # macOS does not take this limit
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when its input does
    warnings.simplefilter("ignore")
    answers, sys.stdout = sys.stdout.buffer, sys.stderr

    def before_call(counted: bool) -> None:
        if counted:
            os.write(answers.fileno(), PROGRESS)
        _limit_time(CPU_SECONDS)

    jobs = Jobs(root, before_call)
    for line in sys.stdin.buffer:
        name, arguments = json.loads(line)
        try:
            answer = {"value": getattr(jobs, name)(*arguments)}
        except (MemoryError, RecursionError):
            answer = {"runaway": "memory"}
        except Exception as error:
            answer = {"fault": f"{type(error).__name__}: {error}"}
        _limit_time(0)
        answers.write(json.dumps(answer).encode() + b"\n")
        answers.flush()
