"""The built-in pre-processing step: each range of days in a request is followed by its dates."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from fceval_core.model.case import Case
from fceval_core.scoring.dates import read_date

MOST_DAYS = 62
_RECENT = timedelta(45)
_MOVING = re.compile(r"\b(mov|chang|reschedul|shift|postpon|push|switch)\w*\b[^.?!]*$", re.IGNORECASE)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
]
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May)|may(?! [a-z])|june?|july?"
    r"|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_WEEKDAY = f"(?:{'|'.join(_WEEKDAYS)})"
_NUMBER = r"\d{1,2}(?:st|nd|rd|th)?\b(?![:%]|[.,]\d|\s*[ap]m\b)"
_YEAR = r"(?:,? \d{4}\b)?"
_DAY = (
    rf"(?:{_WEEKDAY},? )?(?:the )?"
    rf"(?:\d{{4}}-\d\d-\d\d|{_MONTH}\.? (?:the )?{_NUMBER}{_YEAR}|{_NUMBER}(?: (?:of )?{_MONTH})?{_YEAR})"
)
_RELATIVE = rf"(?:this {_WEEKDAY}|{_WEEKDAY}(?: of)? (?:this|next) week)"
_TO = r"(?:\s*[–—-]\s*|,? (?:to|through|thru|until|till|up to)(?: and including)? (?:the night of )?)"
_NAMED = re.compile(
    rf"(?<![\w$€£:./-])(?P<between>between )?(?P<first>{_RELATIVE}|{_DAY}|today|tomorrow)"
    rf"(?(between) and |{_TO})"
    rf"(?P<last>{_RELATIVE}|{_DAY})(?![\w-])",
    re.IGNORECASE,
)
_IN_A_WEEK = re.compile(
    rf"\b(?P<first>{_WEEKDAY}){_TO}(?P<last>{_WEEKDAY})(?: of)? (?P<week>this|next|last) week\b", re.IGNORECASE
)
_WHOLE_WEEK = re.compile(
    r"\b(?:all(?: of)?|every day(?: of)?|each day(?: of)?) (?P<week>next|last) week\b", re.IGNORECASE
)
_NEXT_DAYS = re.compile(rf"\bthe next (?P<count>\d{{1,2}}|{'|'.join(_NUMBERS)}) days\b", re.IGNORECASE)
_TODAY = re.compile(
    r"(?:today(?:'s date)? is|current date(?: is|:)|today:) (?:\w+day,? )?(\d{4}-\d\d-\d\d|\w+ \w+,? \d{4})",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class _Span:
    first: date
    last: date


@dataclass(frozen=True, slots=True, kw_only=True)
class _WrittenDay:
    """One end of a range, as far as it is written."""

    year: int | None
    month: int | None
    day: int


def _read_day(written: str, today: date | None) -> _WrittenDay:
    text = written.lower()
    if text in ("today", "tomorrow") or re.fullmatch(_RELATIVE, text):
        day = _relative_day(text, today)
        return _WrittenDay(year=day.year, month=day.month, day=day.day)
    if iso := re.search(r"(\d{4})-(\d\d)-(\d\d)", text):
        return _WrittenDay(year=int(iso[1]), month=int(iso[2]), day=int(iso[3]))
    numbers = re.findall(r"\d+", text)
    month = re.search(rf"\b(?:{'|'.join(_MONTHS)})", text)
    return _WrittenDay(
        year=int(numbers[1]) if len(numbers) > 1 else None,
        month=_MONTHS.index(month[0]) + 1 if month else None,
        day=int(numbers[0]),
    )


def _relative_day(text: str, today: date | None) -> date:
    if today is None:
        raise ValueError("today is not stated")
    if text == "today":
        return today
    if text == "tomorrow":
        return today + timedelta(days=1)
    weekday = next(number for number, name in enumerate(_WEEKDAYS) if name in text)
    return _monday(today, "next" if "next" in text else "this") + timedelta(days=weekday)


def _named(found: re.Match[str], today: date | None) -> _Span | None:
    first, last = _read_day(found["first"], today), _read_day(found["last"], today)
    first_month = first.month
    if first_month is None and last.month is not None:  # "28 to 2 March" begins in the month before
        first_month = last.month if first.day <= last.day else (last.month - 2) % 12 + 1
    if first_month is None or (last.month is None and last.day < first.day):
        return None
    last_month = last.month or first_month
    years_crossed = 1 if last_month < first_month else 0
    stated_year = first.year
    if stated_year is None and last.year is not None:
        stated_year = last.year - years_crossed
    # With no year: the next such days, or those just gone; and never ones that fall on other weekdays than those named.
    years_near_today = [today.year - 1, today.year, today.year + 1] if today else []
    for year in [stated_year] if stated_year else years_near_today:
        span = _Span(
            first=date(year, first_month, first.day), last=date(last.year or year + years_crossed, last_month, last.day)
        )
        is_long_gone = not stated_year and today is not None and span.last <= today - _RECENT
        if not is_long_gone and _falls_on(found["first"], span.first) and _falls_on(found["last"], span.last):
            return span
    return None


def _falls_on(written: str, day: date) -> bool:
    named = re.search(_WEEKDAY, written.lower())
    return named is None or named[0] == _WEEKDAYS[day.weekday()]


def _monday(today: date, week: str) -> date:
    weeks_ahead = {"last": -1, "this": 0, "next": 1}[week.lower()]
    return today + timedelta(weeks=weeks_ahead, days=-today.weekday())


def _in_a_week(found: re.Match[str], today: date | None) -> _Span | None:
    if today is None:
        return None
    monday = _monday(today, found["week"])
    return _Span(
        first=monday + timedelta(days=_WEEKDAYS.index(found["first"].lower())),
        last=monday + timedelta(days=_WEEKDAYS.index(found["last"].lower())),
    )


def _whole_week(found: re.Match[str], today: date | None) -> _Span | None:
    if today is None:
        return None
    monday = _monday(today, found["week"])
    return _Span(first=monday, last=monday + timedelta(days=6))


def _next_days(found: re.Match[str], today: date | None) -> _Span | None:
    if today is None:
        return None
    written = found["count"].lower()
    days = int(written) if written.isdecimal() else _NUMBERS.index(written) + 1
    return _Span(first=today + timedelta(days=1), last=today + timedelta(days=days))


_READERS: list[tuple[re.Pattern[str], Callable[[re.Match[str], date | None], _Span | None]]] = [
    (_NAMED, _named),
    (_IN_A_WEEK, _in_a_week),
    (_WHOLE_WEEK, _whole_week),
    (_NEXT_DAYS, _next_days),
]


def expanded(text: str, today: date | None) -> str:
    """A range that needs today's date is left alone unless that is known. The clock is never asked."""
    additions: dict[int, str] = {}
    for pattern, read in _READERS:
        for found in pattern.finditer(text):
            if _MOVING.search(text[max(0, found.start() - 80) : found.start()]):
                continue  # "move it from the 3rd to the 10th" names two days
            try:
                span = read(found, today)
            except ValueError:  # no such day
                continue
            if span and 0 < (length := (span.last - span.first).days) < MOST_DAYS:
                days = [span.first + timedelta(days=step) for step in range(length + 1)]
                listed = ", ".join(f"{_WEEKDAYS[day.weekday()][:3].title()} {day}" for day in days)
                additions[found.end()] = f" ({listed})"
    for position in sorted(additions, reverse=True):
        text = text[:position] + additions[position] + text[position:]
    return text


def in_request(case: Case) -> str:
    stated = (read_date(found[1]) for message in case.messages for found in _TODAY.finditer(message.content))
    return expanded(case.request, next((moment.day for moment in stated if moment), None))
