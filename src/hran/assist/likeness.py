"""How alike two replies are: the F1 of their words. From `USABLE` on, one serves for the other."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from hran._core.product.parameters import PADDING
from hran._core.sweeps.likeness import likeness
from hran.common.arrays import Floats, Ints, ragged
from hran.text.details.scripts import UNSPACED

USABLE = 0.5
_WORD = re.compile(rf"<\w+>|[{UNSPACED}]|[^\W{UNSPACED}]+")


def words_of(text: str) -> list[str]:
    """A blank is a word, and so is a character of a script without spaces.

    A word that comes again is marked as such, so the overlap of two texts is that of two sets.
    """
    words = _WORD.findall(text.lower()) or [text.strip()]
    if len(set(words)) < len(words):
        seen: dict[str, int] = {}
        for n, word in enumerate(words):
            seen[word] = times = seen.get(word, 0) + 1
            words[n] = word if times == 1 else f"{word} {times}"
    return words


class Bags:
    """The words of many texts, numbered once so that a few others are quickly compared."""

    def __init__(self, texts: Iterable[str]) -> None:
        numbers: dict[str, int] = {}
        bags = [[numbers.setdefault(w, len(numbers)) for w in words_of(text)] for text in texts]
        self._numbers, self._bags = numbers, bags
        self._words, self._offsets = (np.array(part, np.intp) for part in ragged(bags))

    def against(self, few: Sequence[str]) -> Floats:
        """[many, few] the likeness of each pair."""
        bags = [[self._numbers.get(word, -1) for word in words_of(text)] for text in few]
        return self._against(bags)

    def against_own(self, places: Iterable[int]) -> Floats:
        """`against` some of its own texts."""
        return self._against([self._bags[place] for place in places])

    def different(self, merits: Floats, count: int) -> list[int]:
        """The places of the best few, passing over any that is like a better one."""
        places: list[int] = []
        merits = merits.copy()
        while len(places) < count and merits.max() > -np.inf:
            places.append(int(merits.argmax()))
            merits[self.against_own(places[-1:])[:, 0] >= USABLE] = -np.inf
        return places

    def _against(self, bags: list[list[int]]) -> Floats:
        width = -len(bags) // PADDING * -PADDING
        sizes = np.ones(width, np.float32)
        sizes[: len(bags)] = lengths = list(map(len, bags))
        words: Ints = np.array([word for bag in bags for word in bag], np.intp)
        rows = np.full(len(self._numbers) + 1, -1, np.intp)  # the last takes the unknown words
        rows[words] = np.arange(len(words))
        has = np.zeros((len(words), width), np.float32)
        has[rows[words], np.repeat(np.arange(len(bags)), lengths)] = 1
        return likeness(rows[self._words], self._offsets, has, sizes)[:, : len(bags)]


def usable_for(reply: str, texts: Iterable[str]) -> list[bool]:
    """Whether each text would serve for the reply."""
    return list(map(bool, Bags(texts).against([reply])[:, 0] >= USABLE))
