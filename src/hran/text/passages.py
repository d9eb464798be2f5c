"""A context as ids, and the texts that follow it: a response, or the start of one."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from hran.common import checks
from hran.text.details import Sighting, Span
from hran.text.stand_ins import Cast
from hran.text.tokenizer import Tokenizer, encode_utterance, is_readable

NUMBER = re.compile(r"\d+(?:[-:.,/]\d+)*")
_JOINED = re.compile(r"(?<=[a-z])[a-z]|(?<=\d)[:.,]?\d|(?<=\d[:.,])\d")  # at a place in a word


def joined_names(text: str, spans: Sequence[Span]) -> list[Span]:
    """Names with single spaces between them become one."""
    found: list[Span] = []
    for span in spans:
        if (
            found
            and span.kind == found[-1].kind == "name"
            and text[found[-1].end : span.start] == " "
        ):
            span = span._replace(start=found.pop().start)
        found.append(span)
    return found


def with_blanks_at(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, kind, _ in sorted(spans):
        pieces += text[done:start], f"<{kind}>"
        done = end
    return re.sub("<name>( <name>)+", "<name>", "".join([*pieces, text[done:]]))


def can_read(tokenizer: Tokenizer, turn: str) -> bool:
    """Whether a turn has text, and is within the limit on length once its details are hidden."""
    if len(turn) < checks.MOST_TOKENS // 8:  # too short to pass it, however it is split
        return bool(turn.strip())
    return is_readable(tokenizer, Cast(tokenizer.details, [turn]).turns[0])


class Memo:
    """What passages that share turns need to work out only once for each."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.seen: dict[str, Sighting] = {}
        self._ids: dict[str, list[int]] = {}

    def encode(self, hidden: str) -> list[int]:
        if hidden not in self._ids:
            self._ids[hidden] = encode_utterance(self.tokenizer, hidden, True)
        return self._ids[hidden]


class Passage:
    """`given` is the text of each stand-in that a reply may hold, by id, if the model `copies`."""

    def __init__(
        self, tokenizer: Tokenizer, turns: Sequence[str], copies: bool, memo: Memo | None = None
    ) -> None:
        memo = memo or Memo(tokenizer)
        self.tokenizer, self.cast = tokenizer, Cast(tokenizer.details, turns, seen=memo.seen)
        self.turns = turns
        self.context = list(map(memo.encode, self.cast.turns))
        self.given: dict[int, str] = {}
        if copies and self.cast.spellings:
            size = len(tokenizer)
            stand_ins = {token for ids in self.context for token in ids if token >= size}
            self.given = {token: self.cast.spellings[token - size] for token in sorted(stand_ins)}

    def details_in(self, text: str) -> list[Span]:
        """Of one more text, with each run of names as one. Without details, its numbers."""
        if self.cast.details is None:
            return [Span(*match.span(), "number", True) for match in NUMBER.finditer(text)]
        return joined_names(text, self.cast.find(text))

    def has_said(self, detail: str) -> bool:
        """Whether the context has it, and not just inside a longer word or number."""
        detail, said, at = detail.casefold(), self._said, -1
        while (at := said.find(detail, at + 1)) >= 0:
            if not any(_JOINED.match(said, edge) for edge in (at, at + len(detail))):
                return True
        return False

    @cached_property
    def _said(self) -> str:
        return "\n".join(self.turns).casefold()

    def response(self, text: str) -> list[int]:
        """Its ids, with `</s>`."""
        return self.after(self.cast.hide(text))

    def after(self, hidden: str) -> list[int]:
        """`response`, for a text that is hidden already."""
        return self.tokenizer.as_response(encode_utterance(self.tokenizer, hidden), self.given)
