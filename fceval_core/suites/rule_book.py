"""A suite's rules in force, and the changes that were made to them in the browser.

A saved data set keeps its rules in its versions. For any other suite, the last change here stands in for the suite's
own rules, until those are themselves changed.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock

from fceval_core import sharing, storage
from fceval_core.errors import FcevalError
from fceval_core.jsontext import digest
from fceval_core.model import validation
from fceval_core.model.rules import Rules
from fceval_core.model.spec import ModelSpec
from fceval_core.suites.base import Suite
from fceval_core.suites.files import FileSuite
from fceval_core.suites.saved import SavedSuite

FORMAT = 2
FROM_THE_BROWSER = "It is scored by the rules that were set for its suite on the dashboard's Rules page."
GAVE_WAY = "The suite's own rules have changed, so those that were set on the dashboard's Rules page no longer apply."


@dataclass(frozen=True, slots=True, kw_only=True)
class Scoring:
    """The part of a run's options that a change of rules may alter."""

    rules: Rules
    judge: ModelSpec | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class RunChange:
    before: Scoring
    after: Scoring
    passed: int  # with `scored`, the figure that the run showed before
    scored: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    number: int  # from 1
    at: str  # ISO 8601, UTC
    by: str
    before: Scoring
    after: Scoring
    own_rules: Rules | None  # that came with the suite's cases at the time; None if its file could not be read
    runs: dict[str, RunChange] = field(default_factory=dict, hash=False)  # by id
    undoes: int | None = None  # the number of the change that it takes back


@dataclass(frozen=True, slots=True, kw_only=True)
class Book:
    place: str
    changes: tuple[Change, ...] = ()  # oldest first

    def applies_over(self, own_rules: Rules | None) -> bool:
        """Whether the last change still stands in for the suite's own rules, which are None if they are unknown."""
        if not self.changes:
            return False
        at_the_time = self.changes[-1].own_rules
        if at_the_time is None:
            return not own_rules or own_rules == self.changes[0].before.rules
        return own_rules in (None, at_the_time)

    @property
    def last_standing(self) -> Change | None:
        """The change that an undo takes back."""
        undone = {change.undoes for change in self.changes}
        standing = [change for change in self.changes if change.undoes is None and change.number not in undone]
        return standing[-1] if standing else None


def place_of(suite: Suite) -> str:
    """What tells a suite from all others, whichever folder it is named from."""
    if isinstance(suite, FileSuite):
        return str(Path(suite.name).expanduser().resolve())
    if source := suite.arguments.get("dataset"):
        path = Path(str(source)).expanduser()
        return f"{suite.name} {path.resolve() if path.is_file() else source}"
    return suite.name


def _file(place: str) -> Path:
    return storage.home() / "rules" / f"{digest(place)}.json"


def read(place: str) -> Book:
    try:
        record = json.loads(_file(place).read_bytes())
        if record.pop("format") > FORMAT:
            raise FcevalError(f"{_file(place)} was written by a newer fceval; upgrade to open it.")
        return validation.read(Book, record)
    except FileNotFoundError:
        return Book(place=place)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise FcevalError(
            f"{_file(place)}, which holds the changes to the rules of {place}, is damaged. "
            "Restore it from a backup, or delete it to go back to the suite's own rules."
        ) from None


@contextmanager
def locked(place: str) -> Iterator[None]:
    sharing.require_writable()
    _file(place).parent.mkdir(parents=True, exist_ok=True)
    with FileLock(_file(place).with_suffix(".lock")):
        yield


def write(book: Book) -> None:
    """The caller holds the lock."""
    storage.replace_text(_file(book.place), json.dumps({"format": FORMAT, **asdict(book)}))


def in_force(suite: Suite) -> Rules:
    """The rules for a new run of the suite."""
    own, book = suite.rules(), read(place_of(suite))
    return book.changes[-1].after.rules if book.applies_over(own) and not isinstance(suite, SavedSuite) else own


def notes_on(suite: Suite, rules: Rules) -> list[str]:
    """For a new run with these rules: what the changes that were made in the browser have to do with them."""
    book = read(place_of(suite))
    if not book.changes or isinstance(suite, SavedSuite):
        return []
    own, last = suite.rules(), book.changes[-1]
    if last.after.rules in (own, last.own_rules):
        return []
    if book.applies_over(own):
        return [FROM_THE_BROWSER] if rules == last.after.rules else []
    return [GAVE_WAY] if rules == own else []
