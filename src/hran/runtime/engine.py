"""One set of weights, ready to run: packed in a precision, with memory to work in."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, get_args

from hran._core.layers.job import Job
from hran._core.product.parameters import Parameters
from hran._core.runtime.arena import Arena
from hran._core.vector import simd
from hran.common import checks
from hran.runtime.weights import Weights

Precision = Literal["auto", "float32", "bfloat16", "int16", "int8"]
PRECISIONS = get_args(Precision)
WITHOUT_FAST_INT8 = ("portable", "neon-base")  # kernel sets
KEPT_BYTES = 96 << 20  # of idle arenas in the whole process; the rest go back to the system
HUGE_PAGE = 2 << 20  # which an arena may hold beyond what it has handed out


def resolve_precision(precision: Precision, training: bool = False) -> Precision:
    kernel_set = simd.selected()
    if checks.one_of("precision", precision, PRECISIONS) != "auto":
        return precision
    if not training and kernel_set not in WITHOUT_FAST_INT8:
        return "int8"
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
    """The weights are packed when they are first needed, unless training has left them so."""

    def __init__(
        self,
        weights: Weights,
        precision: Precision,
        threads: int,
        parameters: Parameters | None = None,
    ) -> None:
        self.weights, self.asked_precision, self.threads = weights, precision, threads
        self.precision = resolve_precision(precision)
        self.training_precision = resolve_precision(precision, training=True)
        self._parameters = parameters if self.precision == self.training_precision else None

    def pack(self) -> Parameters:
        parameters = self._parameters
        if parameters is None:
            parameters = self._parameters = self.weights.layout.pack(self.weights, self.precision)
        return parameters

    @contextmanager
    def workspace(self) -> Iterator[Workspace]:
        with _borrowed_arena() as arena:
            yield Workspace(self.pack(), arena, self.threads)
