"""Time the five jobs on more and more threads. Under mpiexec with --mpi, time training instead."""

import argparse
from functools import partial

import workload
from hran._core.product.formats import FORMATS
from hran.runtime.threads import default_threads
from jobs import JOBS, Ours, prepare
from timing import passes


def over_threads(args: argparse.Namespace, size: workload.Size) -> None:
    dialogues, weights = workload.made_dialogues(size.vocabulary), workload.random_weights(size)
    counts = args.threads or [2**n for n in range(default_threads().bit_length())]
    print(f"{'threads':8}" + "".join(f"{job:>16}" for job in JOBS))
    first: dict[str, float] = {}
    for threads in counts:
        model, cells = Ours(weights, args.precision, threads), []
        for job in JOBS:
            batches = (8 if size.hidden < 600 else 2) * (min(threads, 8) if job == "score" else 2)
            calls, tokens = prepare(job, model, dialogues, batches, 5)
            rate = tokens / passes(calls, args.seconds).sum(1).min()
            cells.append(f"{rate:,.0f} {rate / first.setdefault(job, rate):5.2f}x")
        print(f"{threads:<8}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


def over_ranks(args: argparse.Namespace, size: workload.Size) -> None:
    """Each rank has one thread, and 1,000 tokens of each update."""
    from mpi4py import MPI

    comm, ranks = MPI.COMM_WORLD, MPI.COMM_WORLD.Get_size()
    model = Ours(workload.random_weights(size), args.precision, 1).model
    count = ranks * (400 if size.hidden < 600 else 40)
    dialogues = list(map(workload.text, (workload.made_dialogues(size.vocabulary) * ranks)[:count]))
    fit = partial(model.fit, dialogues, epochs=3, batch_tokens=1000 * ranks, progress=False)
    rate = max(epoch.tokens_per_second for epoch in fit(comm=comm))
    if comm.Get_rank() == 0:
        print(f"{ranks} ranks: {rate:,.0f} tokens/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="base", help="base, paper, or V,E,H,A")
    parser.add_argument("--precision", choices=["auto", *FORMATS[:-1]], default="auto")
    parser.add_argument("--threads", type=int, nargs="+", help="by default 1, 2, 4 and so on")
    parser.add_argument("--seconds", type=float, default=2, help="the least time for a job")
    parser.add_argument("--mpi", action="store_true")
    args = parser.parse_args()
    (over_ranks if args.mpi else over_threads)(args, workload.Size.parse(args.size))


if __name__ == "__main__":
    main()
