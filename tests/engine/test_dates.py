from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pg_memory_engine.dates import find_periods, zone

WEDNESDAY = datetime(2024, 3, 13, 15, 30, tzinfo=UTC)


def days(text, said_at=WEDNESDAY, **options):
    """Each period as its first and last day."""
    return [
        f"{period.start:%F} {period.end - timedelta(microseconds=1):%F}"
        for period in find_periods(text, said_at, **options)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I sold it yesterday.", "2024-03-12 2024-03-12"),
        ("the day before yesterday", "2024-03-11 2024-03-11"),
        ("the day after tomorrow", "2024-03-15 2024-03-15"),
        ("We met last night", "2024-03-12 2024-03-12"),
        ("THIS MORNING", "2024-03-13 2024-03-13"),
        ("10 days ago", "2024-03-03 2024-03-03"),
        ("three weeks ago", "2024-02-18 2024-02-24"),
        ("a couple of months ago", "2024-01-01 2024-01-31"),
        ("a few days ago", "2024-03-09 2024-03-11"),
        ("twenty-five years ago", "1999-01-01 1999-12-31"),
        ("two and a half years ago", "2021-09-01 2021-09-30"),
        ("half a year ago", "2023-09-01 2023-09-30"),
        ("last week", "2024-03-04 2024-03-10"),
        ("next week", "2024-03-18 2024-03-24"),
        ("the week before last", "2024-02-26 2024-03-03"),
        ("last weekend", "2024-03-09 2024-03-10"),
        ("this past weekend", "2024-03-09 2024-03-10"),
        ("over the weekend", "2024-03-09 2024-03-10"),
        ("last month", "2024-02-01 2024-02-29"),
        ("last year's trip", "2023-01-01 2023-12-31"),
        ("the past two weeks", "2024-02-28 2024-03-13"),
        ("in the last month", "2024-02-13 2024-03-13"),
        ("for three years now", "2021-03-13 2024-03-13"),
        ("on Monday", "2024-03-11 2024-03-11"),
        ("last Friday", "2024-03-08 2024-03-08"),
        ("last wednesday", "2024-03-06 2024-03-06"),
        ("next Friday", "2024-03-15 2024-03-15"),
        ("Tuesday last week", "2024-03-05 2024-03-05"),
        ("in May 2023", "2023-05-01 2023-05-31"),
        ("in may", "2023-05-01 2023-05-31"),
        ("last March", "2023-03-01 2023-03-31"),
        ("in June last year", "2023-06-01 2023-06-30"),
        ("on 8 May, 2023", "2023-05-08 2023-05-08"),
        ("Monday, May 8th 2023", "2023-05-08 2023-05-08"),
        ("on October 24,2023?", "2023-10-24 2023-10-24"),
        ("the 3rd of feb", "2024-02-03 2024-02-03"),
        ("June 3–4, 1989", "1989-06-03 1989-06-04"),
        ("in April 1861", "1861-04-01 1861-04-30"),
        ("Dec. 5", "2023-12-05 2023-12-05"),
        ("on February 29", "2024-02-29 2024-02-29"),
        ("since 2019", "2019-01-01 2024-03-13"),
        ("since early January", "2024-01-01 2024-03-13"),
        ("back in 1998.", "1998-01-01 1998-12-31"),
        ("Q3 2023", "2023-07-01 2023-09-30"),
        ("last summer", "2023-06-01 2023-08-31"),
        ("last winter", "2023-12-01 2024-02-29"),
        ("the summer of 2021", "2021-06-01 2021-08-31"),
        ("last Christmas", "2023-12-25 2023-12-25"),
        ("on New Year\u2019s Eve", "2023-12-31 2023-12-31"),
        ("mid-June 2022", "2022-06-11 2022-06-20"),
        ("the last week of October 2023", "2023-10-25 2023-10-31"),
        ("the first weekend of August 2023", "2023-08-05 2023-08-06"),
        ("the Friday before 15 July 2023", "2023-07-14 2023-07-14"),
        ("between August 11 and August 15 2021", "2021-08-11 2021-08-15"),
        ("from 2015 to 2018", "2015-01-01 2018-12-31"),
        ("from May to June", "2023-05-01 2023-06-30"),
        ("2023-05-08", "2023-05-08 2023-05-08"),
        ("at 2023-05-08T10:00:00Z", "2023-05-08 2023-05-08"),
        ("25/12/2023", "2023-12-25 2023-12-25"),
        ("08.05.2023", "2023-05-08 2023-05-08"),
    ],
)
def test_phrase_gives_its_period(text, expected):
    assert days(text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "May I come in?",
        "this may be wrong",
        "logging in may fail",
        "step 5 may fail",
        "we march on",
        "they march 5 miles",
        "port 2019",
        "v2.14 and 1.2.2023.4",
        "CVE-2021-12-04",
        "/logs/2023/05/08/app",
        "explain it in 2000 words",
        "it costs $2019",
        "a present from June",
        "I trust in April's judgement",
        "every Monday and on Fridays",
        "Black Friday",
        "my last week at work",
        "the last two weeks of the course",
        "a bean in Spring",
        "don't fall",
        "I read it in two days",
        "2023-06-31",
        "5/8/2023",
        "",
    ],
)
def test_lookalike_is_no_date(text):
    assert days(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on Monday", "2024-03-18 2024-03-18"),
        ("in January", "2025-01-01 2025-01-31"),
        ("on 2 May", "2024-05-02 2024-05-02"),
        ("in two days", "2024-03-15 2024-03-15"),
    ],
)
def test_future_hint_looks_ahead(text, expected):
    assert days(text, future=True) == [expected]


