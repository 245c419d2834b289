"""Ranges of local days, read from the date flags or found in a question."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

from afore.base.errors import UsageError
from afore.base.values import frozen

# Every phrase of the grammar holds one of these, and most questions hold none.
_DATE_WORDS = frozenset(
    "today yesterday recently week month year weekend ago days day weeks months years "  # noqa: SIM905
    "monday tuesday wednesday thursday friday saturday sunday night morning afternoon evening "
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec".split()
)
_FORMS = "Write a day (2026-05-04), a month (2026-05), an age (7d, 2w, 3m) or 'last week'."
# Local time cannot be computed at the calendar's ends, nor near 1970 on Windows.
_EARLIEST, _LATEST = date(1970, 1, 3), date(2999, 12, 31)


@frozen
class Period:
    """The local days from `first` to `last`, both included. None leaves that end open."""

    first: date | None
    last: date | None

    def bounds(self, zone: tzinfo | None) -> tuple[int | None, int | None]:
        """The half-open range in epoch milliseconds. No zone means the system's."""
        start = _midnight(self.first, zone) if self.first else None
        end = _midnight(min(self.last, _LATEST) + timedelta(days=1), zone) if self.last else None
        return start, end

    def holds(self, day: date) -> bool:
        return (self.first or day) <= day <= (self.last or day)

    def describe(self) -> str:
        if self.first and self.last:
            return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"
        if self.first:
            return f"since {self.first}"
        return f"until {self.last}" if self.last else "all dates"


@frozen
class DatePhrase:
    """The words of a query that name a period."""

    period: Period
    phrase: str
    rest: str
    """The query without the phrase and its preposition."""
    relative: bool
    """Whether the period is counted from today rather than named on the calendar."""


def parse_period(since: str | None, until: str | None, today: date) -> Period | None:
    """The period from the first day that `since` names to the last day that `until` names."""
    if since is None and until is None:
        return None
    first = None if since is None else _read_bound("start", since, today)
    last = None if until is None else _read_bound("end", until, today)
    if first and last and first > last:
        raise UsageError(
            f"The start date {since!r} ({first}) is after the end date {until!r} ({last})."
        )
    return Period(first, last)


def find_period(query: str, today: date) -> DatePhrase | None:
    """The first date phrase of a query, outside quotes."""
    words = re.findall(r"[a-z]+|\d+", query.lower())
    if not any(word in _DATE_WORDS or (len(word) == 4 and word.isdigit()) for word in words):
        return None
    from afore.text.date_grammar import find_phrase  # noqa: PLC0415 (slow to compile)

    found = find_phrase(query, today)
    if found is None:
        return None
    start, end, days = found
    before, after = query[:start].rstrip(" ,"), query[end:].lstrip(" ,")
    joint = "" if after[:1] in {"?", "!", ".", ";", ":"} else " "
    rest = (before + joint + after).strip()
    return DatePhrase(Period(days.first, days.last), query[start:end], rest, days.relative)


def _read_bound(bound: str, value: str, today: date) -> date:
    text, named = " ".join(value.split()), f"The {bound} date {value!r}"
    try:
        period = _read_value(text, today)
    except (ValueError, OverflowError):
        raise UsageError(f"{named} is not on the calendar.", hint=_FORMS) from None
    if period is None and re.fullmatch(r"\d\d?([/.-])\d\d?\1\d{2,4}", text):
        raise UsageError(f"{named} is ambiguous about day and month.", hint=_FORMS)
    if period is None:
        raise UsageError(f"{named} is not a date that afore can read.", hint=_FORMS)
    day = period.first if bound == "start" else period.last
    if day is None:
        raise UsageError(f"{named} is open at that end.", hint=_FORMS)
    return day


def _read_value(text: str, today: date) -> Period | None:
    if re.match(r"\d{4}-\d\d-\d\d(?:$|[Tt ]\d)", text):
        moment = datetime.fromisoformat(text.upper())
        day = (moment.astimezone() if moment.tzinfo else moment).date()
        return Period(day, day)
    from afore.text.date_grammar import read_value  # noqa: PLC0415 (slow to compile)

    days = read_value(text, today)
    return Period(days.first, days.last) if days else None


def _midnight(day: date, zone: tzinfo | None) -> int:
    if day < _EARLIEST:
        return (day - date(1970, 1, 1)).days * 86_400_000
    return int(datetime.combine(min(day, _LATEST), time(), zone).timestamp()) * 1000
