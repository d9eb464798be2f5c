"""One set of weights, ready to run: packed in a precision, with memory to work in."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hran import checks
from hran._core import simd
from hran._core.arena import Arena
from hran._core.job import Job
from hran._core.parameters import FORMATS, Parameters
from hran.weights import Weights

PRECISIONS = ("auto", *FORMATS)
KEPT_BYTES = 96 << 20  # of idle arenas in the whole process; the rest go back to the system
HUGE_PAGE = 2 << 20  # which an arena may hold beyond what it has handed out


def resolve_precision(precision: str) -> str:
    simd.selected()
    if checks.one_of("precision", precision, PRECISIONS) != "auto":
        return precision
    return "bfloat16" if simd.has_native_bfloat16() else "float32"


_idle_arenas: deque[Arena] = deque()  # whose single operations need no lock


@contextmanager
def _borrowed_arena() -> Iterator[Arena]:
    try:
        arena = _idle_arenas.pop()
    except IndexError:
        arena = Arena()
    try:
        yield arena
    finally:
        if arena.peak + HUGE_PAGE <= KEPT_BYTES:
            arena.reset()
            _idle_arenas.append(arena)
        with suppress(IndexError):
            while sum(idle.peak + HUGE_PAGE for idle in _idle_arenas.copy()) > KEPT_BYTES:
                _idle_arenas.popleft()


class Workspace:
    """One call's use of an engine. Its jobs take turns in one arena."""

    def __init__(self, parameters: Parameters, arena: Arena, threads: int) -> None:
        self.parameters, self.arena, self.threads = parameters, arena, threads

    def job(self, **settings: Any) -> Job:
        """The next job, which overwrites the last one's memory."""
        self.arena.reset()
        return Job(self.parameters, self.arena, self.threads, **settings)


class Engine:
    """Never changes, so any number of threads may use it. Training makes a new one."""

    def __init__(
        self, weights: Weights, precision: str, threads: int, parameters: Parameters | None = None
    ) -> None:
        self.weights, self.precision, self.threads = weights, precision, threads
        self._parameters = parameters

    def pack(self) -> Parameters:
        parameters = self._parameters
        if parameters is None:
            parameters = self._parameters = self.weights.layout.pack(self.weights, self.precision)
        return parameters

    @contextmanager
    def workspace(self) -> Iterator[Workspace]:
        with _borrowed_arena() as arena:
            yield Workspace(self.pack(), arena, self.threads)
