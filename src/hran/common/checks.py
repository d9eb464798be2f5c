"""The library's limits, and the checks that turn a bad argument into a clear error."""

import math
import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import Any

MOST_TOKENS = 2048  # of an utterance or a reply
MOST_CHARACTERS = 1_000_000  # of an utterance, so that a huge one is refused before it is split
MOST_BEAMS = 256
MOST_UNITS = 8192  # of an embedding, hidden or attention size
MOST_WORDS = 1_000_000
MOST_CONTEXT = 1000
MOST_LAYERS = 16
MOST_THREADS = 1024


def whole(name: str, value: Any, least: float, most: float = math.inf) -> int:
    if type(value) is not int and (
        isinstance(value, bool) or not isinstance(value, numbers.Integral)
    ):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= int(value) <= most:
        bounds = f"at least {least:.0f}" if most == math.inf else f"from {least:.0f} to {most:,.0f}"
        raise ValueError(f"{name} must be {bounds}, not {value}")
    return int(value)


def real(name: str, value: Any, interval: str) -> float:
    """`interval` is written as in mathematics, such as "(0, 1]"."""
    if type(value) is not float and (
        isinstance(value, bool) or not isinstance(value, numbers.Real)
    ):
        raise TypeError(f"{name} must be a number, not {value!r}")
    low, high = map(float, interval[1:-1].split(","))
    on_a_closed_end = (value == low and interval[0] == "[") or (
        value == high and interval[-1] == "]"
    )
    if not (low < float(value) < high or on_a_closed_end):
        raise ValueError(f"{name} must be in {interval}, not {value}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return value


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if text(name, value) not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return str(value)


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    return value


def items(name: str, value: Any, of: str) -> Iterable[Any]:
    """Refuses a string or a mapping, which would silently be read as its letters or keys."""
    if type(value) is not list and (
        isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    ):
        raise TypeError(f"{name} must be a list of {of}, not {type(value).__name__}")
    return value


def texts(name: str, value: Any) -> list[str]:
    return [text(f"each item of {name}", item) for item in items(name, value, "strings")]
