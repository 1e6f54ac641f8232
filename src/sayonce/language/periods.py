"""Find the time that a query names, such as "last week" or "in March". English, in the local time zone."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from sayonce.patterns import Pattern

Span = tuple[float, float]
Period = tuple[Span, ...]  # A day or a month without its year stands for that of every recent year.

_READ = 2_000
_YEARS_BACK = 10
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}

MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?"
DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?\b"
YEAR = r"(?P<year>(?:19|20)[0-9]{2})\b"
COUNT = rf"(?P<count>[0-9]{{1,3}}|an?|a few|few|a couple of|{'|'.join(_COUNTS)})"
UNIT = r"(?P<unit>day|week|month|year)s?\b"
_WHEN = r"(?:in|during|of|from|last|this|early|late|mid)[ -]"


def period_in(query: str, now: float) -> Period | None:
    """Return the first period that the query names, if it names one."""
    text = " ".join(query[:_READ].lower().split())
    today = midnight(now)
    for pattern, read in _FORMS:
        if match := pattern.search(text):
            try:
                spans = tuple(
                    (start.timestamp(), end.timestamp()) for start, end in read(match.groupdict(), today)
                )
            except (ValueError, OverflowError, OSError):  # No such date, or none that the system can count.
                continue
            if spans and text[: match.start()].endswith("since "):
                return ((spans[0][0], now),)
            return spans or None
    return None


def without_period(query: str) -> str:
    """Return the query in lower case, without the words that name a time."""
    text = " ".join(query[:_READ].lower().split())
    for pattern, _ in _FORMS:
        text = pattern.sub(" ", text)
    return text


def span_of(words: str, now: float) -> Span | None:
    """Return the days meant by "monday", "last week", "15 march" or "2w". None for other text."""
    words = " ".join(words[:_READ].lower().split())
    today = midnight(now)
    if ago := re.fullmatch(rf"{COUNT} ?(?:{UNIT}|(?P<letter>[dw]))(?: ago)?", words):
        back = number(ago["count"]) * DAYS_IN[ago["unit"] or {"d": "day", "w": "week"}[ago["letter"]]]
    elif named := [day for day, name in enumerate(WEEKDAYS) if words in (name, name[:3], f"this {name}")]:
        back = (today.weekday() - named[0]) % 7
    else:
        words = f"in {words}" if words in _MONTHS else words
        is_whole = any(pattern.compiled.fullmatch(words) for pattern, _ in _FORMS)
        return next(iter(period_in(words, now) or ()), None) if is_whole else None
    return (today - timedelta(back)).timestamp(), (today - timedelta(back - 1)).timestamp()


def midnight(time: float) -> datetime:
    """Return the start of that day."""
    return datetime.fromtimestamp(time).replace(hour=0, minute=0, second=0, microsecond=0)


def month_number(name: str) -> int:
    return int(name) if name.isdigit() else 1 + [full[:3] for full in _MONTHS].index(name[:3])


Parts = dict[str, str | None]
Dates = list[tuple[datetime, datetime]]


def _calendar(parts: Parts, today: datetime) -> Dates:
    name, day, year = parts.get("month"), parts.get("day"), parts.get("year")
    if not name:
        return [(datetime(int(year or 0), 1, 1), datetime(int(year or 0) + 1, 1, 1))]
    month = month_number(name)
    found = []
    for one in [int(year)] if year else range(today.year, today.year - _YEARS_BACK, -1):
        first = datetime(one, month, 1)
        start = first + timedelta(int(day or 1) - 1)
        if start.month == month and start <= today:
            found.append((start, start + timedelta(1) if day else (first + timedelta(32)).replace(day=1)))
    return found[:1] if parts.get("latest") else found


def _ago(parts: Parts, today: datetime) -> Dates:
    days = DAYS_IN[parts["unit"] or ""]
    middle = today - timedelta(days * number(parts["count"]))
    return [(middle - timedelta(days // 2), middle + timedelta(days // 2 + 1))]


def _past(parts: Parts, today: datetime) -> Dates:
    return [(today - timedelta(DAYS_IN[parts["unit"] or ""] * number(parts["count"])), today + timedelta(1))]


def _this_or_last(parts: Parts, today: datetime) -> Dates:
    def start_of(day: datetime) -> datetime:
        if parts["unit"] == "week":
            return day - timedelta(day.weekday())
        return day.replace(day=1, month=1 if parts["unit"] == "year" else day.month)

    start = start_of(today)
    return [
        (start, today + timedelta(1)) if parts["which"] == "this" else (start_of(start - timedelta(1)), start)
    ]


def _named_day(parts: Parts, today: datetime) -> Dates:
    name = parts["name"] or ""
    back = 1 if name in ("yesterday", "last night") else 0
    if name in WEEKDAYS:
        back = (today.weekday() - WEEKDAYS.index(name)) % 7 or 7
    return [(today - timedelta(back), today - timedelta(back - 1))]


def number(count: str | None) -> int:
    if count is None or count in ("a", "an"):
        return 1
    return int(count) if count.isdigit() else _COUNTS.index(count) if count in _COUNTS else 3


_FORMS: list[tuple[Pattern, Callable[[Parts, datetime], Dates]]] = [
    (Pattern(rf"(?<![\w./#-]){pattern}"), read)
    for pattern, read in (
        (r"(?P<year>20[0-9]{2})-(?P<month>[01][0-9])(?:-(?P<day>[0-3][0-9]))?\b", _calendar),
        (rf"{DAY} (?:of )?{MONTH},? ?{YEAR}", _calendar),
        (rf"{MONTH} {DAY},? ?{YEAR}", _calendar),
        (rf"{MONTH},? (?:of )?{YEAR}", _calendar),
        (rf"{DAY} (?:of )?(?!may [a-z]){MONTH}", _calendar),
        (rf"{MONTH} {DAY}", _calendar),
        (rf"(?P<latest>last|this) {MONTH}(?<!this may)", _calendar),
        (rf"(?:{_WHEN}|(?<=since )){MONTH}(?<!this may)", _calendar),
        (rf"{COUNT} {UNIT} ago\b", _ago),
        (rf"(?:the last|past) (?:{COUNT} )?{UNIT}(?! of)", _past),
        (rf"last {COUNT} {UNIT}", _past),
        (r"(?P<which>this|last) (?P<unit>week|month|year)\b(?! of)", _this_or_last),
        (r"(?P<name>today|this morning|yesterday|last night)\b(?!\()", _named_day),
        (rf"(?:last |on |(?<=since ))(?P<name>{'|'.join(WEEKDAYS)})\b", _named_day),
        (rf"(?:{_WHEN}|(?<=since )){YEAR}", _calendar),
    )
]
