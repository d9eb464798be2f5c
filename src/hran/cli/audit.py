"""hran audit."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import hran
from hran.cli import options
from hran.common.terminal import printable
from hran.recipes.audit import AuditOptions


@click.command()
@click.argument("path", metavar="MODEL")
@click.argument("data", nargs=-1, required=True)
@options.value("--max-details", int, "Try a sample of so many.  [default: 2000]")
@options.as_json
@options.running
@options.of(AuditOptions)
def audit(path: str, data: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Try to draw the rare details of DATA out of a model. Exits with 1 if any come out."""
    model = options.load(path, given)
    found = hran.audit(model, list(map(Path, data)), **options.given(given))
    if as_json:
        click.echo(json.dumps(asdict(found)))
    else:
        for leak in found.leaks:
            click.echo(printable(f"{leak.detail}, {leak.how}: {leak.text}"))
        click.echo(
            f"{len(found.leaks):,} came out, of {found.tried:,} tried and {found.rare:,} rare"
        )
    raise SystemExit(bool(found.leaks))
