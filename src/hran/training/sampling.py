"""Draws the tokens that stand for the whole vocabulary in one update's softmax."""

import numpy as np

from hran._core.layers.embedding import RESERVED_IDS
from hran.common.arrays import Floats, Ints
from hran.data.corpus import Corpus

FLATTENING = 0.75  # a token's chance goes with this power of its count


class OutputSampler:
    """Each token is drawn or not by itself, `size` of them on average."""

    def __init__(self, corpus: Corpus, vocabulary: int, size: int) -> None:
        weights = (corpus.count_tokens(vocabulary) + 1.0) ** FLATTENING
        falling = np.sort(weights)[::-1]
        # The k commonest are certain, and the rest share what remains: the largest gain fits.
        gains = (size - np.arange(size)) / np.cumsum(falling[::-1])[::-1][:size]
        self.chances = np.minimum(1, weights * gains.max())
        self._lifts = -np.log(self.chances).astype(np.float32)

    def draw(self, targets: Ints, seed: int) -> tuple[Ints, Floats]:
        """The tokens, with every target among them, and -log of the chance that each had."""
        certain = np.zeros(len(self.chances), bool)
        certain[targets[targets < len(certain)]] = True
        certain[:RESERVED_IDS] = True  # since a stand-in is read as a blank
        drawn = np.random.default_rng(seed).random(len(certain)) < self.chances
        tokens = np.flatnonzero(certain | drawn)
        return tokens, self._lifts[tokens] * ~certain[tokens]
