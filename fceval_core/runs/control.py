"""What can be done to a run: plan, start, cancel, resume, re-score, rename, delete."""

import asyncio
import math
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from fceval_core import sharing, storage
from fceval_core.errors import FcevalError
from fceval_core.model.spec import ModelSpec, RunSpec
from fceval_core.model.transcript import Usage
from fceval_core.providers import connect, endpoints, keys
from fceval_core.runs import cluster, shared_cap, worker
from fceval_core.store import folder
from fceval_core.store.folder import Progress, Run
from fceval_core.store.ledger import locked, open_ledger
from fceval_core.suites.base import Suite

_Result = TypeVar("_Result")


def checked(spec: RunSpec, suite: Suite, typed: keys.Typed | None = None) -> RunSpec:
    """`spec` as it will be stored. Raises if the model cannot be called, before anything is created."""
    model = spec.model
    if model.temperature is None:
        model = replace(model, temperature=suite.info.temperature)
    selection = replace(spec.selection, seed=spec.selection.effective_seed, arguments=suite.source().pinned_arguments)
    treatment = spec.treatment
    if model.mode == "generated":
        treatment = replace(treatment, writer=connect.prepare(treatment.writer or as_writer(model), typed))
    elif treatment.writer:
        raise FcevalError("A writer is used only in generated mode; choose that mode, or leave the writer out.")
    spec = replace(spec, selection=selection, model=connect.prepare(model, typed), treatment=treatment)
    if spec.executor == "ray":
        cluster.check(spec)
    if spec.max_cost == math.inf:
        spec = replace(spec, max_cost=None)
    if spec.max_cost is not None:
        require_prices(spec.model, treatment.writer)
    return spec


def as_writer(model: ModelSpec, name: str | None = None) -> ModelSpec:
    """The model, or another on the same server if one was given. No limit meant for a call applies to its text."""
    if name and endpoints.split(name)[0] != endpoints.split(model.name)[0]:
        return ModelSpec(name=name, mode="prompt", base_url=None if connect.is_local(name) else model.base_url)
    return replace(model, name=name or model.name, mode="prompt", temperature=None, max_tokens=None)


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


def execute(run: Run, observe: worker.Observer = lambda progress: None) -> Progress:
    """Be the run's worker, in this process."""
    return wait_for(worker.work(run, observe))


def prepare_to_resume(run: Run, typed: keys.Typed | None = None) -> None:
    sharing.require_writable()
    for model in filter(None, (run.spec.model, run.spec.treatment.writer)):
        connect.prepare(model, typed)
    with locked(run):
        run.cancel_file.unlink(missing_ok=True)
        run.report(replace(run.progress(), status="starting", message=""))


def detach(run: Run, typed: keys.Typed | None = None) -> None:
    start_apart("fceval_core.runs", run.path, typed)


def start_apart(module: str, place: Path, typed: keys.Typed | None) -> None:
    """Start a process that outlives this one. Typed keys reach it through its environment alone."""
    sharing.require_writable()
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP}
    package_parent = str(Path(__file__).parents[2])
    search_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package_parent]))
    with (place / "worker.log").open("ab") as log:
        process = subprocess.Popen(
            # -P: the folder that fceval was started in is the user's, and must not shadow any module.
            [sys.executable, "-P", "-m", module, str(place)],
            env={**os.environ, **(typed or {}), "PYTHONPATH": search_path},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **apart,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # or it would linger as a zombie


def cancel(run: Run) -> bool:
    """Whether there was anything to cancel."""
    sharing.require_writable()
    if active := run.progress().active:
        run.cancel_file.touch()
    return active


def rescore(run: Run) -> Run:
    """Score every stored reply again. No model is called."""
    before = run.progress()
    with open_ledger(run) as ledger:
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
    doomed = storage.scratch_beside(run.path)
    storage.move(run.path, doomed)  # so that no reader finds half a run
    shutil.rmtree(doomed, ignore_errors=True)
