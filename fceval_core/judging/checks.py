"""Running a user's checks. All of this runs the user's code, so no page may call it, nor any worker that one starts."""

import hashlib
import json
import os
import queue
import secrets
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from fceval_core import jsontext
from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, JsonObject
from fceval_core.judging.prompt import NoAnswerError
from fceval_core.model.judgement import CheckQuestion, Judgement
from fceval_core.model.spec import ChecksFile

CHECK_SECONDS = 10.0
_LOAD_SECONDS = 60.0
_MOST_HANGS = 3  # of one check, after which it is not called again


def load(path: str | os.PathLike[str]) -> ChecksFile:
    """The file as it is now, with none of its earlier answers: what it imports may have changed."""
    file = Path(path).expanduser().absolute()
    fingerprint = _fingerprint(file)
    try:
        with closing(_Process(file)) as process:
            names = process.names()
    except NoAnswerError as error:
        raise FcevalError(str(error)) from None
    return ChecksFile(path=str(file), fingerprint=fingerprint, names=tuple(names), use=secrets.token_hex(6))


def loaded_again_if_changed(checks: ChecksFile) -> ChecksFile:
    return checks if _fingerprint(Path(checks.path)) == checks.fingerprint else load(checks.path)


def _fingerprint(file: Path) -> str:
    if not file.is_file():
        raise FcevalError(f"There is no file of checks at {file}; give the path of a Python file to --checks.")
    return hashlib.sha256(file.read_bytes()).hexdigest()[:20]


class _Process:
    def __init__(self, file: Path) -> None:
        self._file = file
        command = [sys.executable, "-P", "-u", str(Path(__file__).with_name("check_process.py")), str(file)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(b"")

    def _next_answer(self, seconds: float) -> JsonObject:
        try:
            line = self._lines.get(timeout=seconds)
        except queue.Empty:
            return {"failure": f"ran for over {seconds:g} s, and was stopped", "is_lost": True, "has_hung": True}
        answer: JsonObject = json.loads(line) if line else {"failure": "ended its process", "is_lost": True}
        return answer

    def names(self) -> list[str]:
        """Comes before any question."""
        answer = self._next_answer(_LOAD_SECONDS)
        if "failure" in answer:
            raise NoAnswerError(f"{self._file} {answer['failure']} as it was loaded; mend that file of checks.")
        return list(answer["names"])

    def ask(self, question: Json) -> JsonObject:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # it has ended, as its answer will show
            self._process.stdin.write(jsontext.dumps(question).encode() + b"\n")
            self._process.stdin.flush()
        return self._next_answer(CHECK_SECONDS)

    def close(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()


class Checks:
    """One file's checks, called one at a time. Their process is started again after one has hung or ended it."""

    def __init__(self, file: ChecksFile) -> None:
        self._file = Path(file.path)
        self._process: _Process | None = None
        self._turn = threading.Lock()
        self._hangs: Counter[str] = Counter()
        self._cannot_load = ""  # why

    def close(self) -> None:
        if self._process:
            self._process.close()

    def answer(self, question: CheckQuestion) -> Judgement:
        """Blocks. Raises NoAnswerError unless the check returns True or False."""
        name = question.name
        with self._turn:
            if self._hangs[name] >= _MOST_HANGS:
                raise self._failure(name, f"was not called again after it had hung {_MOST_HANGS} times")
            process = self._started()
            answer = process.ask([name, question.value, question.arguments])
            if answer.get("has_hung"):
                self._hangs[name] += 1
            if answer.get("is_lost"):
                process.close()
                self._process = None
        if "failure" in answer:
            raise self._failure(name, answer["failure"])
        return Judgement(holds=answer["holds"], reason=f"{name} returned {answer['holds']}.", by=name, cost=0)

    def _started(self) -> _Process:
        if self._process is None:
            self._process = _Process(self._file)
            try:
                self._process.names()
            except NoAnswerError as error:
                self._cannot_load = str(error)
        if self._cannot_load:
            raise NoAnswerError(self._cannot_load)
        return self._process

    def _failure(self, name: str, what: str) -> NoAnswerError:
        return NoAnswerError(
            f"The check {name} {jsontext.printable(what)}; mend it in {self._file}, "
            f"so that {name}(value, arguments) returns True or False."
        )
