"""The processes that share a run. Without MPI there is one."""

import os
import socket
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from hran.common.arrays import Floats, Ints
from hran.common.errors import USERS_MISTAKES, describe
from hran.common.extras import require
from hran.data import batches
from hran.runtime.threads import allowed_cores, default_threads, resolve_threads

# Where launchers put the number of processes that they started.
LAUNCHERS = {
    "OMPI_COMM_WORLD_SIZE": "Open MPI's mpiexec",
    "PMI_SIZE": "the mpiexec of MPICH or Intel MPI",
    "SLURM_STEP_NUM_TASKS": "Slurm's srun",
}


def _check_launcher() -> None:
    mpi = require("mpi4py.MPI")
    for variable, launcher in LAUNCHERS.items():
        started = os.environ.get(variable, "")
        if started.isdecimal() and mpi.COMM_WORLD.Get_size() == 1 < int(started):
            raise ValueError(
                f"{launcher} started {started} processes, but each sees itself as rank 0 of 1, "
                f"since mpi4py uses another MPI ({mpi.get_vendor()[0]}); use that MPI's launcher"
            )


class Ranks:
    def __init__(self, comm: Any = None) -> None:
        if comm is not None:
            if not hasattr(comm, "Allreduce"):
                raise TypeError(f"comm must be an mpi4py communicator, not {comm!r}")
            _check_launcher()
        self.comm = comm
        self.rank: int = 0 if comm is None else comm.Get_rank()
        self.size: int = 1 if comm is None else comm.Get_size()

    def __enter__(self) -> Ranks:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """An error in one rank ends them all, since the others would wait for it for ever."""
        if error is None or self.size == 1:
            return
        time.sleep(0 if self.leads else 2)  # if rank 0 has failed too, it alone speaks
        if isinstance(error, USERS_MISTAKES):
            print(f"Error in rank {self.rank}: {describe(error)}", file=sys.stderr, flush=True)
        elif isinstance(error, Exception):
            traceback.print_exception(error)
        time.sleep(0.2)  # for the launcher to pass the message on
        self.comm.Abort(1)
        os._exit(1)  # MPICH's abort can return before the launcher acts on it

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
            self.comm.Allreduce(require("mpi4py.MPI").IN_PLACE, sums)

    def copy_from_leader(self, array: Floats) -> None:
        if self.size > 1:
            self.comm.Bcast(array)

    def decide[T](self, work: Callable[[], T]) -> T:
        """Rank 0 alone does the work, and every rank gets its result."""
        if self.size == 1:
            return work()
        return self.comm.bcast(work() if self.leads else None)  # type: ignore[no-any-return]

    def share(self, batch: Ints, costs: Ints) -> Ints:
        """This rank's run of a batch's responses. It may be empty."""
        return batch if self.size == 1 else batches.share(batch, costs, self.rank, self.size)
