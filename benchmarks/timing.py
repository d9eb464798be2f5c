"""How every benchmark times things."""

import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

Call = Callable[[], object]


def passes(calls: Sequence[Call], seconds: float) -> np.ndarray:
    """The seconds of each call in each pass, [passes, calls], after one pass to warm up."""
    found: list[list[float]] = []
    while len(found) < 3 or np.sum(found[1:]) < seconds:
        found.append([])
        for call in calls:
            start = time.perf_counter()
            call()
            found[-1].append(time.perf_counter() - start)
    return np.array(found[1:])


def best(calls: Mapping[str, Call], seconds: float = 1.0) -> dict[str, float]:
    """The least seconds of each call. They take turns, so that all meet the same conditions."""
    return dict(zip(calls, passes(list(calls.values()), seconds).min(0).tolist(), strict=True))
