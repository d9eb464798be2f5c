"""hran suggest, hran replies and hran calibrate."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import click

import hran
from hran.cli import options
from hran.cli.contexts import read_candidates, read_contexts
from hran.cli.options import value
from hran.common.files import replacing
from hran.common.terminal import printable
from hran.data.readers.approved import as_table
from hran.recipes.audit import AuditOptions
from hran.runtime.tensor_file import ModelFile


def as_lines(suggestions: list[hran.Suggestion]) -> str:
    lines = [f"{each.confidence:4.0%}  {printable(each.text)}" for each in suggestions]
    return "\n".join(lines or ["   -  (no suggestion)"])


@click.command()
@click.argument("path", metavar="MODEL")
@click.argument("contexts", default="-")
@value("-n n", int, "The most suggestions for each context.  [default: 3]")
@value("--min-confidence", float, "Withhold any below this; 0 withholds none.  [default: fitted]")
@value("--among --approved among", str, "Choose among the replies in this file.", metavar="FILE")
@value("--typed", str, "Complete this start of a reply instead.")
@options.as_json
@options.running
def suggest(
    path: str, contexts: str, among: str | None, typed: str | None, as_json: bool, **given: Any
) -> None:
    """Suggest replies, each with its confidence, to each line of CONTEXTS or standard input.

    A line is one context: its turns have __eou__ or tabs between them, or are a JSON list.
    """
    model = options.load_as(hran.HRAN, path, given)
    if among is not None:
        given["among"] = model.candidates(read_candidates(among, contexts))
    if typed is not None and options.given(given):
        raise click.UsageError("--typed takes none of -n, --min-confidence and --among")
    for number, context in enumerate(read_contexts(contexts, model)):
        if typed is not None:
            offer = model.complete(context, typed)
            shown = as_lines([offer] if offer.text else [])
            click.echo(json.dumps(asdict(offer)) if as_json else shown)
        else:
            found = model.suggestions(context, **options.given(given))
            shown = "\n" * bool(number) + as_lines(found)
            click.echo(json.dumps(list(map(asdict, found))) if as_json else shown)


@click.command()
@click.argument("data", nargs=-1, required=True)
@value("-o --output", str, "The file to write: CSV, or JSON with --json.", metavar="FILE")
@value("--min-count", int, "Of the customers who were sent a reply.  [default: 3]")
@value("--limit", int, "The most replies to list.  [default: 2000]")
@options.as_json
@options.overwrite
@options.speaker
@options.of(AuditOptions)
def replies(data: tuple[str, ...], output: str | None, as_json: bool, **given: Any) -> None:
    """List the replies that agents send again and again, for a person to approve."""
    options.claim([output], list(data), given)
    found = hran.common_replies(list(map(Path, data)), **options.given(given))
    if not found:
        raise ValueError("no reply was sent to so many customers; try a lower --min-count")
    if output is not None:
        text = "\ufeff" + as_table(map(astuple, found))  # the mark tells a spreadsheet of UTF-8
        if as_json or output.lower().endswith(".json"):
            text = json.dumps(list(map(asdict, found)), ensure_ascii=False, indent=1)
        with replacing(output) as draft:
            draft.write_bytes(text.encode())
        click.echo(f"wrote {len(found):,} replies to {printable(output)}", err=True)
    elif as_json:
        click.echo(json.dumps(list(map(asdict, found))))
    else:
        click.echo("\n".join(f"{reply.count:7,}  {printable(reply.text)}" for reply in found))


@click.command()
@click.argument("path", metavar="MODEL")
@click.argument("data", nargs=-1, required=True)
@value("-o --output", str, "Write a copy instead.", metavar="FILE")
@options.overwrite
@options.speaker
@options.running
@options.reading
def calibrate(path: str, data: tuple[str, ...], output: str | None, **given: Any) -> None:
    """Fit a model's confidence to DATA that it has not learnt, and store that in MODEL."""
    file = ModelFile(path)
    model = options.load_as(hran.HRAN, path, given)
    if output is None and model.calibration.exchanges and not given["overwrite"]:
        raise FileExistsError(f"{path} is calibrated already; add --overwrite, or -o for a copy")
    given["overwrite"] = given["overwrite"] or output is None
    options.claim([output or path], [*data] if output is None else [*data, path], given)
    hran.calibrate(model, list(map(Path, data)), **options.given(given))
    model.calibration.rewrite(file, output or path)
    click.echo(f"{printable(output or path)}: {model.calibration}", err=True)
