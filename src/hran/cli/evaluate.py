"""hran eval."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import hran
from hran.cli import options
from hran.cli.options import switch, value
from hran.common.extras import require
from hran.common.files import replacing
from hran.common.options import settle
from hran.common.terminal import printable
from hran.plots import canvas, plot_usefulness

LABELS = {
    "perplexity": ("perplexity", ".2f"),
    "bleu": ("BLEU", ".2f"),
    "distinct_1": ("distinct-1", ".4f"),
    "distinct_2": ("distinct-2", ".4f"),
    "mean_length": ("mean length, in words", ".1f"),
    **{f"recall_{k}_of_10": (f"recall at {k} among 10", ".1%") for k in (1, 2, 5)},
    "map": ("MAP", ".3f"),
    "mrr": ("MRR", ".3f"),
    "context_swap_rise": ("perplexity, contexts swapped", "+.1%"),
    "responses": ("responses", ","),
}
SUGGESTIONS = {
    "usable_first": "the first is usable",
    "usable_of_three": "one of three is usable",
    "all_differ": "all three differ",
    "invented_numbers": "a number is invented",
    "repeated_numbers": "a given number is repeated",
    "calibration_error": "calibration error",
    "shown": "shown by default",
    "usable_when_shown": "usable when shown",
    "keys_saved": "keys saved by type-ahead",
    "completions_accepted": "completions accepted",
}


def _cell(figure: float | None, form: str) -> str:
    return f"{'-' if figure is None else format(figure, form):>10}"


def _print(metrics: dict[str, float | None]) -> None:
    for name, figure in metrics.items():
        if name.removeprefix("search_") not in SUGGESTIONS:
            label, form = LABELS.get(name, (name.replace("_", " "), ".3f"))
            click.echo(f"{label:30}{_cell(figure, form)}")
    if "shown" in metrics:
        click.echo(f"\n{'suggestions':30}{'hran':>10}{'search':>10}")
        for name, label in SUGGESTIONS.items():
            figures = [metrics[key] for key in (name, f"search_{name}") if key in metrics]
            click.echo(f"{label:30}" + "".join(_cell(figure, ".1%") for figure in figures))


@click.command("eval")
@click.argument("path", metavar="MODEL")
@click.argument("data", nargs=-1, required=True)
@options.as_json
@switch("--perplexity-only", "Skip the figures that take longer.")
@value("--max-responses", int, "Take those figures from a sample of this size.")
@value("--replies", str, "Write each context, reply and reference as JSON Lines.", metavar="FILE")
@value("--vectors", str, "word2vec or GloVe text, for the embedding metrics.", metavar="FILE")
@value("--train", Path, "The training data, for the search.", multiple=True, metavar="DATA")
@value("--plot", str, "Draw usable against shown, as PNG, SVG or PDF.", metavar="FILE")
@options.overwrite
@options.speaker
@options.searching
@options.running
@options.reading
def evaluate(
    path: str,
    data: tuple[str, ...],
    as_json: bool,
    replies: str | None,
    plot: str | None,
    **given: Any,
) -> None:
    """Measure a model on held-out data. A language model gets its perplexity."""
    if plot is not None:
        canvas.picture_format(plot)
        require("matplotlib")
    options.claim([replies, plot], [path, *data, *given["train"]], given)
    search, read = (
        options.take_search(given),
        settle(hran.ReadOptions, options.take(given, hran.ReadOptions)),
    )
    model = options.load(path, given)
    if (replies or plot) and (given["perplexity_only"] or not isinstance(model, hran.HRAN)):
        flag = "--replies" if replies else "--plot"
        raise click.UsageError(f"{flag} needs a dialogue model, and more than the perplexity")
    result = hran.evaluate(
        model, list(map(Path, data)), read=read, **search, **options.given(given)
    )
    for note in result.notes:
        click.echo(f"Note: {printable(note)}", err=True)
    if replies is not None:
        with replacing(replies) as draft, draft.open("w", encoding="utf-8") as file:
            for exchange in result.exchanges:
                print(json.dumps(asdict(exchange), ensure_ascii=False), file=file)
    if plot is not None:
        plot_usefulness(result.offers, plot, result.metrics["shown"])
    if as_json:
        click.echo(json.dumps(result.metrics))
    else:
        _print(result.metrics)
