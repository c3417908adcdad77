"""llama.cpp's server, in a process of its own: python -P process.py.

llama.cpp cannot be interrupted while it reads a long prompt, which takes minutes on a small machine, but a process
can be ended at once. It reads its settings as one line of JSON, and answers with one line on the stream that was its
standard output. It ends when its standard input closes, so it never outlives the run. It imports nothing of fceval.
"""

import json
import os
import signal
import sys
from typing import Any


def _start(*, path: str, template: str | None, key: str, context_tokens: int) -> Any:
    import xllamacpp

    settings = xllamacpp.CommonParams()
    settings.model.path = path
    settings.hostnames = ["127.0.0.1"]
    settings.port = 0
    settings.api_keys = [key]
    settings.ui = False
    settings.n_ctx = context_tokens
    settings.n_parallel = 1
    settings.cache_ram_mib = 0
    settings.use_jinja = True
    settings.warmup = False
    settings.verbosity = 0
    # llama.cpp's own count takes two virtual cores for one, and ignores a container's share.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = cores if cores <= 4 else max(4, cores // 2)
    if template:
        settings.chat_template = template
    return xllamacpp.Server(settings)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches this process too, and is the run's to act on
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever llama.cpp prints is no answer
    try:
        server = _start(**json.loads(sys.stdin.readline()))
    except RuntimeError as error:
        print(json.dumps({"error": str(error)}), file=answers, flush=True)
        return
    print(json.dumps({"address": server.listening_address}), file=answers, flush=True)
    sys.stdin.read()
    os._exit(0)  # an orderly end would wait for the request at hand


if __name__ == "__main__":
    _serve()
