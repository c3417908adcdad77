"""The built-in pre-processing step: each range of days in a request is followed by its dates."""

import re
from collections.abc import Callable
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
_Span = tuple[date, date] | None


def _parts(written: str, today: date | None) -> tuple[int | None, int | None, int]:
    """Year, month and day, as far as they are written."""
    text = written.lower()
    if text in ("today", "tomorrow"):
        if today is None:
            raise ValueError("today is not stated")
        text = (today + timedelta(text == "tomorrow")).isoformat()
    elif named := re.fullmatch(_RELATIVE, text):
        if today is None:
            raise ValueError("today is not stated")
        weekday = next(number for number, name in enumerate(_WEEKDAYS) if name in named[0])
        text = (_monday(today, "next" if "next" in text else "this") + timedelta(weekday)).isoformat()
    if iso := re.search(r"(\d{4})-(\d\d)-(\d\d)", text):
        return int(iso[1]), int(iso[2]), int(iso[3])
    numbers, month = re.findall(r"\d+", text), re.search(rf"\b(?:{'|'.join(_MONTHS)})", text)
    return int(numbers[1]) if numbers[1:] else None, _MONTHS.index(month[0][:3]) + 1 if month else None, int(numbers[0])


def _named(found: re.Match[str], today: date | None) -> _Span:
    (year, month, day), (last_year, last_month, last_day) = (_parts(found[end], today) for end in ("first", "last"))
    if month is None and last_month is not None:  # "28 to 2 March" begins in the month before
        month = last_month if day <= last_day else (last_month - 2) % 12 + 1
    if month is None or (last_month is None and last_day < day):
        return None
    last_month = last_month or month
    turns_year = last_month < month
    if year is None and last_year is not None:
        year = last_year - turns_year
    spans = (
        (date(each, month, day), date(last_year or each + turns_year, last_month, last_day))
        for each in ([year] if year else [today.year + step for step in (-1, 0, 1)] if today else [])
    )
    # With no year: the next such days, or those just gone; and never ones that fall on other weekdays than those named.
    fitting = (span for span in spans if year or (today and span[1] > today - _RECENT))
    return next(
        (span for span in fitting if _falls_on(found["first"], span[0]) and _falls_on(found["last"], span[1])), None
    )


def _falls_on(written: str, day: date) -> bool:
    named = re.search(_WEEKDAY, written.lower())
    return named is None or named[0] == _WEEKDAYS[day.weekday()]


def _monday(today: date, week: str) -> date:
    return today + timedelta(7 * ("last", "this", "next").index(week.lower()) - 7 - today.weekday())


def _in_a_week(found: re.Match[str], today: date | None) -> _Span:
    if today is None:
        return None
    first, last = (
        _monday(today, found["week"]) + timedelta(_WEEKDAYS.index(found[end].lower())) for end in ("first", "last")
    )
    return first, last


def _whole_week(found: re.Match[str], today: date | None) -> _Span:
    return (_monday(today, found["week"]), _monday(today, found["week"]) + timedelta(6)) if today else None


def _next_days(found: re.Match[str], today: date | None) -> _Span:
    written = found["count"].lower()
    days = int(written) if written.isdecimal() else _NUMBERS.index(written) + 1
    return (today + timedelta(1), today + timedelta(days)) if today else None


_READERS: list[tuple[re.Pattern[str], Callable[[re.Match[str], date | None], _Span]]] = [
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
            if span and 0 < (length := (span[1] - span[0]).days) < MOST_DAYS:
                days = (span[0] + timedelta(step) for step in range(length + 1))
                additions[found.end()] = (
                    f" ({', '.join(f'{_WEEKDAYS[day.weekday()][:3].title()} {day}' for day in days)})"
                )
    for position in sorted(additions, reverse=True):
        text = text[:position] + additions[position] + text[position:]
    return text


def in_request(case: Case) -> str:
    stated = (read_date(found[1]) for message in case.messages for found in _TODAY.finditer(message.content))
    return expanded(case.request, next((moment.day for moment in stated if moment), None))
