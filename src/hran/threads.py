"""How many threads a model uses."""

from __future__ import annotations

import os

from hran import checks
from hran._core.team import OPENMP


def default_threads() -> int:
    return len(os.sched_getaffinity(0))


def resolve_threads(threads: int | None) -> int:
    if threads is None:
        threads = default_threads()
    threads = checks.whole("threads", threads, 1, checks.MOST_THREADS)
    return threads if OPENMP else 1
