"""The details of one conversation, each judged kept or hidden."""

from collections.abc import Container, Sequence

from hran.common import checks
from hran.text.details.finder import Finder
from hran.text.details.marks import Mark, Names, Sighting, Span

Run = tuple[str, list[Mark]]  # one detail, or names with single spaces between, after their key


def runs_of(text: str, marks: list[Mark]) -> list[Run]:
    groups: list[list[Mark]] = []
    last = None
    for each in marks:
        if last is not None and last.adjoins(text, each):
            groups[-1].append(each)
        else:
            groups.append([each])
        last = each
    return [(g[0].key if len(g) == 1 else " ".join([m.key for m in g]), g) for g in groups]


def read_runs(finder: Finder, sightings: list[Sighting], names: Names) -> list[list[Run]]:
    """The details of each text, after adding all their names to `names`."""
    for sighting in sightings:
        names.add(sighting)
    return [
        runs_of(each.text, finder.resolve(each, names)) if each.marks or each.unspaced else []
        for each in sightings
    ]


class Scene:
    """A conversation as `Details.read` saw it. `spans` has those of each turn, in order."""

    def __init__(
        self,
        finder: Finder,
        kept: Container[str],
        turns: Sequence[str],
        speakers: Sequence[str | None],
        seen: dict[str, Sighting],
    ) -> None:
        self._finder, self._kept, self._names = finder, kept, Names()
        seen.update((turn, finder.sight(turn)) for turn in turns if turn not in seen)
        sightings = [*map(seen.__getitem__, turns), *finder.sight_speakers(speakers)]
        spans, self._hidden = self._judge(sightings, self._names, set())
        self.spans = spans[: len(turns)]

    def find(self, text: str) -> list[Span]:
        """The spans of one more text, knowing the names of the turns. It changes nothing."""
        sighting = self._finder.sight(checks.text("text", text))
        return self._judge([sighting], Names(self._names), self._hidden)[0][0]

    def _judge(
        self, sightings: list[Sighting], names: Names, hidden_before: set[str]
    ) -> tuple[list[list[Span]], set[str]]:
        """Also gives the hidden words: after "Anna Berg", even a kept "Anna" is hers."""
        texts, kept = read_runs(self._finder, sightings, names), self._kept
        hidden = {
            each.key
            for runs in texts
            for key, marks in runs
            for each in marks
            if each.kept is False or (each.kept is None and key not in kept)
        }
        found = []
        for sighting, runs in zip(sightings, texts, strict=True):
            spans = []
            for key, marks in runs:
                is_kept = key in kept and key not in hidden and key not in hidden_before
                for each in marks:
                    verdict = is_kept if each.kept is None else each.kept
                    spans.append(Span(each.start, each.end, each.kind, verdict))
            if (places := sighting.places) is not None:
                spans = [Span(places[s.start], places[s.end], s.kind, s.kept) for s in spans]
            found.append(spans)
        return found, hidden
