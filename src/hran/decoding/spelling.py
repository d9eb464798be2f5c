"""What the search needs to know of how tokens are spelt."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hran.text.tokenizer import EOS, Tokenizer, encode_utterance

_SENTENCE_END = re.compile(r"[.!?。！？]")


@dataclass(frozen=True)
class Start:
    """How a reply begins: with the `forced` tokens, then one whose spelling begins with `stem`.

    The user's own `text` stands for both.
    """

    text: str = ""
    forced: tuple[int, ...] = ()
    stem: bytes = b""


class Spelling:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.bytes = np.frombuffer(b"".join(tokenizer.spellings), np.uint8)
        self.offsets = np.cumsum([0, *map(len, tokenizer.spellings)])

    @cached_property
    def _sorted(self) -> list[bytes]:
        return sorted(self.tokenizer.spellings[EOS + 1 :])

    def _begins_a_token(self, stem: bytes) -> bool:
        return bisect_left(self._sorted, stem) < bisect_left(self._sorted, stem + b"\xff")

    def start(self, prefix: str) -> Start:
        """The last word of a prefix may be unfinished, and would then be split as no whole word
        is. So its last tokens are taken back, and the model picks a token that covers them."""
        if not prefix.strip():
            return Start()
        ids = encode_utterance(self.tokenizer, prefix.rstrip())[:-1]
        if prefix[-1].isspace():
            return Start(prefix, tuple(ids), b" ")
        word = (" " + self.tokenizer.normalize(prefix).split()[-1]).encode()
        for kept in range(max(0, len(ids) - len(word)), len(ids)):
            taken_back = self.tokenizer.spell(ids[kept:]) if all(ids[kept:]) else word
            whole_tokens = all(ids[kept:]) or kept == len(ids) - 1
            if whole_tokens and word.endswith(taken_back) and self._begins_a_token(taken_back):
                return Start(prefix, tuple(ids[:kept]), taken_back)
        return Start(prefix, tuple(ids))

    def place_to_stop(self, ids: tuple[int, ...], least: int) -> int:
        """The first end of a sentence after so many tokens, or else of a word or a character."""
        spelt = [self.tokenizer.spellings[token] for token in ids]
        neatness = {len(ids): 0}
        for n in range(least, len(ids)):
            text = b"".join(spelt[:n]).decode(errors="ignore")
            if spelt[n][0] >> 6 != 2 and text.strip():
                between_words = spelt[n].startswith(b" ") or not text[-1].isascii()
                neatness[n] = between_words * (1 + bool(_SENTENCE_END.match(text[-1])))
        return min(neatness, key=lambda n: (-neatness[n], n))

    def text(self, start: Start, ids: tuple[int, ...]) -> str:
        if not start.text:
            return self.tokenizer.decode(ids)
        added = self.tokenizer.spell(ids[len(start.forced) :])[len(start.stem) :]
        return start.text + added.decode(errors="ignore")
