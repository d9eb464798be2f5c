"""What a product's layout is, and the few tools that it maps its fields with."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from html.parser import HTMLParser
from typing import Any

from hran.data.readers import internal
from hran.data.readers.assembly import Message, When
from hran.data.readers.cells import plain
from hran.data.readers.json_records import label_of
from hran.data.readers.source import Record, Source
from hran.data.readers.times import in_seconds

Fields = dict[str, Any]
Found = Iterator[Message | Record]  # a record is a dialogue that is whole and in order
ABSENT = object()


@dataclass(frozen=True)
class Layout:
    """Of records, whether in JSON, XML, YAML, Parquet or a table.

    `marks` are the paths, as for `get` and with spaces between, that one of its records has.
    """

    name: str
    marks: str
    read: Callable[[Source, Iterable[Fields]], Found]
    test: Callable[[Fields], object] = bool

    def has_marks(self, record: Any) -> bool:
        return all(_find(record, mark) is not ABSENT for mark in self.marks.split())

    def fits(self, record: Any) -> bool:
        return isinstance(record, dict) and self.has_marks(record) and bool(self.test(record))


@dataclass(frozen=True)
class TextLayout:
    """`fits` gets the first lines that are not blank."""

    name: str
    fits: Callable[[Source, list[str]], object]
    read: Callable[[Source], Found]


@lru_cache(maxsize=512)
def _steps(paths: str) -> list[list[tuple[str, str]]]:
    return [[(key, plain(key)) for key in path.split(".")] for path in paths.split("|")]


def _find(record: Any, paths: str) -> Any:
    found = ABSENT
    for path in _steps(paths):
        value = record
        for key, column in path:
            if isinstance(value, list):
                value = value[0] if value else ABSENT
            if not isinstance(value, dict):
                break
            value = value[key] if key in value else value.get(column, ABSENT)
        else:
            if value is not ABSENT and (found := value) not in (None, ""):
                break
    return found


def get(record: Any, paths: str) -> Any:
    """What the first of some paths, as in "a.b|c", has. A list stands for its first item.

    A table's records have their names made `plain`, and are found too.
    """
    return None if (value := _find(record, paths)) is ABSENT else value


def need(record: Any, paths: str) -> Any:
    if (value := _find(record, paths)) is ABSENT:
        raise KeyError(paths.partition("|")[0])
    return value


def label(record: Any, paths: str) -> str:
    """An id or a name. pandas writes 7.0 for 7 in a column with gaps."""
    return (label_of(get(record, paths)) or "").removesuffix(".0")


def listed(value: Any) -> list[Any]:
    """The records of a list, out of the wrappers that XML and older APIs put round them."""
    if isinstance(value, dict):
        return listed(*value.values()) if len(value) == 1 else [value]
    return [record for item in value or () for record in listed(dict(item))]


def when(value: Any) -> When:
    if value in (None, ""):
        return None
    with suppress(ValueError):
        return in_seconds(float(value))
    with suppress(ValueError):
        time = datetime.fromisoformat(value)
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return (value,)


def side(answers: object) -> str:
    return "agent" if answers else "customer"


def is_note(source: Source, message: Fields) -> bool:
    return internal.is_internal(source, source.record_line, message.items())


def first_of(*reasons: tuple[object, str]) -> str:
    """The omission of a message: the first whose condition holds."""
    return next((reason for holds, reason in reasons if holds), "")


def here(source: Source, number: object) -> str:
    """A conversation's key, where that means something only within its file."""
    return f"{source.name}:{number}"


_TAGS = re.compile(r"</\w+>|<(br|p|div|img)\b[^<>]*>", re.IGNORECASE)


class _Text(HTMLParser):
    BREAKS = re.compile("br|p|div|li|[uo]l|t[rdh]|h[1-6r]|pre")
    UNREAD = ("head", "style", "script", "blockquote")  # the last quotes the earlier mail

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.depth = 0

    def handle_starttag(self, tag: str, attrs: object, step: int = 1) -> None:
        self.depth = max(0, self.depth + step * (tag in self.UNREAD))
        self.pieces.append("\n" * bool(self.BREAKS.fullmatch(tag)))

    def handle_endtag(self, tag: str) -> None:
        self.handle_starttag(tag, None, -1)

    def handle_data(self, data: str) -> None:
        self.pieces.append(data * (not self.depth))


def from_html(html: Any) -> str:
    parser = _Text()
    parser.feed(str(html or ""))
    parser.close()
    lines = (" ".join(line.split()) for line in "".join(parser.pieces).split("\n"))
    return "\n".join(filter(None, lines))


def body(record: Fields, plain_paths: str, html_paths: str) -> str:
    """A field for plain text is preferred, but some versions put HTML there too."""
    text = get(record, plain_paths)
    if text in (None, ""):
        return from_html(get(record, html_paths))
    return from_html(text) if _TAGS.search(text := str(text)) else text
