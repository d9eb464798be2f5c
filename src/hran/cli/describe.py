"""hran data, and hran info."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import click

import hran
from hran._core.runtime import team
from hran._core.vector import simd
from hran.cli import options
from hran.common.options import settle
from hran.common.terminal import printable
from hran.data.dataset import Dataset
from hran.data.readers.reader import ReadOptions
from hran.data.summary import summarize
from hran.runtime.engine import resolve_precision
from hran.runtime.threads import resolve_threads


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="DATA...")
@options.speaker
@options.of(hran.TrainOptions, "mask")
@options.reading
def data(files: tuple[str, ...], speaker: str | None, mask: bool | None, **given: Any) -> None:
    """Show what training would understand of some files."""
    dataset = Dataset.load(files, settle(ReadOptions, given), speaker)
    click.echo(summarize(dataset, masked=mask is not False, detailed=True))


@click.command()
@click.argument("path", metavar="[MODEL]", required=False)
def info(path: str | None) -> None:
    """Show the kernel set and the threads, and a model's settings."""
    rows: dict[str, Any] = {
        "hran": hran.__version__,
        "kernel set": f"{simd.selected()} (of {', '.join(simd.supported())})",
        "auto precision": resolve_precision("auto"),
        "threads": resolve_threads(None) if team.OPENMP else "1 (built without OpenMP)",
    }
    if path is not None:
        model = hran.load(path)
        tokenizer = model.tokenizer
        rows["model"] = f"{type(model).__name__} of {model.parameter_count:,} weights"
        rows["tokenizer"] = f"{tokenizer.kind}, {len(tokenizer):,} tokens"
        rows |= {"lowercase": tokenizer.lowercase, "mask": tokenizer.mask} | asdict(model.config)
        if tokenizer.mask and model.unmasked_base:
            rows["mask"] = "True, but its base model was trained without masking"
        rows |= options.given({"speaker": model.speaker})
    for name, fact in rows.items():
        click.echo(f"{name:22}{printable(str(fact))}")
