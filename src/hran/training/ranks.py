"""The processes that share a run. Without MPI there is one."""

from __future__ import annotations

import socket
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from hran.arrays import Floats, Ints
from hran.threads import allowed_cores, default_threads, resolve_threads

T = TypeVar("T")


class Ranks:
    def __init__(self, comm: Any = None) -> None:
        self.comm = comm
        self.rank: int = 0 if comm is None else comm.Get_rank()
        self.size: int = 1 if comm is None else comm.Get_size()

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def threads(self, asked: int | None) -> int:
        """By default, the ranks that may run on the same cores of one host divide them."""
        if self.size == 1:
            return resolve_threads(asked)
        host, cores = socket.gethostname(), allowed_cores()
        places = self.comm.allgather((host, cores))
        rivals = sum(other == host and not cores.isdisjoint(theirs) for other, theirs in places)
        neighbours = sum(other == host for other, _ in places)
        return resolve_threads(default_threads(rivals, neighbours) if asked is None else asked)

    def add_up(self, sums: Floats | np.ndarray[Any, np.dtype[np.float64]]) -> None:
        """Replace each rank's array by the sum of them all."""
        if self.size > 1:
            from mpi4py import MPI

            self.comm.Allreduce(MPI.IN_PLACE, sums)

    def copy_from_leader(self, array: Floats) -> None:
        if self.size > 1:
            self.comm.Bcast(array)

    def decide(self, work: Callable[[], T]) -> T:
        """Rank 0 alone does the work. Every rank gets its result, or raises its error."""
        if self.size == 1:
            return work()
        outcome: Any = None
        if self.leads:
            try:
                outcome = work(), None
            except Exception as error:
                outcome = None, error
        result, failure = self.comm.bcast(outcome)
        if failure is not None:
            raise failure
        return result  # type: ignore[no-any-return]

    def share(self, batch: Ints, costs: Ints) -> Ints:
        """This rank's run of a batch's responses. It may be empty."""
        if self.size == 1:
            return batch
        middles = (np.cumsum(costs) - costs / 2) / costs.sum()
        return batch[(middles * self.size).astype(int) == self.rank]
