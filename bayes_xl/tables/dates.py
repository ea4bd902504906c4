"""Dates and times as people write them."""

import datetime as dt
import re
from collections.abc import Iterable
from contextlib import suppress

Moment = dt.date | dt.datetime | dt.time | dt.timedelta

DAY_FIRST, MONTH_FIRST = "day first", "month first"
# DuckDB runs these too.
UNIX_TIME = r"^1\d{9}(\d{3})*($|\.)"  # in seconds, or a smaller unit
DAY_NUMBER = r"^[345]\d{4}($|[.,]\d+[^.\d]?$)"  # Excel's, from 1982 to 2064
CLOCK_SUFFIX = r"[ T,]+\d\d?:\d\d.*"

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBER = {
    spelling: number
    for number, month in enumerate(_MONTHS.split(), 1)
    for spelling in (month, month[:3])
}
_CLOCK = re.compile(
    r"(?:^|[ T]|, )(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?(?:Z|\+00:00)?$", re.I
)
_YEAR, _DAY, _MONTH = r"(?P<year>\d{4}|\d\d)", r"(?P<day>\d\d?)", r"(?P<month>\d\d?)"
_MONTH_NAME = r"(?P<month>[A-Za-z]{3,9})\.?"
_EITHER = (DAY_FIRST, MONTH_FIRST)
_LAYOUTS = [
    (re.compile(rf"(?P<year>\d{{4}})[-/.]{_MONTH}[-/.]{_DAY}"), _EITHER),
    (re.compile(rf"{_DAY}[ -]{_MONTH_NAME}[ -]{_YEAR}"), _EITHER),
    (re.compile(rf"{_MONTH_NAME} {_DAY},? (?P<year>\d{{4}})"), _EITHER),
    (re.compile(rf"{_DAY}\.{_MONTH}\.(?P<year>\d{{4}})"), _EITHER),  # Points put the day first.
    (re.compile(rf"{_DAY}/{_MONTH}/{_YEAR}"), (DAY_FIRST,)),
    (re.compile(rf"{_MONTH}/{_DAY}/{_YEAR}"), (MONTH_FIRST,)),
    (re.compile(rf"{_DAY}-{_MONTH}-(?P<year>\d{{4}})"), (DAY_FIRST,)),
    (re.compile(rf"{_MONTH}-{_DAY}-(?P<year>\d{{4}})"), (MONTH_FIRST,)),
]
_FIRST_YEAR = 1900  # A spreadsheet holds no earlier date.
_CENTURY_TURN = 30  # As in Excel, 29 is 2029 and 30 is 1930.


def moments(text: str) -> dict[str, Moment]:
    """For each order of day and month that the text can be read in, the moment that it then is."""
    clock = _CLOCK.search(text)
    if clock is None:
        return dict(_dates(text))
    elapsed = _elapsed(*clock.groups(""))
    if clock.start() == 0:
        is_time_of_day = elapsed < dt.timedelta(days=1)
        moment = (dt.datetime.min + elapsed).time() if is_time_of_day else elapsed
        return dict.fromkeys(_EITHER, moment)
    return {
        order: dt.datetime.combine(date, dt.time()) + elapsed
        for order, date in _dates(text[: clock.start()])
        if elapsed < dt.timedelta(days=1)
    }


def orders_in(texts: Iterable[str]) -> set[str]:
    """The orders of day and month that some of the texts prove, as 31/12/2026 does."""
    return {order for found in map(moments, texts) if len(found) == 1 for order in found}


def moment_in(text: str, orders: set[str]) -> Moment | None:
    """The text's moment, unless it has none, or two between which `orders` do not decide."""
    found = moments(text)
    if len(set(found.values())) == 1:
        return next(iter(found.values()))
    return found[next(iter(orders))] if found and len(orders) == 1 else None


def day_part(text: str) -> str:
    """A date or timestamp as a plain date. 20260304 is one, and 2026-03 means its first day."""
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return text[:10]
    if re.match(UNIX_TIME, text):
        return str(dt.date(1970, 1, 1) + dt.timedelta(seconds=int(text[:10])))
    if re.match(DAY_NUMBER, text):
        return str(dt.date(1899, 12, 30) + dt.timedelta(days=int(text[:5])))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", re.sub(CLOCK_SUFFIX, "", text))
    return re.sub(r"^([A-Za-z]+ \d{4})$", r"1 \1", re.sub(r"^(\d{4}-\d\d)$", r"\1-01", text))


def date_ambiguity(text: str) -> str:
    """Why a date with two readings is refused, and what to do."""
    either = " or ".join(f"{date:%d %B %Y}".lstrip("0") for date in moments(text).values())
    return f"{text} may be {either}. Write dates like 2026-12-31."


def _elapsed(hours: str, minutes: str, seconds: str, half_of_day: str) -> dt.timedelta:
    hour = int(hours) % 12 + 12 * (half_of_day.lower() == "pm") if half_of_day else int(hours)
    return dt.timedelta(hours=hour, minutes=int(minutes), seconds=float(seconds or 0))


def _dates(text: str) -> Iterable[tuple[str, dt.date]]:
    for layout, orders in _LAYOUTS:
        if parts := layout.fullmatch(text):
            with suppress(ValueError):  # No such day, or no month's name.
                date = _date(parts["year"], parts["month"], parts["day"])
                yield from ((order, date) for order in orders if date.year >= _FIRST_YEAR)


def _date(year: str, month: str, day: str) -> dt.date:
    century = 0 if len(year) == 4 else 2000 if int(year) < _CENTURY_TURN else 1900
    return dt.date(century + int(year), _MONTH_NUMBER.get(month.lower()) or int(month), int(day))
