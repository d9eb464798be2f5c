"""`bad_words`: which spellings count as the same phrase."""

import unicodedata
from functools import cache, lru_cache
from itertools import groupby

import numpy as np

from hran._core.sweeps.bans import KINDS, Bans
from hran.common.arrays import Ints

MOST_BANNED_BYTES = 50_000
FOLDED_CODES = 0x20000  # the later planes have no letter case
# Turkish has an i with a dot and one without in each case, and phones type curly quotes.
_ALIKE = str.maketrans("ı‘’ʼ“”", "i'''\"\"", "\u0307")


def _fold(text: str) -> str:
    """Unicode's compatibility caseless matching (D146 of the standard)."""
    once = unicodedata.normalize("NFKD", unicodedata.normalize("NFD", text).casefold())
    return unicodedata.normalize("NFKD", once.casefold()).translate(_ALIKE)


def _kind(character: str) -> str | None:
    """None for one that cannot be seen. Without spaces between words, each syllable is a sign."""
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":  # the latter pick an emoji's style
        return None
    if category[0] == "M" or "\u1160" <= character <= "\u11ff":  # the rest of a Korean syllable
        return "mark"
    if character.isalnum() and (character < "\u0e00" or category in ("Ll", "Lu")):
        return "letter"
    return "space" if character.isspace() else "sign"


@cache
def _folding() -> tuple[Ints, Ints]:
    """The table that `Bans` takes."""
    characters = [chr(code) for code in range(1, FOLDED_CODES)]
    folded = _fold("\0".join(["", *characters]))
    codes = np.frombuffer(folded.encode("utf-32-le", "surrogatepass"), np.int32)
    kinds = np.array([KINDS.get(_kind(c) or "", -1) for c in folded], np.int32)
    kept = (kinds >= 0) & (codes > 0)
    offsets = np.concatenate([[0], np.cumsum(kept)[codes == 0], [kept.sum()]])
    return offsets.astype(np.int32), (4 * codes + kinds)[kept]


def _with_accents_reversed(text: str) -> str:
    """A reply is folded one character at a time, so "â" and a dot below stay in that order."""
    runs = groupby(unicodedata.normalize("NFD", text), lambda c: unicodedata.combining(c) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining, reverse=True)) for _, run in runs)


@lru_cache(maxsize=8)
def bans_on(phrases: tuple[str, ...]) -> Bans:
    if sum(len(phrase.encode()) for phrase in phrases) > MOST_BANNED_BYTES:
        raise ValueError(f"bad_words may hold at most {MOST_BANNED_BYTES:,} bytes in all")
    forms = {*map(_fold, phrases), *map(_with_accents_reversed, phrases)}
    return Bans([form.encode() for form in forms], *_folding())
