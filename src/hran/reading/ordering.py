"""Puts the rows of one dialogue in order, by a column of turn numbers or of times."""

from __future__ import annotations

import re
import warnings
from datetime import UTC, datetime
from typing import Any

from hran.reading.source import Source

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")
_SHORT_DATE = re.compile(r"(?<![\d:/.-])(\d\d?)[/.-](\d\d?)[/.-]\d\d")
_CLOCK = re.compile(r"\d\d?:[\d:.]+ ?([ap]m)?", re.IGNORECASE)
_CHINESE_DATE = str.maketrans("年月日时分秒：", "-- :: :")
_HALF_A_DAY = 12 * 3600


class Order:
    """Sees every value of its column before it sorts, since one date can explain the others."""

    def __init__(self, source: Source, name: str, is_time: bool | None) -> None:
        self.source, self.name, self.is_time = source, name, is_time
        self._day_first = {False, True}  # the readings of 01/02/2024 that are still possible
        self._patterns: set[str] = set()  # of values that are not numbers, without their digits
        self._seen = False

    def see(self, value: str) -> None:
        self._seen |= bool(value)
        if not value or _NUMBER.fullmatch(value):
            return
        if self.is_time is None:
            self.is_time = bool(re.search(r"\d:\d\d|\d[/.-]\d\d?[/.-]\d|\d年", value))
        if not self.is_time and len(self._patterns) < 2:
            self._patterns.add(re.sub(r"\d+", "0", value))
        elif self.is_time and (date := _SHORT_DATE.search(value)):
            if int(date[1]) > 12:
                self._day_first.discard(False)
            if int(date[2]) > 12:
                self._day_first.discard(True)

    @property
    def usable(self) -> bool:
        """Ids of one pattern, such as 32_000_007, have an order. Random ones do not."""
        return self._seen and len(self._patterns) < 2

    def sort(self, lines: list[int], values: list[str]) -> list[int]:
        """The rows' places, earliest first."""
        ambiguous = self.is_time and any(map(_SHORT_DATE.search, values))
        readings = self._day_first if ambiguous else {False}
        orders = {self._sort(lines, values, day_first) for day_first in readings}
        if len(orders) != 1:
            raise self.source.error(
                lines[0],
                f"the order of this dialogue depends on whether dates such as {values[0]!r} put "
                "the day or the month first; write them as 2024-01-31, or order by turn numbers",
            )
        return list(orders.pop())

    def _sort(self, lines: list[int], values: list[str], day_first: bool) -> tuple[int, ...]:
        keys = [self._key(*row, day_first) for row in zip(lines, values, strict=True)]
        if all(map(_CLOCK.fullmatch, values)) and max(keys)[0] - min(keys)[0] > _HALF_A_DAY:
            keys = [((key[0] + _HALF_A_DAY) % (2 * _HALF_A_DAY),) for key in keys]  # past midnight
        places = range(len(keys))
        if keys[0] > keys[-1] and keys == sorted(keys, reverse=True):  # newest first, ties too
            places = places[::-1]
        return tuple(sorted(places, key=keys.__getitem__))

    def _key(self, line: int, value: str, day_first: bool) -> tuple[Any, ...]:
        try:
            if _NUMBER.fullmatch(value):
                return (int(value) if value.isdecimal() else float(value.replace(",", ".")),)
            if self.is_time:
                return (_timestamp(value, day_first),)
            if numbers := re.findall(r"\d+", value):
                return tuple(map(int, numbers))
        except (ValueError, ArithmeticError):
            pass
        kind = "time" if self.is_time else "turn number"
        raise self.source.error(line, f"{value[:40]!r} in column {self.name!r} is not a {kind}")


def _timestamp(value: str, day_first: bool) -> float:
    try:
        time = datetime.fromisoformat(value)
    except ValueError:
        from dateutil import parser

        value = re.sub(
            r"(上午|下午) ?([\d:]+)", lambda m: m[2] + (" am", " pm")["下" in m[1]], value
        )
        with warnings.catch_warnings(action="ignore"):  # of time zones that it does not know
            time = parser.parse(
                value.translate(_CHINESE_DATE).strip(": "),
                default=datetime(2000, 1, 1),
                dayfirst=day_first,
            )
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
