"""How a reply that a user has begun goes on, and where one that loops is best cut."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

from hran.text.details import Span
from hran.text.passages import Passage
from hran.text.stand_ins import FIRST_MARK
from hran.text.tokenizer import Tokenizer

SENTENCE_ENDS = ".!?。！？"
UNSPACED = "\u0e00"  # from here on, scripts may have no spaces between words
LONGEST_KEPT = 8  # words of a detail, as far as a prefix is searched for its start


class Start(NamedTuple):
    """How a reply begins: with the `forced` tokens, then one whose spelling begins with `stem`.

    The user's own `text` stands for both. `given` spells the stand-ins that the reply may hold.
    """

    given: Mapping[int, str]
    text: str = ""
    forced: tuple[int, ...] = ()
    stem: bytes = b""


def _begins_a_token(tokenizer: Tokenizer, stem: bytes) -> bool:
    spellings = tokenizer.sorted_spellings
    return bisect_left(spellings, stem) < bisect_left(spellings, stem + b"\xff")


def start_for(passage: Passage, prefix: str) -> Start:
    """The last word of a prefix may be unfinished, and would then be split as no whole word is.

    So its last tokens are taken back, and the model picks a token that covers them.
    """
    tokenizer, given, text = passage.tokenizer, passage.given, prefix.rstrip()
    if not text:
        return Start(given)
    spans = passage.cast.find(text)
    if text == prefix and (start := _within_a_detail(passage, text, spans)):
        return start
    hidden = passage.cast.hide(text, _finished(passage, prefix, spans))
    ids = passage.after(hidden)[:-1]
    if text != prefix:
        return Start(given, prefix, tuple(ids), b" ")
    word = (" " + tokenizer.show(hidden).split()[-1]).encode()
    for kept in range(max(0, len(ids) - len(word)), len(ids)):
        taken_back = tokenizer.spell(ids[kept:]) if all(ids[kept:]) else word
        whole_tokens = all(ids[kept:]) or kept == len(ids) - 1
        if whole_tokens and word.endswith(taken_back) and _begins_a_token(tokenizer, taken_back):
            return Start(given, prefix, tuple(ids[:kept]), taken_back)
    return Start(given, prefix, tuple(ids))


def _within_a_detail(passage: Passage, text: str, spans: list[Span]) -> Start | None:
    """If the text ends in one of the context's details, or in the start of one."""
    tokenizer, longest = passage.tokenizer, max(map(len, passage.given.values()), default=0)
    for at in range(max(0, len(text) - longest), len(text)):
        typed = text[at:]
        begun = {
            token: typed + detail[len(typed) :]
            for token, detail in passage.given.items()
            if detail[: len(typed)].casefold() == typed.casefold()
        }
        if begun and _may_be_a_detail(text, at, spans):
            before = passage.cast.hide(text[:at], [span for span in spans if span.end <= at])
            ids = passage.after(before + chr(FIRST_MARK + min(begun) - len(tokenizer)))
            stem = (tokenizer.gap + typed).encode(errors="replace")
            return Start(passage.given | begun, text, tuple(ids[:-2]), stem)
    return None


def _may_be_a_detail(text: str, at: int, spans: list[Span]) -> bool:
    """Whether the end of the text, from `at`, is no ordinary word and nothing that is kept."""
    if later := [span for span in spans if span.end > at]:
        return later[0].start == at and not later[0].kept
    alone = at == len(text) - 1 and not text[at - 1 : at].isalnum()
    return text[at] >= UNSPACED or (alone and text[at].isupper() and text[at] not in "AI")


def _finished(passage: Passage, prefix: str, spans: list[Span]) -> list[Span]:
    """The spans, less any that are only the start of an ordinary word or of a kept detail."""
    tokenizer, details = passage.tokenizer, passage.cast.details
    known = {detail.casefold() for detail in passage.given.values()}
    for n in range(max(0, len(spans) - LONGEST_KEPT), len(spans)):
        start, end, kind, _ = spans[n]
        word = prefix[start:end]
        if details is None or word.casefold() in known:
            continue
        opens = not (before := prefix[:start].rstrip()) or before[-1] in SENTENCE_ENDS
        is_spelt = _begins_a_token(tokenizer, f" {tokenizer.normalize(word)}".encode())
        ordinary = (
            kind == "name" and end == len(prefix) and (opens or is_spelt or not word[0].isupper())
        )
        if ordinary or details.begins_kept(prefix[start:]):
            return spans[:n]
    return spans


def text_after(tokenizer: Tokenizer, start: Start, ids: tuple[int, ...]) -> str:
    """The text of a reply with this start."""
    if not start.text:
        return tokenizer.decode(ids, start.given)
    added = tokenizer.spell(ids[len(start.forced) :], start.given)[len(start.stem) :]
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