def test_days_are_those_of_the_speakers_zone():
    said_at = datetime(2024, 2, 29, 15, 30, tzinfo=UTC).astimezone(zone("Asia/Tokyo"))
    (period,) = find_periods("I sold the kayak yesterday", said_at)
    assert period.start.isoformat() == "2024-02-29T00:00:00+09:00"


def test_day_when_clocks_change_has_23_hours():
    (period,) = find_periods("yesterday", datetime(2024, 4, 1, 9, tzinfo=zone("Europe/Berlin")))
    assert period.end.timestamp() - period.start.timestamp() == 23 * 3600


def test_zone_decides_seasons_and_the_order_of_numbers():
    assert days("last summer", WEDNESDAY.astimezone(zone("Australia/Sydney"))) == [
        "2023-12-01 2024-02-29"
    ]
    assert days("5/8/2023", WEDNESDAY.astimezone(zone("America/Chicago")))[0][:10] == "2023-05-08"
    assert days("5/8/2023", WEDNESDAY.astimezone(zone("Europe/London")))[0][:10] == "2023-08-05"


@pytest.mark.parametrize(
    ("name", "hours"), [("asia/tokyo", 9), ("-03:00", -3), ("../nowhere", 0), (None, 0)]
)
def test_zone_names(name, hours):
    assert WEDNESDAY.astimezone(zone(name)).utcoffset() == timedelta(hours=hours)


def test_spans_count_characters():
    text = "İ 😀 自行车 since last May, and again yesterday"
    spans = [text[slice(*period.span)] for period in find_periods(text, WEDNESDAY)]
    assert spans == ["since last May", "yesterday"]


WORDS = (
    "since last next this the past from to between and before after of early first week weekend "
    "years ago now for 0 29 999 2020 1900 February may Monday winter yesterday christmas , \ud800"
)


@settings(deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join),
    st.datetimes(timezones=st.just(UTC)),
    st.booleans(),
)
def test_periods_are_ordered_whatever_the_text_and_time(text, said_at, future):
    for period in find_periods(text, said_at, future):
        assert period.start <= period.end
        assert 0 <= period.span[0] < period.span[1] <= len(text)
