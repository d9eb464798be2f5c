"""What every tokenizer does."""

from __future__ import annotations

import codecs
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from hran.common import checks
from hran.common.arrays import Ints
from hran.text import masking

SPECIAL_TOKENS = ("<unk>", "<s>", "</s>")
UNK, BOS, EOS = range(3)


def normalize(text: str, lowercase: bool, mask: bool) -> str:
    if mask:
        text = masking.mask(text)
    return text.lower() if lowercase else text


def gist(text: str) -> str:
    """What is left without case, spacing and punctuation."""
    return re.sub(r"\W+", "", text.casefold()) or text


class Tokenizer(ABC):
    """Text is masked and lower-cased, if the tokenizer says so, before it is split.

    `tokens` lists the vocabulary in id order.
    """

    kind: ClassVar[str]

    def __init__(self, tokens: Sequence[str], lowercase: bool, mask: bool) -> None:
        checks.whole("the vocabulary's size", len(tokens), 4, checks.MOST_WORDS)
        self.tokens = tuple(tokens)
        self.lowercase, self.mask = checks.flag("lowercase", lowercase), checks.flag("mask", mask)

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} tokens>"

    def normalize(self, text: str) -> str:
        """The text as it is split."""
        return normalize(text, self.lowercase, self.mask)

    def encode(self, text: str) -> list[int]:
        """The ids of a text, without `<s>` or `</s>`."""
        return self._split(self.normalize(checks.text("text", text)))

    def decode(self, ids: Iterable[int]) -> str:
        """The text of some ids, less any character that they leave unfinished."""
        return self.spell(ids).decode(errors="ignore").removeprefix(" ")

    def labels(self, ids: Iterable[int]) -> list[str]:
        """Text to show for each token. A character split over several stands at the last."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        return [decoder.decode(self._spelling(n)) if n > EOS else self.tokens[n] for n in ids]

    def spell(self, ids: Iterable[int]) -> bytes:
        """The UTF-8 of some ids, which may end within a character."""
        return b"".join(map(self.spellings.__getitem__, ids))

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
    def from_bytes(cls, data: bytes, *, lowercase: bool, mask: bool) -> Tokenizer:
        """The inverse of `to_bytes`."""

    @classmethod
    @abstractmethod
    def train(
        cls, texts: Iterable[str], vocab_size: int | None, *, lowercase: bool, mask: bool
    ) -> Tokenizer:
        """A tokenizer of at most `vocab_size` tokens, or of a size that suits the texts."""


class TooLongError(ValueError):
    def __str__(self) -> str:
        return "an utterance has {}, but the limit is {}".format(*self.args)


def check_characters(text: str) -> str:
    if len(checks.text("an utterance", text)) > checks.MOST_CHARACTERS:
        raise TooLongError(f"{len(text):,} characters", f"{checks.MOST_CHARACTERS:,}")
    return text


def encode_utterance(tokenizer: Tokenizer, text: str, shorten: bool = False) -> list[int]:
    """The ids of an utterance with its `</s>`, or a ValueError if it is past a limit.

    With `shorten`, one of too many tokens loses its middle instead.
    """
    ids = tokenizer.encode(check_characters(text))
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
