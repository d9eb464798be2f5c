"""The values of a file in JSON, XML or YAML. Entities, tags and aliases are never resolved."""

from collections.abc import Iterator
from itertools import count
from typing import Any
from xml.etree.ElementTree import ParseError, XMLParser

from hran.common.extras import require
from hran.data.readers.json_scanner import json_items, looks_like_json
from hran.data.readers.source import Item, Source, UnrecognisedError

DEEPEST = 100


def items_of(source: Source, is_json: bool = False) -> Iterator[Item] | None:
    """None if it is a table, or lines of text."""
    start = "".join(source.head[:50]).lstrip().lower()
    if source.items is not None:
        return source.items
    if is_json or looks_like_json(source):
        return json_items(source)
    if start.startswith(("<!doctype html", "<html")):
        raise UnrecognisedError(f"{source.name} is a web page; export the chats as JSON instead")
    if source.suffix == ".xml" or start.startswith(("<?xml", "<helpdesk-tickets")):
        return _xml_items(source)
    if source.suffix in (".yml", ".yaml") or start.startswith(("categories:", "conversations:")):
        return _yaml_items(source)
    return None


class _Builder:
    """An element becomes its text, a list if its children repeat, or else a dictionary."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.records: list[Any] = []  # the root's children
        self._open: list[tuple[bool, list[str], list[tuple[str, Any]]]] = []

    def doctype(self, *_declared: object) -> None:
        raise ValueError(
            f"{self.source.name} has a DOCTYPE, whose entities are not read; remove it"
        )

    def start(self, _tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) > DEEPEST:
            raise ValueError(f"{self.source.name} is nested too deeply")
        self._open.append((attributes.get("type") == "array", [], []))

    def data(self, text: str) -> None:
        if len(self._open) > 1:
            self._open[-1][1].append(text)

    def end(self, tag: str) -> None:
        is_array, texts, children = self._open.pop()
        value: Any = dict(children) or "".join(texts) or None
        if is_array or (len(children) > 1 and len(value) == 1):
            value = [child for _, child in children]
        if len(self._open) == 1:
            self.records.append(value)
        elif self._open:
            self._open[-1][2].append((tag.rpartition("}")[2].replace("-", "_"), value))


def _xml_items(source: Source) -> Iterator[Item]:
    builder, numbers = _Builder(source), count(1)
    parser, source.items = XMLParser(target=builder), iter(())  # so that errors count records
    try:
        for n, chunk in enumerate(source.chunks()):
            parser.feed(chunk if n else chunk.lstrip())
            yield from (Item(next(numbers), record, 1) for record in builder.records)
            builder.records.clear()
        parser.close()
        yield from (Item(next(numbers), record, 1) for record in builder.records)
    except ParseError as error:
        raise ValueError(f"{source.name} is broken XML: {error}") from None


def _yaml_items(source: Source) -> Iterator[Item]:
    yaml, text, depth = require("yaml"), "".join(source.chunks()), 0
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # for which every scalar is text
    try:
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > DEEPEST:
                cause = "it is nested too deeply" if depth > DEEPEST else "aliases are not read"
                raise source.error(event.start_mark.line + 1, cause)
        for document in yaml.load_all(text, loader):
            is_list = isinstance(document, list)
            yield from (Item(1, value, is_list) for value in (document if is_list else [document]))
    except yaml.YAMLError as error:
        raise ValueError(f"{source.name} is broken YAML: {' '.join(str(error).split())}") from None
