"""hran train, and hran lm train."""

import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import hran
from hran.cli import options
from hran.cli.options import switch, value
from hran.common.extras import require

training = options.together(
    click.argument("data", nargs=-1, required=True),
    value("-o --output", str, "The model file to write.", required=True, metavar="MODEL"),
    switch("--mpi", "Share the work among the ranks of mpiexec."),
)


def _leave(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


def _run(
    recipe: Callable[..., Any], data: tuple[str, ...], mpi: bool, given: dict[str, Any]
) -> None:
    comm = require("mpi4py.MPI").COMM_WORLD if mpi else None
    fatal = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    try:
        for number in fatal:  # so that they tidy up as Ctrl-C does
            signal.signal(number, _leave)
        recipe(list(map(Path, data)), comm=comm, **options.given(given))
    except (KeyboardInterrupt, SystemExit) as stop:
        saved = Path(f"{given['output']}.checkpoint").exists()
        with suppress(OSError):
            click.echo("\nInterrupted." + " Add --resume to go on." * saved, err=True)
        raise SystemExit(getattr(stop, "code", 128 + signal.SIGINT)) from None
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        try:
            click.echo(err=True, nl=False)
        except OSError:  # nobody reads it any more, which Python would count as a failure at exit
            sys.stderr = None


@click.command()
@training
@options.of(hran.TrainOptions)
def train(data: tuple[str, ...], mpi: bool, **given: Any) -> None:
    """Train a model on files of dialogues."""
    _run(hran.train, data, mpi, given)


@click.group()
def lm() -> None:
    """Train a GRU language model."""


@lm.command("train")
@training
@options.of(hran.LanguageTrainOptions)
def train_language_model(data: tuple[str, ...], mpi: bool, **given: Any) -> None:
    """Train a language model on sentences, one a line, or on the utterances of dialogues."""
    _run(hran.train_language_model, data, mpi, given)
