"""hran eval."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import hran
from hran.cli import options
from hran.cli.options import switch, value
from hran.common.files import replacing
from hran.common.options import settle
from hran.common.terminal import printable

LABELS = {
    "perplexity": ("perplexity", ".2f"),
    "bleu": ("BLEU", ".2f"),
    "distinct_1": ("distinct-1", ".4f"),
    "distinct_2": ("distinct-2", ".4f"),
    "mean_length": ("mean length, in words", ".1f"),
    "recall_1_of_10": ("recall at 1 among 10", ".1%"),
    "context_swap_rise": ("perplexity, contexts swapped", "+.1%"),
    "responses": ("responses", ","),
}


@click.command("eval")
@click.argument("path", metavar="MODEL")
@click.argument("data", nargs=-1, required=True)
@options.as_json
@switch("--perplexity-only", "Skip the figures that take longer.")
@value("--max-responses", int, "Take those figures from a sample of this size.")
@value("--replies", str, "Write each context, reply and reference as JSON Lines.", metavar="FILE")
@value("--vectors", str, "word2vec or GloVe text, for the embedding metrics.", metavar="FILE")
@options.overwrite
@options.speaker
@options.searching
@options.running
@options.reading
def evaluate(
    path: str, data: tuple[str, ...], as_json: bool, replies: str | None, **given: Any
) -> None:
    """Measure a model on held-out data. A language model gets its perplexity."""
    options.claim(replies, [path, *data], given)
    search, read = (
        options.take_search(given),
        settle(hran.ReadOptions, options.take(given, hran.ReadOptions)),
    )
    model = options.load(path, given)
    if replies is not None and (given["perplexity_only"] or not isinstance(model, hran.HRAN)):
        raise click.UsageError("--replies needs a dialogue model, and more than the perplexity")
    result = hran.evaluate(
        model, list(map(Path, data)), read=read, **search, **options.given(given)
    )
    for note in result.notes:
        click.echo(f"Note: {printable(note)}", err=True)
    if replies is not None:
        with replacing(replies) as draft, draft.open("w", encoding="utf-8") as file:
            for exchange in result.exchanges:
                print(json.dumps(asdict(exchange), ensure_ascii=False), file=file)
    if as_json:
        click.echo(json.dumps(result.metrics))
        return
    for name, figure in result.metrics.items():
        label, form = LABELS.get(name, (name.replace("_", " "), ".3f"))
        click.echo(f"{label:30}{'-' if figure is None else format(figure, form):>10}")
