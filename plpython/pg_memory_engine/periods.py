"""Calendar arithmetic: the day, week, month, season or year around a moment."""

from collections.abc import Callable
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

Interval = tuple[datetime, datetime]

WEEKDAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
MONTH_NAMES = (
    "january february march april may june july august september october november december"
)

DAY = timedelta(days=1)
UNITS = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "night": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "weekend": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
    "decade": relativedelta(years=10),
}


def midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)


def containing(moment: datetime, unit: str) -> Interval:
    """The calendar unit that holds a moment. Weeks start on Monday and own the weekend after it."""
    start = midnight(moment)
    if unit in ("minute", "hour"):
        start = moment
    elif unit == "weekend":
        saturday = start + DAY * (5 - start.weekday())
        return saturday, saturday + 2 * DAY
    elif unit in ("week", "fortnight"):
        start -= DAY * start.weekday()
    elif unit == "month":
        start = start.replace(day=1)
    elif unit == "quarter":
        start = start.replace(month=start.month - (start.month - 1) % 3, day=1)
    elif unit in ("year", "decade"):
        start = start.replace(month=1, day=1)
    return start, start + UNITS[unit]


def away(moment: datetime, count: int, unit: str) -> Interval:
    """What "`count` units from then" can mean: three weeks ago is a week wide, not one day."""
    target = moment + UNITS[unit] * count
    if unit in ("week", "fortnight"):
        return midnight(target) - 3 * DAY, midnight(target) + 4 * DAY
    return containing(target, "year" if unit == "decade" else unit)


def recurrence(nth: Callable[[int], Interval], now: datetime, which: str) -> Interval:
    """Choose from a series, where `nth(0)` is the member in the current week or year.

    `which` is "last" (the latest that is over), "next" (the first that has not begun), "past" (the
    latest that has begun), "coming" (the first that is not over) or "this".
    """
    if which == "last":
        return next(span for n in (0, -1, -2) if (span := nth(n))[1] <= now)
    if which == "past":
        return next(span for n in (0, -1) if (span := nth(n))[0] <= now)
    if which == "next":
        return next(span for n in (0, 1) if (span := nth(n))[0] > now)
    if which == "coming":
        return next(span for n in (-1, 0, 1) if (span := nth(n))[1] > now)
    return nth(-1) if nth(-1)[1] > now else nth(0)


def third(whole: Interval, index: int) -> Interval:
    """The early (0), middle (1) or late (2) part, in whole days."""
    start, end = whole
    days = (end - start).days
    if days < 3:
        return whole
    return start + DAY * (days * index // 3), start + DAY * (days * (index + 1) // 3)
