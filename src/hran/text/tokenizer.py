"""What every tokenizer does."""

import codecs
import re
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from hran.common import checks
from hran.common.arrays import Ints
from hran.text import masking
from hran.text.details import Details
from hran.text.stand_ins import BLANKS, FIRST_MARK, MARK, Cast, with_blanks

SPECIAL_TOKENS = ("<unk>", "<s>", "</s>")
UNK, BOS, EOS, FIRST_BLANK = range(4)


def learnable(text: str, lowercase: bool, mask: bool, hidden: bool, gap: str) -> str:
    """What a vocabulary is fitted to."""
    return normalize(with_blanks(text, gap) if hidden else text, lowercase, mask)


def normalize(text: str, lowercase: bool, mask: bool) -> str:
    if mask:
        text = masking.mask(text)
    return text.lower() if lowercase else text


def gist(text: str) -> str:
    """What is left without case, spacing and punctuation."""
    return re.sub(r"\W+", "", text.casefold()) or text


class Tokenizer(ABC):
    """Text loses its `details`, and is lower-cased, if the tokenizer says so, before it is split.

    `tokens` lists the vocabulary in id order. `mask` hides addresses and long numbers by their
    shape alone, as models of format 1 do.
    """

    kind: ClassVar[str]
    gap: ClassVar[str]  # that each token brings before it

    def __init__(
        self, tokens: Sequence[str], lowercase: bool, mask: bool, details: Details | None
    ) -> None:
        checks.whole("the vocabulary's size", len(tokens), 4, checks.MOST_WORDS)
        self.tokens = tuple(tokens)
        self.lowercase, self.mask = checks.flag("lowercase", lowercase), checks.flag("mask", mask)
        self.details = details
        self._has_blanks = self.tokens[FIRST_BLANK : FIRST_BLANK + len(BLANKS)] == BLANKS

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} tokens>"

    def normalize(self, text: str) -> str:
        """The text as it is split."""
        return normalize(text, self.lowercase, self.mask)

    @property
    def hides(self) -> bool:
        """Whether it keeps any details from its model."""
        return self.mask or self.details is not None

    def show(self, hidden: str) -> str:
        """Hidden text as the model sees it, with a blank for each word of a detail."""
        return self.normalize(hidden if self.details is None else with_blanks(hidden))

    def encode(self, text: str) -> list[int]:
        """The ids of a text, without `<s>` or `</s>`, and with blanks for its details."""
        (hidden,) = Cast(self.details, [checks.text("text", text)]).turns
        return self.as_response(self.encode_hidden(hidden), ())

    def encode_hidden(self, text: str) -> list[int]:
        """The ids of a text whose details are marks. They become stand-ins past the vocabulary."""
        text = text and " " + self.normalize(text)
        if self.details is None or text.isascii():
            return self._split(text)
        if not self._has_blanks:  # its vocabulary is older than its details
            return self._split(with_blanks(text, self.gap))
        ids, offset = [], len(self) - FIRST_MARK
        for n, piece in enumerate(MARK.split(text)):
            ids += [ord(piece) + offset] if n % 2 else self._split(piece)
        return ids

    def as_response(self, ids: list[int], given: Container[int]) -> list[int]:
        """A stand-in that is not `given` becomes its blank, and so does a whole name of them."""
        if max(ids, default=0) < len(self):
            return ids
        found: list[int] = []
        for token in ids:
            if token >= len(self) and token not in given:
                token = self._entry(token)
                if (
                    self.tokens[token] == "<name>"
                    and found[-len(self._more_name) :] == self._more_name
                ):
                    del found[-len(self._more_name) :]
            found.append(token)
        return found

    @cached_property
    def _more_name(self) -> list[int]:
        return self._split("<name> ")

    def _entry(self, token: int) -> int:
        return token if token < len(self) else FIRST_BLANK + (token - len(self)) % len(BLANKS)

    def decode(self, ids: Iterable[int], given: Mapping[int, str] | None = None) -> str:
        """The text of some ids, less any character that they leave unfinished."""
        return self.spell(ids, given).decode(errors="ignore").removeprefix(" ")

    def labels(self, ids: Iterable[int], given: Mapping[int, str] | None = None) -> list[str]:
        """Text to show for each token. A character split over several stands at the last."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        return [decoder.decode(self.spell([n], given)) if n > EOS else self.tokens[n] for n in ids]

    def spell(self, ids: Iterable[int], given: Mapping[int, str] | None = None) -> bytes:
        """The UTF-8 of some ids. A stand-in is spelt as it is `given`, or else as its blank."""
        spellings, size = self.spellings, len(self)
        return b"".join([spellings[n] if n < size else self._stand_in(n, given) for n in ids])

    def _stand_in(self, token: int, given: Mapping[int, str] | None) -> bytes:
        if given and token in given:
            return (self.gap + given[token]).encode(errors="replace")
        return self.spellings[self._entry(token)]

    @cached_property
    def spellings(self) -> list[bytes]:
        """The UTF-8 that each token adds to a text. A word brings the space before it."""
        return [self._spelling(n) for n in range(len(self))]

    @cached_property
    def spelling_table(self) -> tuple[Ints, Ints]:
        """The `spellings` one after another, and where each begins."""
        offsets = np.cumsum([0, *map(len, self.spellings)])
        return np.frombuffer(b"".join(self.spellings), np.uint8), offsets

    @cached_property
    def sorted_spellings(self) -> list[bytes]:
        """Of the tokens that a reply may hold."""
        return sorted(self.spellings[EOS + 1 :])

    @abstractmethod
    def _spelling(self, token: int) -> bytes: ...

    @abstractmethod
    def _split(self, text: str) -> list[int]: ...

    @abstractmethod
    def to_bytes(self) -> bytes:
        """The vocabulary, as a model file holds it."""

    @classmethod
    @abstractmethod
    def from_bytes(
        cls, data: bytes, *, lowercase: bool, mask: bool, details: Details | None = None
    ) -> Tokenizer:
        """The inverse of `to_bytes`."""

    @classmethod
    @abstractmethod
    def train(
        cls,
        texts: Iterable[str],
        vocab_size: int | None,
        *,
        lowercase: bool,
        details: Details | None,
    ) -> Tokenizer:
        """A tokenizer of at most `vocab_size` tokens, or of a size that suits the texts.

        With `details`, the texts are hidden already.
        """


class TooLongError(ValueError):
    def __str__(self) -> str:
        return "an utterance has {}, but the limit is {}".format(*self.args)


def check_characters(text: str) -> str:
    if len(checks.text("an utterance", text)) > checks.MOST_CHARACTERS:
        raise TooLongError(f"{len(text):,} characters", f"{checks.MOST_CHARACTERS:,}")
    return text


def encode_utterance(tokenizer: Tokenizer, text: str, shorten: bool = False) -> list[int]:
    """The ids of a hidden utterance with its `</s>`, or a ValueError if it is past a limit.

    With `shorten`, one of too many tokens loses its middle instead.
    """
    ids = tokenizer.encode_hidden(check_characters(text))
    if len(ids) > checks.MOST_TOKENS:
        if not shorten:
            raise TooLongError(f"{len(ids):,} tokens", f"{checks.MOST_TOKENS:,}")
        del ids[checks.MOST_TOKENS // 2 : -checks.MOST_TOKENS // 2]
    ids.append(EOS)
    return ids


def is_readable(tokenizer: Tokenizer, text: str) -> bool:
    try:
        return bool(encode_utterance(tokenizer, text))
    except TooLongError:
        return False
