"""`between`: closed ranges of numbers, dates and times."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time

from fceval_core.jsontext import Json, show
from fceval_core.scoring import dates
from fceval_core.scoring.schema import json_type

_NUMBER = re.compile(r"-?\d{1,300}(\.\d+)?", re.ASCII)
_ANY_DAY = "2000-01-01"


@dataclass(frozen=True, slots=True, kw_only=True)
class _Point:
    """A day, a time of day, or both."""

    day: date | None
    clock: time | None  # with its zone, if one was written


def _read_point(written: Json) -> _Point | None:
    if not isinstance(written, str):
        return None
    whole = dates.read_date(written)
    moment = whole or dates.read_date(f"{_ANY_DAY} {written}")
    if moment is None or (whole is None and moment.clock is None):
        return None
    clock = moment.clock
    if clock is not None and moment.zone:
        try:
            clock = clock.replace(tzinfo=datetime.strptime(moment.zone, "%z").tzinfo)
        except ValueError:
            return None
    return _Point(day=moment.day if whole else None, clock=clock)


def _is_at_most(first: _Point, second: _Point) -> bool:
    """On what both name. Zones count only if both have one; otherwise the clocks are compared as they are written."""
    if first.clock is None or second.clock is None:
        return first.day is not None and second.day is not None and first.day <= second.day
    have_days = first.day is not None and second.day is not None
    have_zones = first.clock.tzinfo is not None and second.clock.tzinfo is not None

    def instant(day: date | None, clock: time) -> datetime:
        day = day if day and have_days else date.fromisoformat(_ANY_DAY)
        return datetime.combine(day, clock if have_zones else clock.replace(tzinfo=None))

    return instant(first.day, first.clock) <= instant(second.day, second.clock)


def is_of_numbers(ends: list[Json]) -> bool:
    return all(json_type(end) in ("number", "null") for end in ends)


def problem(ends: Json) -> str | None:
    """Why this is no usable range; None if it is one."""
    if not isinstance(ends, list) or len(ends) != 2 or ends == [None, None]:
        return f"'between' takes a low and a high end, as in [500, 2000] or [500, null], not {show(ends, 40)}"
    low, high = ends
    empty = f"the range from {show(low, 40)} to {show(high, 40)} is empty; put its low end first"
    if is_of_numbers(ends):
        return empty if None not in ends and low > high else None
    points = [point for end in ends if end is not None and (point := _read_point(end))]
    if len(points) < 2 - ends.count(None) or len({point.day is None for point in points}) > 1:
        return (
            f"the ends of 'between' should be two numbers without quotes, two dates such as \"2027-01-31\", "
            f'or two times such as "09:30", not {show(ends, 60)}'
        )
    return empty if len(points) == 2 and not _is_at_most(*points) else None


def holds(value: Json, ends: list[Json], *, is_declared_as_text: bool) -> bool:
    """A number in quotes counts only where the tool takes that argument as text."""
    low, high = ends
    if is_of_numbers(ends):
        if is_declared_as_text and isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
            value = float(value) if "." in value else int(value)
        return json_type(value) == "number" and (low is None or low <= value) and (high is None or value <= high)
    point, first, last = map(_read_point, (value, low, high))
    if point is None or any(end and not _names_as_much(point, end) for end in (first, last)):
        return False
    return (first is None or _is_at_most(first, point)) and (last is None or _is_at_most(point, last))


def _names_as_much(point: _Point, end: _Point) -> bool:
    """A bare date is in no range of hours, and a bare time in no range of days."""
    return (end.day is None or point.day is not None) and (end.clock is None or point.clock is not None)
