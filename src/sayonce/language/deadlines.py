"""Read the end that a rule names for itself, such as "until Friday". English, in the local time zone."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache

from sayonce.language.periods import (
    COUNT,
    DAY,
    DAYS_IN,
    MONTH,
    UNIT,
    WEEKDAYS,
    YEAR,
    Parts,
    month_number,
    number,
)
from sayonce.language.text.sentences import sentence_spans
from sayonce.patterns import Pattern, phrases

_READ = 600
_HINT = Pattern(r"until|till|through|rest of|the next|this (?:week|month)")
_UNTIL = r"(?:(?:until|till) (?:[\w'.-]{1,30} ){0,6}?|through (?:the )?)"
_END_OF = r"(?P<whole>end of (?:the )?|after )?"
# "Never deploy from Friday until Monday" holds every week.
_RECURS = phrases(
    rf"""every, each, weekly, daily, monthly, whenever, when, if, (?:{"|".join(WEEKDAYS)})s, weekends,
    from (?:{"|".join(WEEKDAYS)}), wait until"""
)
_FOR_GOOD = phrases("always, never, ever, from now on, going forward, permanently, for good")
# An event that happens once. "Until the tests pass" is a condition, which comes again.
_ONE_EVENT = Pattern(
    r"\b(?:until|till) (?:[\w'.-]{1,30} ){0,6}?(?:ends|is over|(?:is|are) lifted|ships|launch(?:es)?|lands"
    r"|goes live|is (?:released|out|fixed|back)|freeze|(?:next|the|this) (?:release|sprint|demo|audit)"
    r"|(?:migration|upgrade|rewrite|refactor\w*|rollout) is (?:done|finished|complete\w*))\b"
)


def end_of(rule: str, said_at: float) -> float | None:
    """Return when a rule that was said at this time ends, if it gives a date. A named day is included."""
    if not (named := _named_end(rule)):
        return None
    read, parts = named
    today = datetime.fromtimestamp(said_at).replace(hour=0, minute=0, second=0, microsecond=0)
    try:
        end = read(parts, today).timestamp()
    except (ValueError, OverflowError, OSError):  # No such date.
        return None
    return end if end > said_at else None  # "We used yarn until March 2024" tells of the past.


def has_undated_end(rule: str, said_at: float) -> bool:
    """Return whether it lasts until some event, of which we will not hear."""
    return _ONE_EVENT.within(_first_sentence(rule)) and end_of(rule, said_at) is None


def is_for_good(rule: str) -> bool:
    """Return whether it says "always", "never" or the like, and names no end."""
    return _FOR_GOOD.within(rule[:_READ].lower()) and not _named_end(rule)


@lru_cache(maxsize=4_096)  # Each start asks about every rule.
def _named_end(rule: str) -> tuple[Callable[[Parts, datetime], datetime], Parts] | None:
    text = _first_sentence(rule)
    return next(((read, found.groupdict()) for form, read in _FORMS if (found := form.search(text))), None)


def _first_sentence(rule: str) -> str:
    """Return it in lower case, or "" if it cannot name an end. A later sentence has another subject."""
    text = rule[:_READ].lower()
    if not _HINT.within(text):
        return ""
    first = " ".join(next((text[start:end] for start, end in sentence_spans(rule[:_READ])), "").split())
    return "" if _RECURS.within(first) or _TELLS_OF_PAST.within(first) else first


def _date(parts: Parts, today: datetime) -> datetime:
    month, day = month_number(parts["month"] or ""), parts.get("day")
    year = int(parts.get("year") or today.year + ((month, int(day or 31)) < (today.month, today.day)))
    if day:
        return datetime(year, month, int(day)) + timedelta(1)
    return _after(datetime(year, month, 1), "month") if parts.get("whole") else datetime(year, month, 1)


def _named_day(parts: Parts, today: datetime) -> datetime:
    if (name := parts["name"]) not in WEEKDAYS:
        return today + timedelta(2 if name == "tomorrow" else 1)
    start = _after(today, "week") if parts["next"] else today + timedelta(1)  # Rather too late than too soon.
    return start + timedelta((WEEKDAYS.index(name or "") - start.weekday()) % 7 + 1)


def _calendar_unit(parts: Parts, today: datetime) -> datetime:
    end = _after(today, parts["unit"])
    return _after(end, parts["unit"]) if parts.get("whole") and parts.get("next") else end


def _duration(parts: Parts, today: datetime) -> datetime:
    return today + timedelta(DAYS_IN[parts["unit"] or ""] * number(parts["count"]) + 1)


def _after(day: datetime, unit: str | None) -> datetime:
    """Return the start of the next day, week, month or year."""
    if unit in ("day", "week"):
        return day + timedelta(1 if unit == "day" else 7 - day.weekday())
    if unit == "month":
        return (day.replace(day=1) + timedelta(32)).replace(day=1)
    return datetime(day.year + 1, 1, 1)


_TELLS_OF_PAST = phrases("was, were, had, used, did, didn't, last (?:week|month|year)")
_FORMS: list[tuple[Pattern, Callable[[Parts, datetime], datetime]]] = [
    (Pattern(rf"\b{pattern}"), read)
    for pattern, read in (
        (rf"{_UNTIL}(?P<year>20[0-9]{{2}})-(?P<month>[01][0-9])-(?P<day>[0-3][0-9])\b", _date),
        (rf"{_UNTIL}(?:\w+day, )?{DAY} (?:of )?{MONTH}(?:,? {YEAR})?", _date),
        (rf"{_UNTIL}(?:\w+day, )?{MONTH} {DAY}(?:,? {YEAR})?", _date),
        (rf"(?:until|till) (?:the )?{_END_OF}{MONTH}(?: {YEAR})?", _date),
        (rf"{_UNTIL}(?P<next>next )?(?P<name>{'|'.join(WEEKDAYS)}|tomorrow|tonight)\b(?!')", _named_day),
        (rf"{_UNTIL}{_END_OF}(?P<next>next) (?<!the next ){UNIT}", _calendar_unit),
        (rf"(?:{_UNTIL}end|for the rest) of (?:the |this )?{UNIT}", _calendar_unit),
        (rf"for the next (?:{COUNT} )?{UNIT}", _duration),
        (r"(?:^|for )this (?P<unit>week|month)\b(?!')(?! we (?:decided|moved|switched))", _calendar_unit),
    )
]
