"""Hides a conversation's details: the one place where a model's text loses them.

In hidden text each word of a detail is one private-use character, its mark, and the same one
throughout the conversation. Mark n becomes the id V + n, a stand-in, which the kernels read as the
blank of its kind and which only the pointer can produce.
"""

import re
from collections.abc import Iterable, Sequence

from hran.common import checks
from hran.text.details import Details, Sighting, Span

KINDS = ("email", "phone", "number", "name", "link")  # mark n is of kind n % 5
BLANKS = tuple(f"<{kind}>" for kind in KINDS)
BLANK = re.compile(f"({'|'.join(BLANKS)})")
FIRST_MARK = 0xF0000
MARKS_OF_A_KIND = (0x110000 - FIRST_MARK) // len(KINDS)  # past that, they come round again
MARK = re.compile("([\U000f0000-\U0010ffff])")


def blank_for(mark: str) -> str:
    return BLANKS[(ord(mark) - FIRST_MARK) % len(KINDS)]


def with_blanks(hidden: str, padding: str = "") -> str:
    return MARK.sub(lambda mark: padding + blank_for(mark[0]) + padding, hidden)


class Cast:
    """The hidden `turns` of a conversation. `spellings` has the newest text of each of their marks.

    A kept detail is hidden too if it first comes in one of the turns at `practise_on`.
    Without `details`, nothing is hidden.
    """

    def __init__(
        self,
        details: Details | None,
        turns: Sequence[str],
        speakers: Sequence[str | None] = (),
        practise_on: Iterable[int] = (),
        seen: dict[str, Sighting] | None = None,
    ) -> None:
        self.details, self.turns = details, list(turns)
        self.spellings: dict[int, str] = {}
        self.found: list[list[Span]] = []  # in each turn
        if details is None:
            return
        self._numbers: dict[str, int] = {}
        self._counts = [0] * len(KINDS)
        self._scene = details.read([turn * _is_readable(turn) for turn in turns], speakers, seen)
        self.found = self._scene.spans
        hidden = self._for_practice(places) if (places := set(practise_on)) else self.found
        self.turns = [
            self._marked(turn, spans, self._numbers, self._counts, self.spellings)
            for turn, spans in zip(turns, hidden, strict=True)
        ]

    def _for_practice(self, places: set[int]) -> list[list[Span]]:
        kept: dict[str, bool] = {}
        return [
            [
                span._replace(kept=kept.setdefault(key, place not in places)) if span.kept else span
                for span in spans
                for key in [turn[span.start : span.end].casefold()]
            ]
            for place, (turn, spans) in enumerate(zip(self.turns, self.found, strict=True))
        ]

    def find(self, text: str) -> list[Span]:
        return self._scene.find(text) if self.details and _is_readable(text) else []

    def hide(self, text: str, spans: list[Span] | None = None) -> str:
        """One more text. A detail that the turns lack gets a mark that they lack."""
        if self.details is None:
            return text
        spans = self.find(text) if spans is None else spans
        return self._marked(text, spans, self._numbers.copy(), self._counts.copy(), {})

    @staticmethod
    def _marked(
        text: str,
        spans: list[Span],
        numbers: dict[str, int],
        counts: list[int],
        spellings: dict[int, str],
    ) -> str:
        plain = text if text.isascii() else MARK.sub("\ufffd", text)  # a typed one is no mark
        pieces: list[str] = []
        done = 0
        for start, end, kind, kept in spans:
            if not kept:
                if (number := numbers.get(key := text[start:end].casefold())) is None:
                    place = KINDS.index(kind)
                    number = numbers[key] = counts[place] % MARKS_OF_A_KIND * len(KINDS) + place
                    counts[place] += 1
                spellings[number] = text[start:end]
                pieces += plain[done:start], chr(FIRST_MARK + number)
                done = end
        return "".join([*pieces, plain[done:]])


def _is_readable(text: str) -> bool:
    """A longer one is refused, or left out, when it is split."""
    return len(checks.text("an utterance", text)) <= checks.MOST_CHARACTERS
