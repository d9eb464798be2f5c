"""Reads a date or a time, and keeps track of what it leaves unsaid."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

HOUR = 3600
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1)
FORMS = ("dmy", "mdy", "ymd")  # of a date such as 01/02/03
# Hours east of Greenwich. Names with several meanings have their likeliest here.
ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2}
ZONES |= {"EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AWST": 8}
ZONES |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10, "AKST": -9, "AKDT": -8}
ZONES |= {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "CDT": -5}
ZONES |= {"CST": -6, "BST": 1}
_SEVERAL_MEANINGS = {"CST", "BST"}

_NO_YEAR = datetime(1904, 1, 1)  # a leap year, and before any chat
_SHORT_DATE = re.compile(
    r"(?<![\d:/.-])(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)(?!\d)|^(\d\d?)[/.-](\d\d?)\.?(?=[ ,]|$)"
)
_WITHOUT_DATE = re.compile(
    r"((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+)?\d\d?(:[\d:.]+|(?= ?[ap]m))[ a-z.]*([+-][\d:]+)?",
    re.IGNORECASE,
)
_CHINESE_DATE = str.maketrans("年月日时分秒：", "-- :: :")


class Moment(NamedTuple):
    clock: float  # seconds, as the wall clock shows them
    offset: float = 0  # of its zone, if known
    unsure_zone: str | None = ""  # its name, or "" if none is given; None if the offset is sure
    period: int = 0  # after which it comes round again, for want of a date or a year


def in_seconds(stamp: float) -> float:
    """A count since 1970 that would pass the year 5000 is of milliseconds."""
    return stamp / 1000 if stamp > 1e11 else stamp


def short_date(value: str) -> str | None:
    """The part such as 01/02/03 or 01/02, which has more than one reading."""
    found = None if value[:4].isdecimal() else _SHORT_DATE.search(value)
    return found[0] if found else None


@lru_cache(maxsize=4096)
def iso_date(short: str, form: str) -> str | None:
    """None if the date cannot be of that form."""
    numbers = re.findall(r"\d+", short)
    parts = dict(zip(form if len(numbers) == 3 else form.replace("y", ""), numbers, strict=True))
    year = int(parts.get("y", _NO_YEAR.year))
    if year < 100:
        year += 1900 if year >= 69 else 2000  # as strptime does
    with suppress(ValueError):
        return date(year, int(parts["m"]), int(parts["d"])).isoformat()
    return None


def _zone(name: str | None, offset: int | None) -> timezone | None:
    """A zone keeps its name only if its offset is a guess."""
    if offset is not None:
        return timezone(timedelta(seconds=offset), "")
    if name is None:
        return None
    is_sure = name in ZONES and name not in _SEVERAL_MEANINGS
    return timezone(timedelta(hours=ZONES.get(name, 0)), "" if is_sure else name)


def read_time(value: str, form: str) -> Moment:
    period, zone = 0, None
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        year_first = "年" in value
        value = _SHORT_DATE.sub(lambda found: iso_date(found[0], form) or found[0], value)
        value = re.sub(
            r"(上午|下午) ?([\d:]+)", lambda m: m[2] + (" am", " pm")["下" in m[1]], value
        )
        value = re.sub(r"(UTC|GMT) ?(?=[+-]\d)", "", value)  # dateutil takes GMT+2 for -02:00
        value = value.translate(_CHINESE_DATE).strip(": ")
        time = parser.parse(value, default=_NO_YEAR, yearfirst=year_first, tzinfos=_zone)
        zone = time.tzname() or None
        if dateless := _WITHOUT_DATE.fullmatch(value):
            period = 7 * DAY if dateless[1] else DAY
        elif time.year == _NO_YEAR.year:
            period = 366 * DAY
    if (offset := time.utcoffset()) is None:
        return Moment((time - EPOCH).total_seconds(), 0, "", period)
    clock = (time.replace(tzinfo=None) - EPOCH).total_seconds()
    return Moment(clock, offset.total_seconds(), zone, period)
