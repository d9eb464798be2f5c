"""How fast this machine multiplies."""

import time

from hran._core.product.formats import FORMATS
from hran._core.product.probes import Peak
from hran.runtime.threads import resolve_threads

REPEATS, TRIES = 2000, 10  # a try takes a few milliseconds


def multiply_adds_a_second(threads: int) -> float:
    """The peak in float32, which training follows in either precision."""
    threads = resolve_threads(threads)
    peak, seconds = Peak(FORMATS.index("float32"), threads), []
    for _ in range(TRIES):
        began = time.perf_counter()
        peak.repeat(REPEATS)
        seconds.append(time.perf_counter() - began)
    return REPEATS * peak.multiply_adds * threads / min(seconds)
