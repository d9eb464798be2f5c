"""Options that several commands take. One that is not given is left to the library's default."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

import hran
from hran.common.files import claiming
from hran.common.options import Option, among, declared
from hran.decoding.options import settle_search
from hran.runtime.engine import PRECISIONS
from hran.text.details.rules import Rule

Decorator = Callable[[Any], Any]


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


def _rule(text: str) -> Rule:
    try:
        return re.compile(text[1:-1]) if re.fullmatch("/.+/", text) else text
    except re.error as error:
        raise ValueError(f"{text} is not a pattern: {error}") from None


def _from_declaration(name: str, option: Option) -> Decorator:
    flag, kind = "--" + name.replace("_", "-"), option.types[0]
    if kind is bool:
        can_be_on = option.default or option.usually
        spelling = option.flags or (f"{flag}/--no-{flag[2:]}" if can_be_on else flag)
        return switch(f"{spelling} {name}", str(option))
    if kind == Sequence[Rule]:
        return value(f"{flag} {name}", _rule, str(option), multiple=True, metavar="TEXT")
    kind = option.choices or (kind if kind in (int, float) else str)
    return value(f"{option.flags or flag} {name}", kind, str(option), multiple=option.is_list)


def of(declaration: Any, *names: str) -> Decorator:
    """These options of one of the library's declarations, or else all that it offers."""
    every = declared(declaration)
    names = names or tuple(name for name, option in every.items() if option.flags != "")
    return together(*(_from_declaration(name, every[name]) for name in names))


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: option for name, option in options.items() if option not in (None, ())}


def take(options: dict[str, Any], declaration: Any) -> dict[str, Any]:
    return given({name: options.pop(name) for name in among(declaration, options)})


def _running(options: dict[str, Any]) -> dict[str, Any]:
    return given({name: options.pop(name, None) for name in ("precision", "threads")})


def load(path: str, options: dict[str, Any]) -> hran.HRAN | hran.LanguageModel:
    return hran.load(path, **_running(options))


def load_as[ModelT: (hran.HRAN, hran.LanguageModel)](
    kind: type[ModelT], path: str, options: dict[str, Any]
) -> ModelT:
    return kind.load(path, **_running(options))


def claim(outputs: Sequence[str | None], inputs: list[str], options: dict[str, Any]) -> None:
    """Reserve the files that a command writes, until the command ends."""
    inputs = [*inputs, *(options[name] for name in options.keys() & {"vectors", "language_model"})]
    reserving = claiming(outputs, inputs, bool(options.pop("overwrite")))
    click.get_current_context().with_resource(reserving)


def take_search(options: dict[str, Any]) -> dict[str, Any]:
    search = take(options, hran.SearchOptions)
    if path := search.pop("language_model", None):
        search["language_model"] = load_as(hran.LanguageModel, path, dict(options))
    settle_search(search)
    return search


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
overwrite = of(hran.TrainOptions, "overwrite")
speaker = of(hran.TrainOptions, "speaker")
running = together(
    value("--precision", PRECISIONS, "Number format of the products.  [default: auto]"),
    of(hran.TrainOptions, "threads"),
)
reading = of(hran.ReadOptions)
searching = of(hran.SearchOptions)
