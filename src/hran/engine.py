"""One set of weights, ready to run: packed in a precision, with memory to work in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hran import checks
from hran._core import simd
from hran._core.arena import Arena
from hran._core.job import Job
from hran._core.parameters import FORMATS, Parameters
from hran.weights import Weights

PRECISIONS = ("auto", *FORMATS)
KEPT_BYTES = 64 << 20  # a larger arena goes back to the system when its call ends


def resolve_precision(precision: str) -> str:
    simd.selected()
    if checks.one_of("precision", precision, PRECISIONS) != "auto":
        return precision
    return "bfloat16" if simd.has_native_bfloat16() else "float32"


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
        self._idle_arenas: list[Arena] = []

    def pack(self) -> Parameters:
        parameters = self._parameters
        if parameters is None:
            parameters = self._parameters = self.weights.layout.pack(self.weights, self.precision)
        return parameters

    @contextmanager
    def workspace(self) -> Iterator[Workspace]:
        try:
            arena = self._idle_arenas.pop()
        except IndexError:
            arena = Arena()
        try:
            yield Workspace(self.pack(), arena, self.threads)
        finally:
            if arena.peak <= KEPT_BYTES:
                self._idle_arenas.append(arena)
