"""How a reply that a user has begun goes on, and where one that loops is best cut."""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

from hran.text.tokenizer import Tokenizer, encode_utterance

SENTENCE_ENDS = ".!?。！？"


class Start(NamedTuple):
    """How a reply begins: with the `forced` tokens, then one whose spelling begins with `stem`.

    The user's own `text` stands for both.
    """

    text: str = ""
    forced: tuple[int, ...] = ()
    stem: bytes = b""


def _begins_a_token(tokenizer: Tokenizer, stem: bytes) -> bool:
    spellings = tokenizer.sorted_spellings
    return bisect_left(spellings, stem) < bisect_left(spellings, stem + b"\xff")


def start_for(tokenizer: Tokenizer, prefix: str) -> Start:
    """The last word of a prefix may be unfinished, and would then be split as no whole word is.

    So its last tokens are taken back, and the model picks a token that covers them.
    """
    if not prefix.strip():
        return Start()
    ids = encode_utterance(tokenizer, prefix.rstrip())[:-1]
    if prefix[-1].isspace():
        return Start(prefix, tuple(ids), b" ")
    word = (" " + tokenizer.normalize(prefix).split()[-1]).encode()
    for kept in range(max(0, len(ids) - len(word)), len(ids)):
        taken_back = tokenizer.spell(ids[kept:]) if all(ids[kept:]) else word
        whole_tokens = all(ids[kept:]) or kept == len(ids) - 1
        if whole_tokens and word.endswith(taken_back) and _begins_a_token(tokenizer, taken_back):
            return Start(prefix, tuple(ids[:kept]), taken_back)
    return Start(prefix, tuple(ids))


def text_after(tokenizer: Tokenizer, start: Start, ids: tuple[int, ...]) -> str:
    """The text of a reply with this start."""
    if not start.text:
        return tokenizer.decode(ids)
    added = tokenizer.spell(ids[len(start.forced) :])[len(start.stem) :]
    return start.text + added.decode(errors="ignore")


def place_to_stop(spelt: list[bytes], least: int) -> int:
    """The first end of a sentence after so many tokens, or else of a word or a character."""
    neatness = {len(spelt): 0}
    for n in range(least, len(spelt)):
        text = b"".join(spelt[:n]).decode(errors="ignore")
        if spelt[n][0] >> 6 != 2 and text.strip():
            between_words = spelt[n].startswith(b" ") or not text[-1].isascii()
            neatness[n] = between_words * (1 + (text[-1] in SENTENCE_ENDS))
    return min(neatness, key=lambda n: (-neatness[n], n))
