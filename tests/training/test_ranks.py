"""Training under a real mpiexec."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import hran
from helpers import shop_dialogues, write_eou

MPIEXEC = shutil.which("mpiexec", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
OPTIONS = "data.txt --hidden-size 24 --dropout 0 --precision float32 --threads 1"
TRAIN = ["-m", "hran", "train", *OPTIONS.split()]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_eou(tmp_path / "data.txt", shop_dialogues())


def start(ranks, *arguments):
    command = [MPIEXEC, "-n", str(ranks)] * (ranks > 0) + [sys.executable, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
    return subprocess.Popen(command, text=True, **pipes)


def finish(process, succeeds=True):
    try:
        output = process.communicate(timeout=60)[0]
    finally:
        process.kill()
    assert (process.returncode == 0) == succeeds, output
    return output


def assert_alike(path, other):
    for (name, found), wanted in zip(
        hran.load(path).weights.items(), hran.load(other).weights.values(), strict=True
    ):
        assert_allclose(found, wanted, 0, 1e-3, err_msg=name)


@pytest.mark.parametrize(
    ("command", "tokens"), [("train", "64"), ("train", "6"), ("lm train", "64")]
)
def test_three_ranks_follow_one_process(command, tokens):
    """With six tokens, an update has one response, so two of the shares are empty."""
    arguments = f"-m hran {command} {OPTIONS} --epochs 1 --batch-tokens {tokens}".split()
    alone = finish(start(0, *arguments, "-o", "alone"))
    shared = finish(start(3, *arguments, "-o", "shared", "--mpi"))
    assert_alike("shared", "alone")
    assert shared.count("epoch 1: loss") == shared.count("saved") == 1
    assert len({text.split("validation perplexity ")[1][:4] for text in (alone, shared)}) == 1


def test_a_killed_rank_ends_the_job_and_another_number_of_ranks_resumes():
    arguments = [*TRAIN, "--epochs", "12", "--learning-rate", "0.0003", "--mpi"]
    finish(start(1, *arguments, "-o", "unbroken"))
    script = """
        import itertools, os, runpy, signal
        from hran.training.learner import Learner
        from mpi4py import MPI
        calls, add_gradient = itertools.count(), Learner.add_gradient

        def dying(*arguments):
            if MPI.COMM_WORLD.rank == 1 and next(calls) == 50:
                os.kill(os.getpid(), signal.SIGKILL)
            return add_gradient(*arguments)

        Learner.add_gradient = dying
        runpy.run_module("hran")
    """
    finish(start(2, "-c", textwrap.dedent(script), *arguments[2:], "-o", "m"), succeeds=False)
    assert "resuming" in finish(start(3, *arguments, "-o", "m", "--resume"))
    assert_alike("m", "unbroken")


def test_a_signal_to_one_rank_saves_the_run():
    script = """
        import hran, itertools, signal
        from hran.training.learner import Learner
        from mpi4py import MPI
        calls, add_gradient = itertools.count(1), Learner.add_gradient

        def stopped(*arguments):
            if MPI.COMM_WORLD.rank == 1 and next(calls) == 3:
                signal.raise_signal(signal.SIGTERM)
            return add_gradient(*arguments)

        Learner.add_gradient = stopped
        hran.train("data.txt", output="m", hidden_size=8, epochs=1, comm=MPI.COMM_WORLD)
    """
    finish(start(2, "-c", textwrap.dedent(script)), succeeds=False)
    output = finish(start(2, *TRAIN[:4], "-o", "m", "--resume", "--mpi"))
    assert "resuming after update 3\n" in output


def test_mpi4py_without_an_mpi_is_named(monkeypatch):
    monkeypatch.setenv("MPI4PY_LIBMPI", "/absent/libmpi.so")
    output = finish(start(0, *TRAIN, "--mpi", "-o", "m"), succeeds=False)
    assert output.startswith("Error: mpi4py found no MPI")


def test_the_clock_is_read_once_for_all_and_cores_are_shared():
    output = finish(
        start(2, *TRAIN[:-2], "--max-minutes", "0.02", "--patience", "999", "--mpi", "-o", "m")
    )
    assert f"on {max(1, hran.runtime.threads.default_threads(2, 2))} thread" in output
    assert output.count("saved m") == 1


def test_a_mistake_is_told_once():
    output = finish(start(2, *TRAIN, "--mpi", "-o", "absent/m"), succeeds=False)
    assert output.count("No such file") == 1
    assert "Traceback" not in output


def test_an_error_in_one_rank_of_a_script_ends_the_job():
    script = """
        import hran
        from hran.training.learner import Learner
        from mpi4py import MPI
        if MPI.COMM_WORLD.rank == 1:
            Learner.add_gradient = lambda *arguments: 1 / 0
        hran.train("data.txt", hidden_size=8, comm=MPI.COMM_WORLD)
    """
    assert "ZeroDivisionError" in finish(start(2, "-c", textwrap.dedent(script)), succeeds=False)


def test_bad_data_in_one_rank_of_a_fit_ends_the_job():
    script = """
        import hran
        from mpi4py import MPI
        comm, words = MPI.COMM_WORLD, hran.WordTokenizer.train(["yes no"])
        hran.HRAN(hran.Config(8, 8, 8), words).fit([["yes", "no"][comm.rank :]], comm=comm)
    """
    output = finish(start(2, "-c", textwrap.dedent(script)), succeeds=False)
    assert "Error in rank 1: there is no response" in output


def test_a_callback_on_rank_0_alone_stops_all_and_other_data_is_refused():
    script = """
        import hran
        from mpi4py import MPI
        comm, options = MPI.COMM_WORLD, {"hidden_size": 8, "progress": False}
        halt = None if comm.rank else lambda epoch: epoch.epoch < 2
        model = hran.train("data.txt", comm=comm, callback=halt, **options)
        print(f"{len(model.history)} epochs\\n", end="", flush=True)
        model.fit([["no", "red " * comm.rank]], comm=comm)
    """
    output = finish(start(2, "-c", textwrap.dedent(script)), succeeds=False)
    assert output.count("2 epochs") == 2
    assert "rank 1 differs from rank 0 in data" in output


def test_another_mpis_launcher_is_named(monkeypatch):
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "4")
    output = finish(start(0, *TRAIN, "--mpi", "-o", "m"), succeeds=False)
    assert "Open MPI's mpiexec started 4 processes, but each sees itself as rank 0" in output
