"""Running as one rank of an MPI job."""

from __future__ import annotations

import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hran.cli.errors import USERS_MISTAKES, describe
from hran.extras import require

# Where launchers put the number of processes that they started.
LAUNCHERS = {
    "OMPI_COMM_WORLD_SIZE": "Open MPI's mpiexec",
    "PMI_SIZE": "the mpiexec of MPICH or Intel MPI",
    "SLURM_STEP_NUM_TASKS": "Slurm's srun",
}


def _launched() -> tuple[int, str]:
    for variable, launcher in LAUNCHERS.items():
        if os.environ.get(variable, "").isdecimal():
            return int(os.environ[variable]), launcher
    return 1, ""


@contextmanager
def job_of_ranks(mpi: bool) -> Iterator[Any]:
    """Yields the communicator, or None. An error in one rank ends them all."""
    if not mpi:
        yield None
        return
    library = require("mpi4py.MPI")
    comm, (processes, launcher) = library.COMM_WORLD, _launched()
    if comm.Get_size() == 1 < processes:
        raise ValueError(
            f"{launcher} started {processes} processes, but each sees itself as rank 0 of 1, since "
            f"mpi4py uses another MPI ({library.get_vendor()[0]}); use that MPI's own launcher"
        )
    try:
        yield comm
    except BaseException as error:
        if comm.Get_size() == 1:
            raise
        time.sleep(0 if comm.Get_rank() == 0 else 2)  # if rank 0 has failed too, it alone speaks
        if isinstance(error, USERS_MISTAKES):
            print(
                f"Error in rank {comm.Get_rank()}: {describe(error)}", file=sys.stderr, flush=True
            )
        elif isinstance(error, Exception):
            traceback.print_exc()
        time.sleep(0.2)  # for the launcher to pass the message on
        comm.Abort(1)
