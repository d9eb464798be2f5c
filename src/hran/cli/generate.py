"""hran generate, and hran rank."""

import json
import sys
from dataclasses import asdict
from typing import Any

import click

import hran
from hran.assist import ranking
from hran.cli import options
from hran.cli.contexts import at, lines_of, read_candidates, read_contexts
from hran.common.terminal import printable
from hran.models.language_model import WHOLE_DISTRIBUTION
from hran.text.passages import Passage


def _prefixes(
    path: str | None, model: hran.LanguageModel, prefix: str | None, count: int | None
) -> list[str]:
    if path is not None and prefix is not None:
        raise click.UsageError("give a language model a file of prefixes or --prefix, not both")
    if path is None and (prefix is not None or count is not None or sys.stdin.isatty()):
        return [prefix or ""]
    prefixes = []
    for place, line in lines_of(path or "-"):
        prefixes.append(line)
        with at(place):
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
        replies = model.generate_batch(read_contexts(contexts or "-", model), **search)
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
    """Order the replies in CANDIDATES, one a line or from `hran replies`, for each context."""
    replies = read_candidates(candidates, contexts)
    model = options.load_as(hran.HRAN, path, given)
    approved = model.candidates(replies)
    for number, context in enumerate(read_contexts(contexts, model)):
        best = model.rank(context, approved, by=by)[:top]
        if as_json:
            click.echo(json.dumps(list(map(asdict, best))))
        else:
            lines = (f"{ranked.score:8.2f}  {printable(ranked.text)}" for ranked in best)
            click.echo("\n" * bool(number) + "\n".join(lines))
