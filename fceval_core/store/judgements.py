"""Every answer of a judge or of a check, appended as it comes. One log serves the store, so nothing is asked twice."""

import asyncio
import json
import threading
from collections import ChainMap
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout

from fceval_core import jsontext, sharing, storage
from fceval_core.errors import FcevalError
from fceval_core.jsontext import JsonObject
from fceval_core.model.judgement import Judgement, MeaningQuestion, Question
from fceval_core.model.spec import ChecksFile, ModelSpec, ScoringOptions

FORMAT = 2  # of a line
_CLAIM_RETRY_SECONDS = 0.02


def source_of(asked: ModelSpec | ChecksFile) -> str:
    """Another judge, or another use of a file of checks, is asked again."""
    if isinstance(asked, ChecksFile):
        return f"checks {asked.fingerprint} {asked.use}".rstrip()
    return f"judge {asked.name}"


@dataclass(slots=True, kw_only=True)
class _Read:
    """The part of a log that this process has read."""

    inode: int = 0
    length: int = 0
    by_source: dict[str, dict[str, Judgement]] = field(default_factory=dict)  # then by the question's key
    costs: dict[str, list[float | None]] = field(default_factory=dict)  # of the judge's answers, by the run that asked


_read_so_far: dict[Path, _Read] = {}
_reading = threading.Lock()


def path() -> Path:
    return storage.home() / "judgements" / "log.jsonl"


def _read() -> _Read:
    file = path()
    with _reading:
        try:
            status = file.stat()
        except FileNotFoundError:
            return _Read()
        known = _read_so_far.get(file)
        if known is None or known.inode != status.st_ino or known.length > status.st_size:
            known = _read_so_far[file] = _Read(inode=status.st_ino)
        if known.length < status.st_size:
            with file.open("rb") as lines:
                lines.seek(known.length)
                for line in lines:
                    if line.endswith(b"\n"):  # else someone is writing it just now
                        _take_in(known, line)
                        known.length += len(line)
        return known


def _take_in(known: _Read, line: bytes) -> None:
    """A damaged line is passed over. Its question is then open again, and is asked again."""
    try:
        record = json.loads(line)
        if record["format"] > FORMAT:
            raise FcevalError(f"{path()} was written by a newer fceval; upgrade to open it.")
        judgement = Judgement(holds=record["holds"], reason=record["reason"], by=record["by"], cost=record["cost"])
        if isinstance(judgement.holds, bool):
            known.by_source.setdefault(record["source"], {})[record["key"]] = judgement
        if record["source"].startswith("judge "):
            known.costs.setdefault(record["run"], []).append(judgement.cost)
    except (ValueError, LookupError, TypeError, AttributeError):
        return


def recorded_for(options: ScoringOptions) -> ChainMap[str, Judgement]:
    """What that judge and those checks have answered so far, by the questions' keys."""
    sources = [source_of(asked) for asked in (options.judge, options.checks) if asked]
    by_source = _read().by_source if sources else {}
    return ChainMap(*(by_source.get(source, {}) for source in sources))


@dataclass(frozen=True, slots=True, kw_only=True)
class Judged:
    question: MeaningQuestion
    judgement: Judgement
    run_id: str  # of the run that asked


def by_judge() -> dict[str, dict[str, Judged]]:
    """All that each judge has answered, by its model's name and then by the question's key."""
    return _by_judge(path(), stamp())


@lru_cache(maxsize=1)
def _by_judge(file: Path, read_so_far: tuple[int, int]) -> dict[str, dict[str, Judged]]:
    """Apart from `_read`, so that a run does not hold the text of every question in memory."""
    answers = _read().by_source
    found: dict[str, dict[str, Judged]] = {}
    for line in file.read_bytes().splitlines() if answers else ():
        with suppress(ValueError, LookupError, TypeError):  # it is damaged, or it is no answer of a judge
            record = json.loads(line)
            judged = Judged(
                question=MeaningQuestion(**record["question"]),
                judgement=answers[record["source"]][record["key"]],
                run_id=record["run"],
            )
            found.setdefault(judged.judgement.by, {})[record["key"]] = judged
    return found


def costs_of(run_id: str) -> list[float | None]:
    """Of each reply of a judge that the run asked for, whether or not it was a verdict. None is unknown."""
    return list(_read().costs.get(run_id, ()))


def spent_by(run_id: str) -> float:
    """As far as the prices are known."""
    return sum(cost or 0 for cost in costs_of(run_id))


def stamp() -> tuple[int, int]:
    """Changes whenever an answer is added."""
    known = _read()
    return known.inode, known.length


@asynccontextmanager
async def claim(question: Question) -> AsyncIterator[None]:
    """Held from looking for an answer until it is appended, so that no other attempt or process asks meanwhile.

    Questions whose keys begin alike share a lock, which keeps the number of files small.
    """
    folder = path().with_name("claims")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / question.key()[:2], thread_local=False)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            await asyncio.sleep(_CLAIM_RETRY_SECONDS)
    try:
        yield
    finally:
        lock.release()


def append(question: Question, judgement: Judgement, *, asked: ModelSpec | ChecksFile, run_id: str) -> None:
    answer = {"holds": judgement.holds, "reason": judgement.reason, "by": judgement.by, "cost": judgement.cost}
    _append(question, answer, asked=asked, run_id=run_id)


def append_failure(question: Question, why: str, cost: float | None, *, asked: ModelSpec, run_id: str) -> None:
    """A reply that was no verdict. It is kept for its cost, and the question stays open."""
    _append(question, {"holds": None, "reason": why, "by": asked.name, "cost": cost}, asked=asked, run_id=run_id)


def _append(question: Question, answer: JsonObject, *, asked: ModelSpec | ChecksFile, run_id: str) -> None:
    sharing.require_writable()
    record = {
        "format": FORMAT,
        "key": question.key(),
        "source": source_of(asked),
        "run": run_id,
        "at": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "question": asdict(question),
        **answer,
    }
    path().parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path().with_name("lock")), path().open("a+b") as file:
        storage.append_line(file, jsontext.dumps(record))
