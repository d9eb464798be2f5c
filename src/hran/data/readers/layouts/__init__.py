"""The layouts of particular products. Each recognises itself, and maps its fields to messages."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from hran.data.readers import rows
from hran.data.readers.cells import plain
from hran.data.readers.json_records import turns_in
from hran.data.readers.layouts import data_sets, help_desks, messengers, whatsapp
from hran.data.readers.layouts.layout import Fields, Found, Layout
from hran.data.readers.source import Item, Source
from hran.data.readers.table_header import Columns, Header, possible_headers

PRODUCTS = [*help_desks.LAYOUTS, *messengers.LAYOUTS]
IN_TABLES = [*PRODUCTS, *data_sets.LAYOUTS]
IN_RECORDS = [*IN_TABLES, data_sets.PAIRS]
IN_TEXT = [whatsapp.LAYOUT, messengers.DISCORD_TEXT, *data_sets.TEXT_LAYOUTS]
SAMPLE = 20  # records
WRAPPERS = 3  # such as {"data": {"payload": [...]}}


class Recognised(NamedTuple):
    name: str
    found: Found


def _checked(source: Source, name: str, found: Found) -> Found:
    """A record that is not as its layout expects is the file's fault, and is named."""
    try:
        yield from found
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        if isinstance(error, UnicodeError) or str(error).startswith(source.name):
            raise
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise source.error(
            source.record_line,
            f"the file looks like {name}, but this record does not: {cause}; mend it, or name "
            "the format, or the text and dialogue columns",
        ) from None


def _unwrapped(value: Any, layout: Layout, depth: int, most: int | None = None) -> Iterator[Any]:
    if layout.fits(value):
        yield value
    elif isinstance(value, list) and any(map(layout.fits, value[:SAMPLE])):
        yield from value
    elif depth and isinstance(value, list | dict):
        for inner in islice(value.values() if isinstance(value, dict) else value, most):
            yield from _unwrapped(inner, layout, depth - isinstance(value, dict), most)


def _records(source: Source, items: Iterable[Item], layout: Layout, depth: int) -> Iterator[Fields]:
    for source.record_line, value, _ in items:
        for record in _unwrapped(value, layout, depth) if depth else [value]:
            if not isinstance(record, dict):
                raise TypeError(f"it is {str(record)[:40]!r}")
            yield record


def _occurs(source: Source, sample: list[Item], layout: Layout, depth: int) -> bool:
    for source.record_line, value, _ in sample:
        if any(True for _ in _unwrapped(value, layout, depth, SAMPLE)):
            return True
    return False


def in_records(source: Source, sample: list[Item], items: Iterable[Item]) -> Recognised | None:
    """Within records that list turns, only a product's are looked for."""
    values = [item.value for item in sample]
    lists_turns = any(turns_in(value) is not None for value in values)
    for depth, layouts in ((0, IN_RECORDS), (WRAPPERS, PRODUCTS if lists_turns else IN_RECORDS)):
        for layout in layouts:
            if _occurs(source, sample[:2] if depth else sample, layout, depth):
                is_direct = not depth and any(map(layout.fits, values))
                found = layout.read(
                    source, _records(source, items, layout, 0 if is_direct else WRAPPERS)
                )
                return Recognised(layout.name, _checked(source, layout.name, found))
    return None


def _as_fields(header: Header, cells: list[str]) -> Fields:
    return dict(zip(map(plain, header.names), cells, strict=False))


def in_text(source: Source) -> Recognised | None:
    lines = list(islice(filter(str.strip, source.head), 5 * SAMPLE))
    for text_layout in IN_TEXT:
        if text_layout.fits(source, lines):
            name = text_layout.name
            return Recognised(name, _checked(source, name, text_layout.read(source)))
    return None


def in_table(source: Source) -> Recognised | None:
    for header in possible_headers(source):
        names = _as_fields(header, header.names)
        if len(names) == 1 and not (source.suffix == ".csv" and header.delimiter == ","):
            continue
        for layout in (each for each in IN_TABLES if each.has_marks(names)):
            first = rows.first_rows(source, header, SAMPLE)
            if any(layout.fits(_as_fields(header, cells)) for cells in first):
                cells, keys = (
                    rows.csv_rows(source, header, Columns()),
                    list(map(plain, header.names)),
                )
                items = (Item(line, dict(zip(keys, row, strict=False))) for line, row in cells)
                found = layout.read(source, _records(source, items, layout, 0))
                return Recognised(layout.name, _checked(source, layout.name, found))
    return None
