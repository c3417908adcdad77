"""The simulation processes. One that a runaway call has seized is replaced, and nobody waits for it."""

import atexit
import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from fceval_core.errors import FcevalError
from fceval_core.suites.bfcl import wheel
from fceval_core.suites.bfcl.simulation.process import PROGRESS

_WORKING = 2  # processes, not counting those that seem stuck
_STUCK_AFTER_SECONDS = 0.5
# Only where the process cannot time itself.
_WALL_SECONDS = 20 if sys.platform == "win32" else None
# The package `suites` is entered without running its __init__, which would load all of fceval.
_START = """
import sys, types, pathlib
for name in ("fceval_core", "fceval_core.suites", "fceval_core.suites.bfcl"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [str(pathlib.Path(sys.argv[1], *name.split(".")))]
from fceval_core.suites.bfcl.simulation.process import serve
serve(pathlib.Path(sys.argv[2]))
"""


class RunawayError(Exception):
    """A call was cut off."""

    def __init__(self, call: int, resource: str) -> None:
        self.call = call  # its position among all the model's calls
        self.resource = resource  # "time" or "memory"


class _Process:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[4]), str(wheel.ensure())]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def ask(self, job: str, arguments: tuple[Any, ...]) -> Any:
        assert self._child.stdin and self._child.stdout
        self._child.stdin.write(json.dumps([job, arguments]).encode() + b"\n")
        self._child.stdin.flush()
        line = self._read_line()
        text = line.lstrip(PROGRESS)
        last_call = max(0, len(line) - len(text) - 1)
        if not text.endswith(b"\n"):
            status = self.close()
            if _WALL_SECONDS or status in (-signal.SIGPROF, -signal.SIGABRT, -signal.SIGSEGV):
                raise RunawayError(last_call, "time" if _WALL_SECONDS or status == -signal.SIGPROF else "memory")
            raise FcevalError(f"BFCL's simulators stopped unexpectedly (status {status}); resume or re-score the run.")
        answer = json.loads(text)
        if "runaway" in answer:
            self.close()
            raise RunawayError(last_call, answer["runaway"])
        if "fault" in answer:
            raise RuntimeError(answer["fault"])
        return answer["value"]

    def _read_line(self) -> bytes:
        assert self._child.stdout
        if _WALL_SECONDS is None:
            return self._child.stdout.readline()
        watchdog = threading.Timer(_WALL_SECONDS, self._child.kill)
        watchdog.start()
        try:
            return self._child.stdout.readline()
        finally:
            watchdog.cancel()

    def close(self) -> int:
        with self._child:  # closes its input, and waits
            pass
        return self._child.returncode


class _Pool:
    def __init__(self) -> None:
        self._idle: list[_Process] = []
        self._busy_since: dict[_Process, float] = {}
        self._changed = threading.Condition()

    def _take(self) -> _Process:
        with self._changed:
            while True:
                self._idle = [process for process in self._idle if process.alive]
                now = time.monotonic()
                if self._idle or sum(now - t < _STUCK_AFTER_SECONDS for t in self._busy_since.values()) < _WORKING:
                    process = self._idle.pop() if self._idle else _Process()
                    self._busy_since[process] = now
                    return process
                self._changed.wait(_STUCK_AFTER_SECONDS)

    def run(self, job: str, *arguments: Any) -> Any:
        """Run a method of `jobs.Jobs`. Raises RunawayError if one of its calls had to be cut off."""
        process = self._take()
        try:
            return process.ask(job, arguments)
        finally:
            with self._changed:
                del self._busy_since[process]
                self._idle.append(process)
                self._changed.notify()

    def close(self) -> None:
        for process in self._idle:
            process.close()


_POOL = _Pool()
atexit.register(_POOL.close)
run = _POOL.run
