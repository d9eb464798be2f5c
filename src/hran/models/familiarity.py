"""Whether a context is like those that a model learnt from, by its pairs of tokens."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from hran.common.arrays import Ints
from hran.data.corpus import Corpus
from hran.text.stand_ins import KINDS
from hran.text.tokenizer import EOS

SEEN = 2  # times, before a pair is familiar
BITS_A_PAIR = 16
MOST_TOKENS, MOST_CONTEXTS = 4_000_000, 2000  # that are learnt from
NAMES_A_TURN = 3  # more hidden words than that may be a language that it does not know
SHRINKAGE = 4  # tokens that count as familiar, so that one word cannot make a short turn strange
# For so many of the newest turns: the share of the data that passes, and the least limit.
TESTS = {1: (0.995, 0.25), 3: (0.97, 0.15)}


def _pairs(tokens: Ints, vocabulary: int) -> Ints:
    """A hash of each token with the one before it. A stand-in counts as its kind."""
    tokens = np.minimum(tokens, vocabulary + (tokens - vocabulary) % len(KINDS))
    codes = np.concatenate([[EOS], tokens[:-1]]) << 32 | tokens
    hashes: Ints = codes.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return hashes.astype(np.int64)


def _table(pairs: Ints, size: int) -> Ints:
    bits = np.zeros(size, bool)
    bits[pairs % size] = True
    return np.packbits(bits, bitorder="little")


@dataclass(frozen=True, eq=False)
class Familiarity:
    """`table` has a bit for each hash of a familiar pair. `limits` has one for each of `TESTS`."""

    table: Ints
    limits: Sequence[float]
    vocabulary: int

    @classmethod
    def of(cls, corpus: Corpus, vocabulary: int) -> Self:
        used = np.union1d(corpus.responses - 1, corpus.responses)
        used = used[:: 1 + len(corpus.tokens) // MOST_TOKENS]
        tokens = corpus.gather(used, used + 1)[0].astype(np.int64)
        pairs, counts = np.unique(_pairs(tokens, vocabulary), return_counts=True)
        size = BITS_A_PAIR * (1 + int(np.count_nonzero(counts >= SEEN)))
        # The limits come from the same text, so there a pair must be seen once more.
        others = cls(_table(pairs[counts > SEEN], size), (), vocabulary)
        sample = range(0, len(corpus.responses), 1 + len(corpus.responses) // MOST_CONTEXTS)
        found = np.array([others.strangeness(corpus.context(n)) for n in sample]).T
        limits = [
            max(least, float(np.quantile(column, share)))
            for column, (share, least) in zip(found, TESTS.values(), strict=True)
        ]
        return replace(others, table=_table(pairs[counts >= SEEN], size), limits=limits)

    def strangeness(self, context: Sequence[Sequence[int]]) -> list[float]:
        """For each of `TESTS`, the share of the pairs that are not familiar."""
        turns = context[-max(TESTS) :]
        tokens, lengths = np.fromiter(chain(*turns), np.int64), list(map(len, turns))
        places = _pairs(tokens, self.vocabulary) % (8 * len(self.table))
        strange = ~self.table[places >> 3] >> (places & 7) & 1
        past = tokens - self.vocabulary
        names = (past >= 0) & (past % len(KINDS) == KINDS.index("name"))
        starts = np.cumsum([0, *lengths[:-1]])
        surplus = np.add.reduceat(names, starts, dtype=int) - NAMES_A_TURN
        counts = (np.add.reduceat(strange, starts) + np.maximum(surplus, 0)).tolist()
        return [sum(counts[-n:]) / (sum(lengths[-n:]) + SHRINKAGE) for n in TESTS]

    def knows(self, context: Sequence[Sequence[int]]) -> bool:
        return all(map(operator.le, self.strangeness(context), self.limits, strict=False))
