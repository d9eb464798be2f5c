"""The simple rival of a model: a TF-IDF search for like contexts, which offers their responses."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hran.assist.likeness import Bags, words_of
from hran.assist.suggesting import Suggestion
from hran.common.arrays import ranges
from hran.data.windows import Pair

TURN_WEIGHTS = (2, 1)  # of the newest turn, and the one before it
NEAREST = 100  # among which the three that differ are chosen


def _terms(context: Sequence[str]) -> dict[tuple[int, str], float]:
    return {
        (weight, word): weight * (1 + np.log(count))
        for weight, turn in zip(TURN_WEIGHTS, reversed(context), strict=False)
        for word, count in Counter(marked.partition(" ")[0] for marked in words_of(turn)).items()
    }


class TfIdfSearch:
    def __init__(self, exchanges: Sequence[Pair]) -> None:
        self.dialogues = np.array([dialogue for dialogue, _, _ in exchanges])
        self.responses = [response for _, _, response in exchanges]
        self.numbers: dict[tuple[int, str], int] = {}
        cells = (
            (self.numbers.setdefault(term, len(self.numbers)), row, value)
            for row, (_, context, _) in enumerate(exchanges)
            for term, value in _terms(context).items()
        )
        table = np.fromiter(cells, [("term", "i4"), ("row", "i4"), ("value", "f4")])
        table = table[np.argsort(table["term"], kind="stable")]
        counts = np.bincount(table["term"])
        self.rarity, self.starts = (
            np.log((1 + len(exchanges)) / counts),
            np.append(0, counts.cumsum()),
        )
        self.rows, values = table["row"], table["value"] * self.rarity[table["term"]]
        self.values = values / np.sqrt(np.bincount(self.rows, values**2))[self.rows]

    def suggestions(self, context: Sequence[str], without: int = -1) -> list[Suggestion]:
        """Their confidence is the cosine. None comes from the dialogue numbered `without`."""
        known = {
            self.numbers[t]: value for t, value in _terms(context).items() if t in self.numbers
        }
        terms = np.fromiter(known, np.intp)
        query = np.fromiter(known.values(), float) * self.rarity[terms]
        places, offsets = ranges(self.starts[terms], self.starts[terms + 1])
        products = self.values[places] * np.repeat(query / np.linalg.norm(query), np.diff(offsets))
        cosines = np.bincount(self.rows[places], products, len(self.responses)).astype(float)
        cosines[self.dialogues == without] = -np.inf
        nearest = np.argpartition(-cosines, min(NEAREST, len(cosines)) - 1)[:NEAREST]
        texts = [self.responses[row] for row in nearest]
        chosen = Bags(texts).different(cosines[nearest], 3)
        return [Suggestion(texts[n], float(cosines[nearest[n]])) for n in chosen]
