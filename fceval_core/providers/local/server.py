"""llama.cpp's server, run inside this process on a private loopback port."""

import asyncio
import importlib.util
import mmap
import os
import secrets
import struct
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from fceval_core import storage
from fceval_core.errors import FcevalError, first_line
from fceval_core.providers import keys
from fceval_core.providers.endpoints import LOCAL, Endpoint
from fceval_core.providers.local import catalog
from fceval_core.providers.local.catalog import LocalModel, Report
from fceval_core.results import Mode

DEFAULT_MAX_TOKENS = 512
HOW_TO_INSTALL = "run `pip install xllamacpp gguf` in fceval's environment, or install fceval with its extra [local]"
CONTEXT_TOKENS = 8192
TOOL_TEMPLATE = Path(__file__).with_name("tools.jinja")
_Result = TypeVar("_Result")


def is_installed() -> bool:
    return all(importlib.util.find_spec(package) for package in ("xllamacpp", "gguf"))


def require_installed() -> None:
    if not is_installed():
        raise FcevalError(f"The embedded model is not installed; {HOW_TO_INSTALL}.")


def _turn() -> FileLock:
    """Held while a model runs: two at once would fight over the same cores, and both would crawl."""
    storage.cache().mkdir(parents=True, exist_ok=True)
    return FileLock(storage.cache() / "embedded.lock", thread_local=False)


def is_busy() -> bool:
    try:
        with _turn().acquire(timeout=0):
            return False
    except Timeout:
        return True


@asynccontextmanager
async def serving(model: LocalModel, mode: Mode, report: Report) -> AsyncIterator[tuple[Endpoint, str]]:
    """An endpoint that serves `model`, and its key."""
    turn = _turn()
    while True:
        try:
            turn.acquire(timeout=0)
            break
        except Timeout:
            report("Waiting for its turn: another run is using an embedded model", None)
            await asyncio.sleep(1)
    running: list[Any] = []
    try:
        path = await _in_background(lambda: catalog.ensure_file(model, report))
        report("Loading the model", None)
        key = secrets.token_urlsafe(24)
        await _in_background(lambda: running.append(_start(path, _template_for(path, mode), key)))
        yield Endpoint(LOCAL, "The embedded model", f"{running[0].listening_address}/v1"), key
    finally:
        running.clear()  # dropping the last reference is what stops the server
        turn.release()


async def _in_background(work: Callable[[], _Result]) -> _Result:
    """Like asyncio.to_thread, except that a cancelled run does not wait for a download to end."""
    outcome: Future[_Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _own_template(path: Path) -> str:
    """Read straight from the header: gguf's reader takes seconds to get past the vocabulary."""
    key = b"tokenizer.chat_template" + struct.pack("<I", 8)  # 8 is GGUF's tag for a string
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise FcevalError(f"{path} is not a GGUF file; point local: at one.")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if (found := content.find(key, 0, 2**26)) < 0:
                return ""
            start = found + len(key) + 8
            return content[start : start + struct.unpack("<Q", content[start - 8 : start])[0]].decode()


def _template_for(path: Path, mode: Mode) -> str | None:
    """A chat template to use in place of the model's own, if that one would drop the tools."""
    own = _own_template(path)
    if override := keys.lookup("FCEVAL_CHAT_TEMPLATE"):
        return Path(override).read_text("utf-8")
    if "tools" in own or mode != "native":
        return None
    if "<|im_start|>" in own:
        return TOOL_TEMPLATE.read_text("utf-8")
    raise FcevalError(f"The chat template of {path.name} has no place for tools; use prompt mode.")


def _start(path: Path, template: str | None, key: str) -> Any:
    import xllamacpp

    settings = xllamacpp.CommonParams()
    settings.model.path = str(path)
    settings.hostnames, settings.port, settings.api_keys, settings.ui = ["127.0.0.1"], 0, [key], False
    settings.n_ctx, settings.n_parallel, settings.cache_ram_mib = CONTEXT_TOKENS, 1, 0
    settings.use_jinja, settings.warmup, settings.verbosity = True, False, 0
    # llama.cpp's own count takes two virtual cores for one, and ignores a container's share.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = cores if cores <= 4 else max(4, cores // 2)
    if template:
        settings.chat_template = template
    try:
        return xllamacpp.Server(settings)
    except RuntimeError as error:
        raise FcevalError(
            f"llama.cpp could not load {path} ({first_line(error)}); check that the file is whole and fits in memory."
        ) from None
