import os
import subprocess
import sys
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afore.base.errors import UsageError
from afore.text.dates import Period, find_period, parse_period

TODAY = date(2026, 5, 13)  # A Wednesday.
HOUR = 3_600_000

RELATIVE = {
    "today": "2026-05-13",
    "Yesterday": "2026-05-12",
    "this week": "2026-05-11 to 2026-05-13",
    "last  week": "2026-05-04 to 2026-05-10",
    "from last month": "2026-04-01 to 2026-04-30",
    "last year": "2025-01-01 to 2025-12-31",
    "in the last 3 days": "2026-05-10 to 2026-05-13",
    "over the past two weeks": "2026-04-29 to 2026-05-13",
    "3 days ago": "2026-05-09 to 2026-05-11",
    "a week ago": "2026-05-02 to 2026-05-10",
    "recently": "2026-04-29 to 2026-05-13",
    "on Tuesday": "2026-05-12",
    "last Wednesday": "2026-05-06",
    "since Monday": "since 2026-05-11",
    "before last week": "until 2026-05-03",
    "after yesterday": "since 2026-05-13",
}
CALENDAR = {
    "on 8 May 2023": "2023-05-08",
    "on the 8th of May, 2023": "2023-05-08",
    "May 8, 2023": "2023-05-08",
    "on Monday, May 8, 2023": "2023-05-08",
    "May 8": "2026-05-08",
    "May 14": "2025-05-14",
    "on 29 Feb": "2024-02-29",
    "in May": "2026-05-01 to 2026-05-31",
    "in June": "2025-06-01 to 2025-06-30",
    "May 2023": "2023-05-01 to 2023-05-31",
    "in 2023": "2023-01-01 to 2023-12-31",
    "in the first week of May 2023": "2023-05-01 to 2023-05-07",
    "the last week of May 2023": "2023-05-25 to 2023-05-31",
    "in the week before 8 May 2023": "2023-05-01 to 2023-05-07",
    "summer 2023": "2023-06-01 to 2023-08-31",
    "between March and May 2023": "2023-03-01 to 2023-05-31",
    "between August 11 and August 15 2023": "2023-08-11 to 2023-08-15",
    "between 3 and 8 May 2023": "2023-05-03 to 2023-05-08",
    "between May 1 and May 20": "2026-05-01 to 2026-05-20",
    "from 2026-01-02 to 2026-02-03": "2026-01-02 to 2026-02-03",
    "since 2026-03": "since 2026-03-01",
}


@pytest.mark.parametrize(("phrase", "days"), (RELATIVE | CALENDAR).items())
def test_a_phrase_is_read_and_taken_out_of_the_query(phrase, days):
    found = find_period(f"what broke {phrase} in billing?", TODAY)
    assert found.period.describe() == days
    assert (found.phrase, found.rest) == (phrase, "what broke in billing?")
    assert found.relative is (phrase in RELATIVE)


@pytest.mark.parametrize(
    "query",
    [
        "why may the second retry fail",
        "the sat solver",
        "port 8080",
        "march through the list",
        "date.today()",
        "ES2020",
        "last week_start",
        'the "last week" label',
        "step 2 may fail",
        "timeout after 2000 ms",
        "least recently used cache",
        "the last day of the month",
        "logs/2026-05-04.txt",
        "31 February 2023",
        "9999 years ago",
        "",
    ],
)
def test_words_that_only_look_like_dates_are_not_dates(query):
    assert find_period(query, TODAY) is None


@pytest.mark.parametrize(
    ("since", "until", "days"),
    [
        ("2026-05-04", "2026-05-10T23:30:00", "2026-05-04 to 2026-05-10"),
        ("2026-02", "2026-02", "2026-02-01 to 2026-02-28"),
        ("2025", "2025", "2025-01-01 to 2025-12-31"),
        ("2w", "7d", "2026-04-29 to 2026-05-06"),
        ("3m", None, "since 2026-02-13"),
        ("3 days ago", None, "since 2026-05-10"),
        (None, "last week", "until 2026-05-10"),
        ("march", "Tuesday", "2026-03-01 to 2026-05-12"),
    ],
)
def test_the_flags_include_both_of_their_ends(since, until, days):
    assert parse_period(since, until, TODAY).describe() == days


def test_no_flags_mean_no_period():
    assert parse_period(None, None, TODAY) is None


@pytest.mark.parametrize(
    "value", ["soon", "", "01/02/2026", "2026-02-30", "2026-13", "0000", "99999999999d", "May foo"]
)
def test_a_bad_flag_is_refused_by_its_value(value):
    with pytest.raises(UsageError, match=f"The start date '{value}'"):
        parse_period(value, None, TODAY)


def test_since_after_until_is_refused():
    with pytest.raises(UsageError, match=r"'today'.* is after the end date 'yesterday'"):
        parse_period("today", "yesterday", TODAY)


def test_a_day_is_the_local_one():
    day = date(2026, 5, 10)
    start, end = Period(day, day).bounds(ZoneInfo("Pacific/Auckland"))
    assert start == datetime(2026, 5, 9, 12, tzinfo=UTC).timestamp() * 1000
    assert end - start == 24 * HOUR


@pytest.mark.skipif(os.name == "nt", reason="Windows does not take its zone from TZ")
def test_the_systems_zone_brings_its_summer_time():
    script = (
        "from datetime import date; from afore.text.dates import parse_period\n"
        "period = parse_period('2026-03-09T02:00Z', '2026-03-08', date.min)\n"
        "start, end = period.bounds(None); print(period.describe(), end - start)"
    )
    environment = os.environ | {"TZ": "EST5EDT,M3.2.0,M11.1.0"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == ["2026-03-08", str(23 * HOUR)]


def test_open_and_extreme_ends_hold_every_real_day():
    assert Period(None, None).bounds(None) == (None, None)
    assert Period(None, TODAY).holds(TODAY)
    assert not Period(TODAY, None).holds(date(2026, 5, 12))
    start, end = Period(date.min, date.max).bounds(None)
    assert start < 0 < 2**42 < end


WORDS = sorted({word for phrase in RELATIVE | CALENDAR for word in phrase.split()} | {"0", "İ"})


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join))
def test_any_jumble_of_date_words_gives_an_ordered_period_or_none(query):
    if found := find_period(query, TODAY):
        assert found.phrase in query
        assert (found.period.first or date.min) <= (found.period.last or date.max)
