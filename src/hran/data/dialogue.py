"""One dialogue: its turns, and who spoke them."""

import copy
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import overload

from hran.common import checks

_SEPARATOR = b"\xff"  # never part of UTF-8


@lru_cache(maxsize=4096)
def _shared(speakers: tuple[str | None, ...]) -> tuple[str | None, ...]:
    return tuple(speaker and sys.intern(speaker) for speaker in speakers)


class Dialogue(Sequence[str]):
    """A sequence of turns. `speakers` has a name, or None, for each.

    If `answerers` is a set of names, only their turns are trained and evaluated on.
    The turns whose places are in `context_only` never are.
    `person` is the customer's id, where the file tells.
    The turns are held as one piece of UTF-8, so that a million dialogues fit in memory.
    """

    __slots__ = ("_text", "answerers", "context_only", "person", "speakers")

    def __init__(
        self,
        turns: Iterable[str],
        speakers: Iterable[str | None] | None = None,
        answerers: frozenset[str] | None = None,
        context_only: Iterable[int] = (),
        person: str | None = None,
    ) -> None:
        encoded = [turn.encode() for turn in checks.texts("a dialogue", turns)]
        self._text = _SEPARATOR.join(encoded)
        self.speakers = _shared((None,) * len(encoded) if speakers is None else tuple(speakers))
        self.answerers = answerers
        self.context_only = tuple(context_only)
        self.person = None if person is None else checks.text("person", person)
        if len(self.speakers) != len(encoded):
            raise ValueError(f"{len(encoded)} turns were given, but {len(self.speakers)} speakers")
        if not all(0 <= place < len(encoded) for place in self.context_only):
            raise ValueError(f"context_only must hold places of turns, not {self.context_only}")

    def answered_by(self, answerers: frozenset[str] | None) -> Dialogue:
        """The same dialogue, with these speakers as its answering side."""
        if answerers == self.answerers:
            return self
        twin = copy.copy(self)  # which shares the text
        twin.answerers = answerers
        return twin

    def select(self, places: Sequence[int]) -> Dialogue:
        """The dialogue of those turns alone."""
        turns, unlearnt = list(self), set(self.context_only)
        return Dialogue(
            [turns[n] for n in places],
            [self.speakers[n] for n in places],
            self.answerers,
            [new for new, old in enumerate(places) if old in unlearnt],
            self.person,
        )

    def learnt(self) -> list[bool]:
        """Whether each turn is one to learn or to score, given a context."""
        flags = [self.answerers is None or name in self.answerers for name in self.speakers]
        for place in self.context_only:
            flags[place] = False
        return flags

    def __len__(self) -> int:
        return len(self.speakers)

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self._text.split(_SEPARATOR) if self.speakers else ())

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Dialogue: ...
    def __getitem__(self, index: int | slice) -> str | Dialogue:
        if isinstance(index, slice):
            return self.select(range(len(self))[index])
        return list(self)[index]

    def __eq__(self, other: object) -> bool:
        """Dialogues are equal if their turns are, and equal to a list or tuple of the turns."""
        return isinstance(other, Dialogue | list | tuple) and list(self) == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"Dialogue({list(self)}, speakers={self.speakers})"


def mark_responses(dialogue: Sequence[str]) -> tuple[list[str], list[bool]]:
    """A dialogue's turns, and whether each is one to learn or to score."""
    turns = checks.texts("a dialogue", dialogue)
    return turns, dialogue.learnt() if isinstance(dialogue, Dialogue) else [True] * len(turns)
