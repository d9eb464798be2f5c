"""Options that several commands take. One that is not given is left to the library's default."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

import hran
from hran.engine import PRECISIONS
from hran.files import claiming

Decorator = Callable[[Any], Any]
READING = ("format", "encoding", "text_column", "dialogue_column", "speaker_column", "order_column")


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def value(name: str, kind: Any, text: str, **more: Any) -> Decorator:
    kind = click.Choice(kind) if isinstance(kind, tuple) else kind
    return click.option(*name.split(), type=kind, help=text, **more)


def switch(name: str, text: str) -> Decorator:
    return click.option(*name.split(), is_flag=True, default=None, help=text)


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: option for name, option in options.items() if option not in (None, ())}


def take(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return given({name: options.pop(name, None) for name in names})


def load(path: str, options: dict[str, Any], kind: type | None = None) -> Any:
    model = hran.load(path, **take(options, ("precision", "threads")))
    if kind is not None and not isinstance(model, kind):
        raise ValueError(
            f"{path} holds a model of kind {type(model).__name__}, not {kind.__name__}"
        )
    return model


def claim(output: str | None, inputs: list[str], options: dict[str, Any]) -> None:
    """Reserve the file that a command writes, until the command ends."""
    inputs = [*inputs, *(options[name] for name in options.keys() & {"vectors", "language_model"})]
    reserving = claiming([output], inputs, options.pop("overwrite"))
    click.get_current_context().with_resource(reserving)


def take_search(options: dict[str, Any]) -> dict[str, Any]:
    search = take(options, tuple(field.name for field in fields(hran.SearchOptions)))
    if "language_model" in search:
        search["language_model"] = load(search["language_model"], dict(options), hran.LanguageModel)
    hran.SearchOptions(**search)
    return search


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace files that exist.")
threads = value("--threads", int, "Threads to use.  [default: the CPUs at hand]")
running = together(
    value("--precision", PRECISIONS, "Number format of the products.  [default: auto]"), threads
)
speaker = value("--speaker", str, "Whose turns count, or 'all'.  [default: the answering side]")
no_mask = switch("--mask/--no-mask", "Hide e-mail addresses and long numbers.  [default: mask]")
reading = together(
    value(
        "--format",
        str,
        "json, csv, ubuntu, eou, tabs, douban, blocks or lines.  [default: recognised]",
    ),
    value("--encoding", str, "Such as utf-8 or gbk.  [default: recognised]"),
    value("--text-column", str, "A table's column of messages."),
    value("--dialogue-column", str, "Its column of dialogue ids."),
    value("--speaker-column", str, "Its column of speakers."),
    value("--order-column", str, "Its column of turn numbers or times."),
)
searching = together(
    value("--beam-size", int, "Hypotheses to keep; 1 is greedy.  [default: 5]"),
    value("--min-length", int, "In tokens.  [default: 1]"),
    value("--max-length", int, "In tokens.  [default: 1024]"),
    value("--length-penalty", float, "Higher favours longer replies.  [default: 1]"),
    value("--no-repeat-ngram-size", int, "Ban repeated n-grams; any value turns the guards off."),
    value("--repetition-penalty", float, "Above 1, discourages repeated tokens."),
    value("--bad-word bad_words", str, "A word that replies may not hold.", multiple=True),
    value("--prefix", str, "Text that replies start with."),
    switch("--do-sample --sample do_sample", "Draw tokens at random."),
    value("--temperature", float, "Of sampling.  [default: 1]"),
    value("--top-k", int, "Sample among the k likeliest; 0 for all.  [default: 50]"),
    value("--top-p", float, "Sample within this much probability.  [default: 1]"),
    value("--seed", int, "Of sampling.  [default: a fresh one]"),
    value("--language-model", str, "Hold back replies that it finds likely.", metavar="FILE"),
    value("--diversity", float, "The language model's weight.  [default: 0.5]"),
)
