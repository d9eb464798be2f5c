"""Array types, and the operations on ragged sequences that numpy lacks."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np

type Floats = np.ndarray[Any, np.dtype[np.float32]]
type Ints = np.ndarray[Any, np.dtype[np.integer[Any]]]
type Flags = np.ndarray[Any, np.dtype[np.bool_]]


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """The numbers of each range(start, stop), one after another, and where each range begins."""
    offsets = np.zeros(len(starts) + 1, np.intp)
    np.cumsum(stops - starts, out=offsets[1:])
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], stops - starts), offsets


def ragged(sequences: Sequence[Sequence[int]]) -> tuple[list[int], list[int]]:
    """The sequences one after another, and where each begins."""
    return list(chain(*sequences)), [0, *accumulate(map(len, sequences))]


def common_length(sequences: list[tuple[Any, ...]]) -> int:
    """Of the start that they all share. The first and the last in order differ soonest."""
    low, high = min(sequences), max(sequences)
    return next((n for n, item in enumerate(low) if item != high[n]), len(low))
