"""The values of JSON or JSON Lines, with their lines, never all in memory at once."""

import json
import re
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from hran.data.readers.source import Item, Source

SUFFIXES = (".json", ".jsonl", ".ndjson")
LARGE, AT_ONCE = 32 << 20, 1000  # a value of more characters comes in pieces of so many items
_CONTENT = re.compile(r"\S")
_TOO_LARGE = object()


def looks_like_json(source: Source) -> bool:
    start = "".join(source.head[:50]).lstrip()
    return source.suffix in SUFFIXES or bool(
        re.match(r'\{\s*"|\[\s*[\[{"]', start) and "__eou__" not in start.lower()
    )


class _Scanner:
    """Decodes one value at a time, so that a large array is never in memory whole."""

    def __init__(self, source: Source) -> None:
        self.source, self._chunks = source, source.chunks()
        self._text, self._at, self.line = "", 0, 1
        self._decode = json.JSONDecoder().raw_decode

    def _broken(self, line: int, detail: str) -> ValueError:
        hint = "" if self.source.suffix in SUFFIXES else "; if it is not JSON, name its format"
        return self.source.error(line, f"broken JSON{detail}{hint}")

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """Doubles what is unread, so that a long value is decoded few times."""
        pieces = [self._text[self._at :]]
        for chunk in self._chunks:
            pieces.append(chunk)
            if (len(pieces) - 1) * len(chunk) >= len(pieces[0]):
                break
        self._text, self._at = "".join(pieces), 0
        return len(pieces) > 1

    def peek(self) -> str:
        """The next character that is not blank, or "" at the end."""
        while not (found := _CONTENT.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._read_more():
                return ""
        self._move(found.start())
        return found[0]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def _value(self) -> Any:
        if self.peek() not in '{["' and len(self._text) - self._at < 64:
            self._read_more()  # half of a number would pass for a whole one
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                line = self.line + self._text.count("\n", self._at, error.pos)
                cut_short = error.pos > len(self._text) - 16 or "Unterminated" in error.msg
                if cut_short and len(self._text) - self._at > LARGE and self.peek() in "{[":
                    return _TOO_LARGE
                if not (cut_short and self._read_more()):
                    start = f", in the record from line {self.line}" * (line > self.line)
                    raise self._broken(line, f"{start} ({error.msg})") from None
            except RecursionError, ValueError:
                raise self.source.error(self.line, "the JSON is too deep or too large") from None
            else:
                self._move(end)
                return value

    def _more(self, closing: str) -> Iterator[None]:
        """Once for each member of the array or object whose opening has just been taken."""
        while not self.take(closing):
            yield
            if not self.take(",") and self.peek() != closing:
                raise self._broken(self.line, f" (Expecting ',' or '{closing}')")

    def items(self) -> Iterator[tuple[int, Any]]:
        return (piece for _ in self._more("]") for piece in self.pieces())

    def pieces(self) -> Iterator[tuple[int, Any]]:
        """The next value, after its line. A large one comes as several of the same shape."""
        self.peek()
        line, value = self.line, self._value()
        for piece in self._split() if value is _TOO_LARGE else [value]:
            yield line, piece

    def _split(self) -> Iterator[Any]:
        """Each piece of a large field comes with the fields before it that hold no records."""
        if self.take("["):
            values = (value for _, value in self.items())
            yield from iter(lambda: list(islice(values, AT_ONCE)), [])
            return
        self.take("{")
        about: dict[str, Any] = {}
        unsent: dict[str, Any] = {}
        for _ in self._more("}"):
            if not (isinstance(key := self._value(), str) and self.take(":")):
                raise self._broken(self.line, " (Expecting a name and ':')")
            if (value := self._value()) is _TOO_LARGE:
                for piece in self._split():
                    yield about | unsent | {key: piece}
                    unsent = {}
            elif _holds_records(value):
                unsent[key] = value
            elif len(about) < AT_ONCE:
                about[key] = value
            if len(unsent) == AT_ONCE:
                yield about | unsent
                unsent = {}
        if unsent:
            yield about | unsent


def _holds_records(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_records, value.values()))
    return isinstance(value, list) and bool(value)


def json_items(source: Source) -> Iterator[Item]:
    scanner, arrays = _Scanner(source), count(1)
    while scanner.peek():
        if scanner.take("["):
            array = next(arrays)
            yield from (Item(line, value, array) for line, value in scanner.items())
        else:
            yield from (Item(line, value) for line, value in scanner.pieces())
