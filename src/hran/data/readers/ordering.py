"""Puts the rows of one dialogue in order, by a column of turn numbers or of times."""

import re
from contextlib import suppress
from typing import Any

from hran.data.readers import times
from hran.data.readers.source import Source
from hran.data.readers.timeline import STRETCH, Verdict, arrange, is_rising, sort_places, span
from hran.data.readers.times import Moment

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")
# An hour that no 12-hour clock shows, am or pm, or a stamp that only a program writes.
_HALF_OF_DAY = re.compile(
    r"(?<![\d:+-])(00?|1[3-9]|2\d)[:：时]|\d\s?[ap]\.?m\b|[上下]午|\dT\d|\dZ|:\d\d ?[+-]\d",
    re.IGNORECASE,
)


class Order:
    """Sees every value of its column before it sorts, since one date can explain the others."""

    def __init__(self, source: Source, name: str, is_time: bool | None) -> None:
        self.source, self.name, self.is_time = source, name, is_time
        self._forms = list(times.FORMS)  # the readings of 01/02/03 that are still possible
        self._has_short_dates = False
        self._twelve_hours = True
        self._has_moved_rows = False
        self._doubt: ValueError | None = None  # of a dialogue that only its rows' order settled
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
        elif self.is_time:
            self._twelve_hours = self._twelve_hours and not _HALF_OF_DAY.search(value)
            if short := times.short_date(value):
                self._has_short_dates = True
                if possible := [form for form in times.FORMS if times.iso_date(short, form)]:
                    self._forms = [form for form in self._forms if form in possible]

    @property
    def usable(self) -> bool:
        """Ids of one pattern, such as 32_000_007, have an order. Random ones do not."""
        return self._seen and len(self._patterns) < 2

    def sort(self, lines: list[int], values: list[str]) -> list[int]:
        """The rows' places, earliest first."""
        if self.is_time and not all(map(_NUMBER.fullmatch, values)):
            verdict = self._by_time(lines, values)
        else:
            verdict = Verdict(sort_places(list(map(self._number, lines, values, strict=True))))
        if verdict.doubt:
            self._doubt = self.source.error(
                lines[0],
                f"the order of this dialogue, with times such as {values[0][:40]!r}, depends on "
                f"{verdict.doubt}; write them as 2024-01-31T13:00Z, or order by turn numbers",
            )
        self._has_moved_rows |= not verdict.keeps_rows
        if self._doubt and self._has_moved_rows:  # so the order of this file's rows proves nothing
            raise self._doubt
        return verdict.places or []

    def seconds(self, lines: list[int], values: list[str]) -> list[float]:
        """Of times, by the reading of the dates under which they lie closest together."""
        forms = (self._has_short_dates and self._forms) or times.FORMS[:1]
        readings = (
            [self._moment(*row, form) for row in zip(lines, values, strict=True)] for form in forms
        )
        return min(
            ([times.in_seconds(m.clock - m.offset) for m in each] for each in readings), key=span
        )

    def _by_time(self, lines: list[int], values: list[str]) -> Verdict:
        dates = set(map(times.short_date, values)) if self._has_short_dates else {None}
        forms = times.FORMS if dates == {None} else self._forms
        readings = {
            form: [self._moment(*row, form) for row in zip(lines, values, strict=True)]
            for form in (forms if len(dates) > 1 else forms[:1])
        }
        verdicts = [arrange(moments, self._twelve_hours) for moments in _plausible(readings)]
        if verdicts and all(verdict.places == verdicts[0].places for verdict in verdicts):
            return min(verdicts, key=lambda verdict: verdict.doubt)
        kept = [verdict.places for verdict in verdicts if verdict.keeps_rows]
        newest_first = any(v.places and is_rising(v.places[::-1]) for v in verdicts)
        doubt = "whether dates put the year, the day or the month first"
        return Verdict(kept[0] if kept and not newest_first else None, doubt)

    def _moment(self, line: int, value: str, form: str) -> Moment:
        try:
            if _NUMBER.fullmatch(value):  # among dates, it is in seconds since 1970
                return Moment(float(value.replace(",", ".")), unsure_zone=None)
            return times.read_time(value, form)
        except ValueError, ArithmeticError:
            raise self._unreadable(line, value) from None

    def _number(self, line: int, value: str) -> tuple[Any, ...]:
        with suppress(ValueError):
            if _NUMBER.fullmatch(value):
                return (int(value) if value.isdecimal() else float(value.replace(",", ".")),)
            if numbers := re.findall(r"\d+", value):
                return tuple(map(int, numbers))
        raise self._unreadable(line, value)

    def _unreadable(self, line: int, value: str) -> ValueError:
        kind = "time" if self.is_time else "turn number"
        return self.source.error(line, f"{value[:40]!r} in column {self.name!r} is not a {kind}")


def _plausible(readings: dict[str, list[Moment]]) -> list[list[Moment]]:
    """With the year taken from the wrong end of its dates, a dialogue lasts for years."""
    if len(readings) < 2:
        return list(readings.values())
    spans = {form: span([m.clock for m in moments]) for form, moments in readings.items()}
    ends = {form.index("y") for form in spans if spans[form] <= STRETCH * min(spans.values())}
    return [moments for form, moments in readings.items() if form.index("y") in ends]
