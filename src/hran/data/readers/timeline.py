"""The order of one dialogue's times. Where they leave something unsaid, the rows' order counts."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from hran.data.readers.times import DAY, EPOCH, HOUR, Moment

STRETCH = 3  # a reading is not plausible if it makes a dialogue this many times as long as another
BRIEF = 1 / 12  # of a day or a year: so short a dialogue across its end has no other reading


class Verdict(NamedTuple):
    """With a `doubt`, the rows either stay as they are for that reason alone, or have no order."""

    places: list[int] | None
    doubt: str = ""

    @property
    def keeps_rows(self) -> bool:
        return self.places is not None and is_rising(self.places)


def is_rising(keys: Sequence[Any]) -> bool:
    return list(keys) == sorted(keys)


def sort_places(keys: list[Any]) -> list[int]:
    places = range(len(keys))
    if keys[0] > keys[-1] and is_rising(keys[::-1]):  # newest first, ties too
        places = places[::-1]
    return sorted(places, key=keys.__getitem__)


def span(seconds: Sequence[float]) -> float:
    return max(seconds) - min(seconds)


def _as_they_stand(moments: list[Moment], fits: bool, doubt: str) -> Verdict:
    return Verdict(list(range(len(moments))) if fits else None, doubt)


def arrange(moments: list[Moment], twelve_hours: bool) -> Verdict:
    """With `twelve_hours`, nothing tells the morning from the afternoon."""
    periods = {moment.period for moment in moments}
    if len(periods) > 1:
        kinds = ([moment for moment in moments if moment.period == period] for period in periods)
        fits = all(arrange(kind, twelve_hours).keeps_rows for kind in kinds)
        return _as_they_stand(moments, fits, "the date or the year that only some times have")
    seconds, period = [moment.clock - moment.offset for moment in moments], periods.pop()
    if len({moment.unsure_zone for moment in moments}) > 1:
        fits = is_rising(seconds) or is_rising(_with_zones_fitted(moments))
        return _as_they_stand(moments, fits, "a time zone that is missing or not known for sure")
    if period and not (twelve_hours and period == DAY):
        missing = "date" if period <= 7 * DAY else "year"
        return _round_the_clock(seconds, [0] * len(seconds), period, f"the missing {missing}")
    if not twelve_hours and is_rising(seconds):
        return _as_they_stand(moments, True, "")
    if moments[0].unsure_zone is not None and _clocks_went_back(seconds):
        return _as_they_stand(moments, True, "whether the clocks went back that night")
    if twelve_hours:
        days = [second // DAY for second in seconds]
        verdict = _round_the_clock(seconds, days, DAY // 2, doubt := "the missing am or pm")
        if is_rising(seconds) and not verdict.keeps_rows:
            return _as_they_stand(moments, True, doubt)
        return verdict
    return Verdict(sort_places(seconds))


def _with_zones_fitted(moments: list[Moment]) -> list[float]:
    """Each unsure zone gets the offset that puts its first time nearest to the time before."""
    sure = next((moment for moment in moments if moment.unsure_zone is None), moments[0])
    previous = sure.clock - sure.offset
    offsets: dict[str, float] = {}
    seconds = []
    for clock, offset, zone, _ in moments:
        if zone is not None:
            nearest = round((clock - previous) / (HOUR / 2)) * HOUR / 2
            offset = offsets.setdefault(zone, min(max(nearest, -12 * HOUR), 14 * HOUR))
        seconds.append(previous := clock - offset)
    return seconds


def _clocks_went_back(seconds: list[float]) -> bool:
    """Whether the one step back is in an hour that Europe, North America or Oceania repeats."""
    steps = [(before, after) for before, after in pairwise(seconds) if after < before]
    if len(steps) != 1 or steps[0][0] // HOUR != steps[0][1] // HOUR:
        return False
    time = EPOCH + timedelta(seconds=steps[0][0])
    in_week = time.day >= 25 if time.month == 10 else time.month in (4, 11) and time.day <= 7
    return in_week and time.isoweekday() == 7 and 1 <= time.hour <= 3


def _round_the_clock(
    seconds: list[float], groups: Sequence[float], period: int, doubt: str
) -> Verdict:
    """Within each group, a time may be a `period` later than it looks."""
    members: dict[float, list[float]] = {}
    for group, second in zip(groups, seconds, strict=True):
        members.setdefault(group, []).append(second)
    starts = {group: _after_longest_gap(times, period) for group, times in members.items()}
    shortest = [s + period * (s < starts[g]) for g, s in zip(groups, seconds, strict=True)]
    if is_rising(shortest):
        return Verdict(sort_places(shortest))
    onward, laps = seconds[:1], 0
    for n in range(1, len(seconds)):
        laps = laps + (seconds[n] < seconds[n - 1]) if groups[n] == groups[n - 1] else 0
        onward.append(seconds[n] + laps * period)
    if is_rising(onward) and span(onward) < STRETCH * span(shortest):
        return Verdict(sort_places(onward), doubt)
    if shortest == seconds:
        return Verdict(sort_places(seconds))
    is_brief = all(
        (second - starts[group]) % period <= BRIEF * period
        for group, second in zip(groups, seconds, strict=True)
        if starts[group] > min(members[group])
    )
    return Verdict(sort_places(shortest)) if is_brief else Verdict(None, doubt)


def _after_longest_gap(seconds: list[float], period: int) -> float:
    circle = pairwise([max(seconds) - period, *sorted(seconds)])
    return max(circle, key=lambda gap: gap[1] - gap[0])[1]
