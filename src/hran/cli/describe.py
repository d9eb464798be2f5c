"""hran data, and hran info."""

import json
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
from hran.data.hiding import DetailOptions, hide, learn_details
from hran.data.readers.reader import ReadOptions
from hran.data.summary import first_dialogue, name_some, summarize, summarize_hiding
from hran.runtime.engine import resolve_precision
from hran.runtime.threads import resolve_threads

TURN_KEYS = ("speaker", "text", "response")


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="DATA...")
@options.switch("--json as_json", "Print each dialogue instead, as a line of JSON.")
@options.speaker
@options.of(hran.TrainOptions, "mask")
@options.of(DetailOptions)
@options.reading
def data(
    files: tuple[str, ...],
    speaker: str | None,
    mask: bool | None,
    as_json: bool | None,
    **given: Any,
) -> None:
    """Show what training would understand of some files."""
    rules = settle(DetailOptions, options.take(given, DetailOptions))
    dataset = Dataset.load(files, settle(ReadOptions, given), speaker)
    if as_json:
        for dialogue in (
            d for reading in dataset.readings for d in reading.dialogues if len(d) > 1
        ):
            turns = zip(dialogue.speakers, dialogue, [False, *dialogue.learnt()[1:]], strict=True)
            print(json.dumps([dict(zip(TURN_KEYS, turn, strict=True)) for turn in turns]))
        return
    dialogues: list[Any] = dataset.dialogues
    details = None if mask is False else learn_details(dialogues, rules)
    click.echo(summarize(dataset, detailed=True))
    click.echo(summarize_hiding(details, hide(details, dialogues)))
    click.echo(first_dialogue(dataset, details))


@click.command()
@click.argument("path", metavar="[MODEL]", required=False)
def info(path: str | None) -> None:
    """Show the kernel set and the threads, and a model's settings and making."""
    replying, training = resolve_precision("auto"), resolve_precision("auto", training=True)
    rows: dict[str, Any] = {
        "hran": hran.__version__,
        "kernel set": f"{simd.selected()} (of {', '.join(simd.supported())})",
        "auto precision": f"{replying}; {training} to train",
        "threads": resolve_threads(None) if team.OPENMP else "1 (built without OpenMP)",
    }
    if path is not None:
        model = hran.load(path)
        tokenizer = model.tokenizer
        rows["model"] = f"{type(model).__name__} of {model.parameter_count:,} weights"
        rows["tokenizer"] = f"{tokenizer.kind}, {len(tokenizer):,} tokens"
        rows |= {"lowercase": tokenizer.lowercase, "mask": tokenizer.hides} | asdict(model.config)
        if tokenizer.details is not None:
            rows["kept details"] = name_some(list(tokenizer.details.kept)) or "none"
        elif tokenizer.mask:
            rows["mask"] = "addresses and long numbers, but no names"
        if tokenizer.hides and model.unmasked_base:
            rows["mask"] = "True, but its base model was trained without masking"
        if isinstance(model, hran.HRAN):
            rows["confidence"] = model.calibration
        rows |= options.given({"speaker": model.speaker}) | _making_of(model)
    for name, fact in rows.items():
        click.echo(f"{name:22}{printable(str(fact))}")


def _making_of(model: hran.HRAN | hran.LanguageModel) -> dict[str, Any]:
    if not (record := model.record):
        return {}
    chosen, data = record.get("recipe", {}) | record.get("options", {}), record.get("data", {})
    rows = {"trained by hran": record.get("hran"), "seed": chosen.pop("seed", None)}
    rows["options"] = ", ".join(f"{name}={value}" for name, value in chosen.items())
    rows["data"] = f"{data.get('responses')} responses, fingerprint {data.get('fingerprint')}"
    return rows | {f"epoch {epoch.epoch}": epoch.figures() for epoch in model.history}
