"""Array types, and the one operation on ragged arrays that numpy lacks."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.float32]]"
Ints: TypeAlias = "np.ndarray[Any, np.dtype[np.integer[Any]]]"
Flags: TypeAlias = "np.ndarray[Any, np.dtype[np.bool_]]"


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """The numbers of each range(start, stop), one after another, and where each range begins."""
    offsets = np.zeros(len(starts) + 1, np.intp)
    np.cumsum(stops - starts, out=offsets[1:])
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], stops - starts), offsets
