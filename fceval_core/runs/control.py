"""What can be done to a run: start, cancel, resume, re-score, rename, delete."""

import asyncio
import math
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fceval_core import sharing, storage
from fceval_core.errors import FcevalError
from fceval_core.model.spec import ModelSpec
from fceval_core.model.transcript import Usage
from fceval_core.providers import connect, keys
from fceval_core.runs import schedule, shared_cap
from fceval_core.store import folder
from fceval_core.store.folder import Progress, Run
from fceval_core.store.ledger import Ledger, locked

_Result = TypeVar("_Result")


def require_prices(*models: ModelSpec | None) -> None:
    """Where a reply may bring its own price, the run is let start, and stops at the first reply that does not."""
    for model in filter(None, models):
        if connect.pricer(model)(Usage(input=1, output=1)) is None and not connect.may_learn_price(model):
            raise FcevalError(
                f"The price of {model.name} is unknown, so a limit in dollars cannot hold; put it in prices.toml."
            )


def wait_for(coroutine: Coroutine[Any, Any, _Result]) -> _Result:
    """Run a coroutine from ordinary code, also inside a notebook, whose own loop is running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(coroutine)
    started: Future[asyncio.Task[_Result]] = Future()

    async def cancellable() -> _Result:
        started.set_result(asyncio.create_task(coroutine))
        return await started.result()

    with ThreadPoolExecutor(1) as thread:
        finished = thread.submit(asyncio.run, cancellable())
        try:
            return finished.result()
        except KeyboardInterrupt:  # the notebook's stop button
            task = started.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            return finished.result()


def has_work(run: Run) -> bool:
    """Whether resuming would send anything."""
    return run.origin == "live" and not run.progress().clean


def execute(run: Run) -> Progress:
    """Work on the run in this process."""
    (outcome,) = execute_all([run])
    return outcome.progress


def execute_all(runs: Sequence[Run], observer: schedule.Observer | None = None) -> list[schedule.Outcome]:
    """Work on the runs of one launch in this process."""
    return wait_for(schedule.work(runs, observer))


def prepare_to_resume(run: Run, typed: keys.Typed | None = None) -> None:
    sharing.require_writable()
    for model in filter(None, (run.spec.model, run.spec.treatment.writer)):
        connect.prepare(model, typed)
    with locked(run):
        run.cancel_file.unlink(missing_ok=True)
        run.report(replace(run.progress(), status="starting", message=""))


def detach(runs: Sequence[Run], typed: keys.Typed | None = None) -> None:
    """Have one other process work on the runs."""
    start_detached("fceval_core.runs", [run.path for run in runs], typed)


def start_detached(module: str, folders: Sequence[Path], typed: keys.Typed | None) -> None:
    """Start a process that outlives this one, with its log in the first folder.

    Typed keys reach it through its environment alone.
    """
    sharing.require_writable()
    detaching: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        detaching = {"creationflags": subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP}
    package_parent = str(Path(__file__).parents[2])
    search_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package_parent]))
    with (folders[0] / "worker.log").open("ab") as log:
        process = subprocess.Popen(
            # -P: the folder that fceval was started in is the user's, and must not shadow any module.
            [sys.executable, "-P", "-m", module, *map(str, folders)],
            env={**os.environ, **(typed or {}), "PYTHONPATH": search_path},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **detaching,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # or it would linger as a zombie


def cancel(run: Run) -> bool:
    """Whether there was anything to cancel."""
    sharing.require_writable()
    if active := run.progress().active:
        run.cancel_file.touch()
    return active


def rescore(run: Run, change: Callable[[Run], Run] | None = None) -> Run:
    """Score every stored reply again. No model is called. `change` gives the run other options to be scored by."""
    before = run.progress()
    with locked(run), ExitStack() as files:
        run = Run.load(run.path)  # its rules may have been changed since the caller read it
        if change:
            run = change(run)
        ledger = Ledger(run, files)
        if change:  # only now, so that a re-score that fails leaves the old options beside the old verdicts
            run.save()
        status = before.status if not before.active else "interrupted"
        if ledger.report().done < run.planned and status == "completed":
            status = "interrupted"  # the journal has lost lines, which a resume asks for again
        ledger.finish(status, before.message)
    return run


def rename(run: Run, label: str) -> Run:
    sharing.require_writable()
    renamed = replace(Run.load(run.path), label=folder.checked_label(label))
    renamed.save()
    return renamed


def set_cost_cap(run: Run, dollars: float | None) -> Run:
    """For the run and for those that share its cap. None or infinity lifts the cap."""
    sharing.require_writable()
    cap = None if dollars == math.inf else dollars
    if cap is not None:
        require_prices(run.spec.model, run.spec.treatment.writer)
    for each in (Run.load(run.path), *shared_cap.others(run)):
        replace(each, spec=replace(each.spec, max_cost=cap)).save()
    return Run.load(run.path)


def delete(run: Run) -> None:
    sharing.require_writable()
    if run.progress().active or run.is_locked():
        raise FcevalError(f"Run {run.id} is still running; cancel it first.")
    remove(run)


def remove(run: Run) -> None:
    """Delete a run that is known to have no worker, even if it still counts as starting."""
    doomed = storage.scratch_beside(run.path)
    storage.move(run.path, doomed)  # so that no reader finds half a run
    shutil.rmtree(doomed, ignore_errors=True)
