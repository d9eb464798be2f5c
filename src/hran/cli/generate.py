"""hran generate, and hran rank."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import click

import hran
from hran.assist import ranking
from hran.cli import options
from hran.common.terminal import printable
from hran.data.readers.source import open_source
from hran.data.readers.text_lines import split_context
from hran.models.language_model import WHOLE_DISTRIBUTION
from hran.models.prompts import newest_turns
from hran.text.passages import Passage
from hran.text.tokenizer import check_characters


def _lines(path: str) -> Iterator[tuple[str, str]]:
    """The place and the text of each line that is not blank. "-" is standard input."""
    if path == "-" and sys.stdin.isatty():
        click.echo("Type one on each line, then Ctrl-D. To talk, use `hran chat`.", err=True)
    with open_source(sys.stdin.buffer if path == "-" else path) as source:
        for number, line in enumerate(source.lines(), 1):
            if line.strip():
                yield f"{source.name}, line {number}", line


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _contexts(path: str, model: hran.HRAN) -> list[list[str]]:
    contexts = []
    for place, line in _lines(path):
        with _at(place):
            contexts.append(split_context(line))
            for turn in newest_turns(contexts[-1], model.config.depth):
                check_characters(turn)
    if not contexts:
        raise ValueError("the context is empty: give one on each line, with __eou__ between turns")
    return contexts


def _prefixes(
    path: str | None, model: hran.LanguageModel, prefix: str | None, count: int | None
) -> list[str]:
    if path is not None and prefix is not None:
        raise click.UsageError("give a language model a file of prefixes or --prefix, not both")
    if path is None and (prefix is not None or count is not None or sys.stdin.isatty()):
        return [prefix or ""]
    prefixes = []
    for place, line in _lines(path or "-"):
        prefixes.append(line)
        with _at(place):
            Passage(model.tokenizer, [], False).response(line)
    return prefixes or [""]


@click.command()
@click.argument("path", metavar="MODEL")
@click.argument("contexts", required=False)
@options.value("--count", click.IntRange(1), "Sentences for a language model to sample.")
@options.as_json
@options.searching
@options.running
def generate(
    path: str, contexts: str | None, count: int | None, as_json: bool, **given: Any
) -> None:
    """Reply to each line of the file CONTEXTS, or of standard input.

    A line is one context: its turns have __eou__ or tabs between them, or are a JSON list.
    A language model completes each line instead, or else --prefix. With --count, it reads
    standard input only if CONTEXTS is -.
    """
    if count is not None:
        given |= {**WHOLE_DISTRIBUTION, **options.given(given)}
    search, model = options.take_search(given), options.load(path, given)
    if isinstance(model, hran.HRAN):
        if count is not None:
            raise click.UsageError("--count is for language models")
        replies = model.generate_batch(_contexts(contexts or "-", model), **search)
    else:
        prefixes = _prefixes(contexts, model, search.pop("prefix", None), count)
        replies = model.generate_batch([p for p in prefixes for _ in range(count or 1)], **search)
    for reply in replies:
        click.echo(json.dumps(asdict(reply)) if as_json else printable(reply.text))


@click.command()
@click.argument("path", metavar="MODEL")
@click.argument("candidates")
@click.argument("contexts", default="-")
@options.value(
    "--top", click.IntRange(1), "How many to print for each context.", default=3, show_default=True
)
@options.value("--by", ranking.SCORES, "The score.", default=ranking.DEFAULT, show_default=True)
@options.as_json
@options.running
def rank(
    path: str, candidates: str, contexts: str, top: int, by: ranking.By, as_json: bool, **given: Any
) -> None:
    """Order the approved replies in CANDIDATES, one a line, for each context."""
    if candidates == contexts == "-":
        raise click.UsageError("CANDIDATES and CONTEXTS cannot both be standard input")
    model = options.load_as(hran.HRAN, path, given)
    if not (approved := model.candidates(line.strip() for _, line in _lines(candidates))):
        raise ValueError(f"{candidates} is empty")
    for number, context in enumerate(_contexts(contexts, model)):
        best = model.rank(context, approved, by=by)[:top]
        if as_json:
            click.echo(json.dumps(list(map(asdict, best))))
        else:
            lines = (f"{ranked.score:8.2f}  {printable(ranked.text)}" for ranked in best)
            click.echo("\n" * bool(number) + "\n".join(lines))
