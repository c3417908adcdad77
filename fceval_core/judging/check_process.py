"""A user's checks, in a process of their own: python -P check_process.py FILE.

There a check can hang, exit or print without harm to the run. This first writes a line of JSON with the names of the
file's functions, and then answers each line of its standard input with a line. It ends when that input closes, so it
never outlives the run. It imports nothing of fceval.
"""

import json
import os
import queue
import signal
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO

_LONGEST_TEXT = 200  # characters


def _described(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:_LONGEST_TEXT]}" if lines else type(error).__name__


def _load(path: Path) -> dict[str, Any]:
    sys.path.insert(0, str(path.parent))
    sys.dont_write_bytecode = True  # Python takes a module that was changed within the second for the cached one
    module = sys.modules["fceval_checks"] = ModuleType("fceval_checks")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))  # noqa: S102
    return {name: value for name, value in vars(module).items() if callable(value)}


def _answer(function: Any, value: Any, arguments: Any) -> dict[str, Any]:
    try:
        result = function(value, arguments)
        kind = type(result)
        if isinstance(result, bool) or (kind.__module__ == "numpy" and kind.__name__ in ("bool", "bool_")):
            return {"holds": bool(result)}
        return {"failure": "returned None" if result is None else f"returned a value of the type {kind.__name__}"}
    except BaseException as error:  # sys.exit too
        return {"failure": f"raised {_described(error)}"}


def _listen(source: TextIO, questions: queue.SimpleQueue[str]) -> None:
    for line in source:
        questions.put(line)
    os._exit(0)  # an orderly end would wait for a check that hangs


def _serve(path: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches this process too, and is the run's to act on
    source, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a check prints is no answer
    questions: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, questions), daemon=True).start()
    try:
        functions = _load(path)
    except BaseException as error:
        print(json.dumps({"failure": f"raised {_described(error)}"}), file=answers, flush=True)
        os._exit(1)
    print(json.dumps({"names": list(functions)}), file=answers, flush=True)
    while True:
        name, value, arguments = json.loads(questions.get())
        answer = _answer(functions[name], value, arguments) if name in functions else {"failure": "is not there"}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
