"""Divides a corpus's responses into batches of about equal work."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from hran.common.arrays import Ints, ranges
from hran.data.corpus import Corpus

POOL = 8  # batches
CONTEXT_DISCOUNT = 4  # a batch may hold this many tokens of context for each one of response


class Batches:
    """Whole dialogues, or windows of longer ones, shuffled if there is an `rng`.

    Within each pool of batches, windows go together whose longest responses are alike. That
    spares most batches a long tail of steps on one or two rows.
    """

    def __init__(
        self, corpus: Corpus, batch_tokens: int, rng: np.random.Generator | None = None
    ) -> None:
        loads = _loads(corpus)
        bounds = _windows(corpus, loads, batch_tokens)
        sizes = np.add.reduceat(loads, bounds[:-1])
        longest = np.maximum.reduceat(corpus.lengths, bounds[:-1])
        order = np.arange(len(sizes)) if rng is None else rng.permutation(len(sizes))
        pools = np.cumsum(sizes[order]) // (POOL * batch_tokens)
        order = order[np.lexsort((longest[order], pools))]
        cuts = _cut(sizes[order], batch_tokens)
        spans = np.column_stack([cuts[:-1], cuts[1:]])
        self._starts, self._stops = bounds[order], bounds[order + 1]  # of each window
        self._runs = spans if rng is None else rng.permutation(spans)  # of windows, for each batch

    def __len__(self) -> int:
        return len(self._runs)

    def __getitem__(self, n: int) -> Ints:
        windows = slice(*self._runs[n])
        return ranges(self._starts[windows], self._stops[windows])[0]

    def __iter__(self) -> Iterator[Ints]:
        return (self[n] for n in range(len(self)))


def pieces(corpus: Corpus, batch: Ints, most_tokens: int) -> list[Ints]:
    """A batch's responses in as few runs as hold about `most_tokens` each, of like size."""
    lengths = corpus.lengths[batch]
    if (count := -(-int(lengths.sum()) // most_tokens)) <= 1:
        return [batch] * count
    shares = (share(batch, lengths, n, count) for n in range(count))
    return [some for some in shares if len(some)]


def share(batch: Ints, costs: Ints, number: int, count: int) -> Ints:
    """One of `count` runs of a batch's responses that cost about the same. It may be empty."""
    middles = (np.cumsum(costs) - costs / 2) / costs.sum()
    return np.extract((middles * count).astype(int) == number, batch)


def _loads(corpus: Corpus) -> Ints:
    """A response's tokens, or more if it brings a great deal of new context."""
    oldest = corpus.responses - corpus.depths
    oldest[1:] = np.maximum(oldest[1:], corpus.responses[:-1])
    new_context = corpus.offsets[corpus.responses] - corpus.offsets[oldest]
    loads: Ints = np.maximum(corpus.lengths, new_context // CONTEXT_DISCOUNT)
    return loads


def _windows(corpus: Corpus, loads: Ints, batch_tokens: int) -> Ints:
    """The first response of each window, and the end of the last."""
    starts = np.append(corpus.opens, True)
    bounds = np.flatnonzero(starts)
    for n in np.flatnonzero(np.add.reduceat(loads, bounds[:-1]) > batch_tokens):
        starts[bounds[n] + _cut(loads[bounds[n] : bounds[n + 1]], batch_tokens)] = True
    return np.flatnonzero(starts)


def runs[T](items: Sequence[T], loads: Sequence[int], most: int) -> list[Sequence[T]]:
    """The items in runs whose loads add up to at most `most`, or else one at a time."""
    if sum(loads) <= most:
        return [items] if items else []
    return [items[start:stop] for start, stop in pairwise(_cut(np.array(loads), most))]


def _cut(loads: Ints, most: int) -> Ints:
    """Bounds of runs that each hold at most `most`, or else a single item."""
    spent, cuts = np.concatenate([[0], np.cumsum(loads)]), [0]
    while cuts[-1] < len(loads):
        fitting = int(spent.searchsorted(spent[cuts[-1]] + most, "right")) - 1
        cuts.append(max(fitting, cuts[-1] + 1))
    return np.array(cuts)
