"""The places of details: `Span` for callers, and `Mark` while they are being judged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

KINDS = ("name", "number", "email", "phone", "link")
LONGEST_NAME = 16  # that is looked for inside text without spaces
_CORE = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)


class Span(NamedTuple):
    """`text[start:end]` is a detail of one of `KINDS`. It is hidden unless it is `kept`."""

    start: int
    end: int
    kind: str
    kept: bool


@dataclass(slots=True)
class Mark:
    start: int
    end: int
    key: str  # its text, casefolded
    kind: str = "name"
    sure: bool = True  # or else a word that is a name only where the conversation has that name
    joins: bool = False  # is judged together with the names next to it
    addressed: bool = False  # follows a greeting or the like, so it names the other side
    closed: bool = False  # plainly ends here, though its script has no spaces
    kept: bool | None = None  # where a rule settles it

    def adjoins(self, text: str, after: Mark) -> bool:
        return self.joins and after.joins and text[self.end : after.start] == " "


@dataclass(slots=True)
class Sighting:
    """What one text shows by itself."""

    text: str  # with its escapes read
    marks: list[Mark]
    places: Sequence[int] | None  # of each character before that, if there were any escapes
    unspaced: bool  # whether it has a script that does not set words apart


class Names:
    """The casefolded names of a conversation. A `parent`'s count too, and are left unchanged."""

    def __init__(self, parent: Names | None = None) -> None:
        self.parent = parent
        self.words: set[str] = set()
        self.closed: set[str] = set()
        self.lengths: dict[str, set[int]] = {}  # of the unspaced ones, by their first character

    def add(self, sighting: Sighting) -> None:
        for each in sighting.marks:
            if each.sure and each.kind == "name":
                self.words.add(key := each.key)
                if sighting.unspaced and 1 < len(key) <= LONGEST_NAME and key == key.upper():
                    self.lengths.setdefault(key[0], set()).add(len(key))
                    if each.closed:
                        self.closed.add(key)


def mark(text: str, start: int, end: int, kind: str = "name") -> Mark:
    return Mark(start, end, text[start:end].casefold(), kind)


def overlay(upper: list[Mark], lower: list[Mark]) -> list[Mark]:
    """The upper marks, and the lower ones that none of them touches. Each list is in order."""
    if not upper or not lower:
        return upper or lower
    found, n = list(upper), 0
    for each in lower:
        while n < len(upper) and upper[n].end <= each.start:
            n += 1
        if n == len(upper) or each.end <= upper[n].start:
            found.append(each)
    return sorted(found, key=attrgetter("start"))


def cut_around(text: str, marks: list[Mark], holes: list[Mark]) -> list[Mark]:
    """The marks, less what lies in the holes and the punctuation that a cut lays bare."""
    found, first = [], 0
    for each in marks:
        while first < len(holes) and holes[first].end <= each.start:
            first += 1
        at, n, pieces = each.start, first, []
        while n < len(holes) and holes[n].start < each.end:
            pieces.append((at, holes[n].start))
            at, n = holes[n].end, n + 1
        if n == first:
            found.append(each)
        elif each.sure:
            cores = (_CORE.search(text, start, end) for start, end in [*pieces, (at, each.end)])
            found += [mark(text, *core.span(), each.kind) for core in cores if core]
    return found
