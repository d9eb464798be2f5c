"""Options are declared once, as a `TypedDict` of `Annotated[type, Option(...)]`.

Editors and mypy read the types. The checks, the defaults, the docstrings and the command line all
come from the same declaration.
"""

import numbers
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal

from hran.common import checks


@dataclass(frozen=True)
class Option:
    """`within` bounds a number, as in "(0, 1]". `usually` describes a default that varies.

    `flags` spells it on the command line if its name does not, and is "" to keep it off there.
    """

    help: str
    default: Any = None
    within: str = "[0, inf]"
    usually: str | None = None
    flags: str | None = None
    types: tuple[Any, ...] = ()  # from the annotation; text and numbers are held to the first

    @property
    def choices(self) -> tuple[str, ...]:
        return typing.get_args(self.types[0]) if typing.get_origin(self.types[0]) is Literal else ()

    @property
    def is_list(self) -> bool:
        return typing.get_origin(self.types[0]) is Sequence

    def __str__(self) -> str:
        plain = "" if self.default in (None, "", ()) or self.default is False else self.default
        plain = "on" if plain is True else plain
        default = plain if self.usually is None else self.usually
        return self.help + f"  [default: {default}]" * (default != "")

    def check(self, name: str, value: Any) -> Any:
        """An object where the annotation offers one is left for its user to check."""
        kind, *others = self.types
        if value is None and NoneType in others:
            return None
        if set(others) - {NoneType} and not isinstance(value, str | numbers.Number | None):
            return value
        if self.choices:
            return checks.one_of(name, value, self.choices)
        if self.is_list:
            strings = self.types[0] == Sequence[str]
            return tuple(
                checks.texts(name, value) if strings else checks.items(name, value, "rules")
            )
        if kind is int:
            return checks.whole(name, value, *map(float, self.within[1:-1].split(",")))
        if kind is float:
            return checks.real(name, value, self.within)
        if kind is bool:
            return checks.flag(name, value)
        return checks.text(name, value) if kind is str else value


@cache
def declared(options: Any) -> dict[str, Option]:
    found = {}
    for name, hint in typing.get_type_hints(options, include_extras=True).items():
        kind, option = typing.get_args(hint)
        is_union = typing.get_origin(kind) is UnionType
        found[name] = replace(option, types=typing.get_args(kind) if is_union else (kind,))
    return found


@cache
def _defaults(options: Any) -> dict[str, Any]:
    return {name: option.default for name, option in declared(options).items()}


def settle[Declared: Mapping[str, Any]](
    options: type[Declared], given: Mapping[str, Any]
) -> Declared:
    """Every option: those that are given, checked, and the defaults of the rest."""
    known, settled = declared(options), _defaults(options).copy()
    for name, value in given.items():
        if name not in known:
            raise TypeError(f"unknown option {name!r}")
        settled[name] = known[name].check(name, value)
    return typing.cast(Declared, settled)


def among(options: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the given options that this declaration has."""
    return {name: value for name, value in given.items() if name in declared(options)}


def documented[Declared: Mapping[str, Any]](options: type[Declared]) -> type[Declared]:
    """Lists the options in their docstring."""
    lines = [f"- `{name}`: {option}" for name, option in declared(options).items()]
    options.__doc__ = "\n".join([options.__doc__ or "", "", *lines])
    return options
