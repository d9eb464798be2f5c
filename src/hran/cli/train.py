"""hran train, and hran lm train."""

from __future__ import annotations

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
from hran.extras import require

training = options.together(
    click.argument("data", nargs=-1, required=True),
    value("-o --output", str, "The model file to write.", required=True, metavar="MODEL"),
    value("--valid", str, "Validation data.  [default: some is held out]", metavar="DATA"),
    value("--epochs", int, "At most so many.  [default: until validation stalls]"),
    value("--max-minutes", float, "Fit the run into this time."),
    switch("--resume", "Go on from the checkpoint, if there is one."),
    options.overwrite,
    options.no_mask,
    value("--tokenizer", ("subword", "word"), "[default: subword]"),
    switch("--lowercase", "Read all text in lower case."),
    value("--vocab-size", int, "At most so many tokens.  [default: by the data's size]"),
    value("--hidden-size", int, "[default: 256, or 384 for a language model]"),
    value("--embedding-size", int, "[default: the hidden size]"),
    switch("--tie-embeddings/--no-tie-embeddings", "One matrix for input and output words."),
    value("--init", str, "A saved model to fine-tune.", metavar="MODEL"),
    value("--vectors", str, "word2vec or GloVe text to start from.", metavar="FILE"),
    value("--batch-tokens", int, "Response tokens an update.  [default: by the data's size]"),
    value("--optimizer", ("adam", "adadelta"), "[default: adam]"),
    value("--learning-rate", float, "Its peak."),
    value("--schedule", ("linear", "halving"), "[default: linear, if the end is known]"),
    value("--dropout", float, "Its rate."),
    value("--weight-decay", float, "As a share of the learning rate."),
    value("--patience", int, "Epochs without improvement before stopping.  [default: 3]"),
    value("--checkpoint-minutes", float, "Between checkpoints in an epoch.  [default: 3]"),
    value("--seed", int, "[default: 0]"),
    value("--log", str, "Write a line of JSON for each epoch.", metavar="FILE"),
    value("--plot", str, "Draw the learning curve.", metavar="PICTURE"),
    value("--precision", ("auto", "float32", "bfloat16"), "[default: auto]"),
    options.threads,
    switch("--mpi", "Share the work among the ranks of mpiexec."),
    switch("--progress/--quiet", "Report on standard error.  [default: progress]"),
    options.reading,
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
        recipe(list(map(Path, data)), comm=comm, **given)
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
@options.speaker
@value("--attention-size", int, "[default: the hidden size]")
@value("--max-context", int, "Utterances that a reply can see.  [default: 10]")
@value("--preset", ("paper",), "The authors' sizes and optimiser.")
@switch("--word-attention/--no-word-attention", "An ablation of the paper.")
@switch("--utterance-attention/--no-utterance-attention", "Another; without both it is HRED.")
@switch("--utterance-feedback/--no-utterance-feedback", "Whether word attention sees l[i+1].")
@switch("--flat-context", "Join the context into one utterance: attention seq2seq.")
def train(data: tuple[str, ...], mpi: bool, **given: Any) -> None:
    """Train a model on files of dialogues."""
    _run(hran.train, data, mpi, given)


@click.group()
def lm() -> None:
    """Train a GRU language model."""


@lm.command("train")
@training
@value("--layers", int, "[default: 1]")
@value("--preset", ("classic",), "8,000 words and 100 units.")
def train_language_model(data: tuple[str, ...], mpi: bool, **given: Any) -> None:
    """Train a language model on sentences, one a line, or on the utterances of dialogues."""
    _run(hran.train_language_model, data, mpi, given)
