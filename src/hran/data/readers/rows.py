"""The rows of a table: from CSV or TSV, or from JSON with a record for each message."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple
from itertools import compress, count, islice
from typing import Any

from hran.common.arrays import common_length
from hran.data.readers import internal, json_records
from hran.data.readers.long_csv import parser
from hran.data.readers.source import Item, Source
from hran.data.readers.table_header import Columns, Header

Rows = Iterator[tuple[int, list[str]]]  # the line and the cells of each


def _reader(lines: Any, header: Header, quoted: bool) -> Any:
    return parser.reader(
        (line + "\n" for line in islice(lines, header.line, None)),
        delimiter=header.delimiter,
        quoting=parser.QUOTE_MINIMAL if quoted else parser.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )


def first_rows(source: Source, header: Header, most: int) -> list[list[str]]:
    """From the head, so that nothing is used up."""
    rows: list[list[str]] = []
    with suppress(parser.Error):
        rows.extend(
            islice(filter(any, _reader(source.head, header, _is_quoted(source, header))), most)
        )
    return rows


def _is_quoted(source: Source, header: Header) -> bool:
    """Spreadsheets quote the cells of a TSV; scripts that join them with tabs do not."""
    try:
        list(_reader(source.head, header, True))
    except parser.Error as error:
        return header.delimiter != "\t" or "end of data" in str(error)
    return True


def csv_rows(source: Source, header: Header, columns: Columns) -> Rows:
    """The line and the trimmed cells of each row that has any, and is not internal."""
    text = header.find("text", columns.text)
    marks = [n != text and internal.may_mark(name) for n, name in enumerate(header.names)]
    named = list(compress(header.names, marks))
    width, line = len(header.names), header.line + 1
    try:
        reader = _reader(source.lines(), header, _is_quoted(source, header))
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * (width - len(row))
            if any(cells[width:]):
                raise source.error(
                    line,
                    f"this row has {len(cells)} cells but the header has {width}; a cell that "
                    f"holds {header.delimiter!r} must be in double quotes",
                )
            is_message = any(cells) and cells[:width] != header.names
            fields = zip(named, compress(cells, marks), strict=True)
            if is_message and not internal.leaves_out(source, line, fields):
                yield line, cells
            line = header.line + reader.line_num + 1
    except parser.Error as error:
        raise source.error(line, f"the quotes of this row are broken ({error})") from None


def json_header(record: Any, columns: Columns, lone_turns: bool) -> Header | None:
    """The first record's keys, if it is a row: a message with its place, or a lone turn."""
    if not isinstance(record, dict) or json_records.turns_in(record) is not None:
        return None
    header = Header(1, "", list(record | {"weight": None}))  # which only later ones may have
    is_placed = lone_turns or header.has_dialogue_ids or columns.dialogue or header.is_of_one_chat
    has_text = header.find("text", columns.text) is not None
    has_pair = None not in (header.find("context"), header.find("response"))
    return header if has_pair or (is_placed and has_text) else None


def json_rows(source: Source, header: Header, columns: Columns, items: Iterable[Item]) -> Rows:
    texts = {header.find("text", columns.text), *map(header.find, ("context", "response"))}

    def cell(line: int, place: int, record: dict[str, Any]) -> str:
        value = record.get(header.names[place])
        if place in texts:
            value = json_records.or_refusal(record, value)
            return json_records.text_of(source, line, value).strip()
        return json_records.label_of(value) or ""

    for line, record, _ in items:
        if not isinstance(record, dict):
            raise source.error(line, "expected a message, like the first record")
        if not internal.leaves_out(source, line, record.items()):
            yield line, [cell(line, n, record) for n in range(len(header.names))]


def along_paths(source: Source, items: Iterable[Item], columns: Columns) -> Iterator[Item]:
    """A flat record for each text that a path such as `comments.body` leads to.

    It has the message's own fields, and one for each named path. The innermost list on the way to
    the text is a dialogue, unless one is named.
    """
    steps = {path: re.sub(r"\[\*?\]", "", path).split(".") for path in astuple(columns) if path}
    route, lists = steps[columns.text or ""], count(1)

    def descend(line: int, trail: list[Any], place: int) -> Iterator[tuple[list[Any], int]]:
        *above, value = trail
        if isinstance(value, list) and len(trail) <= len(route):
            place = next(lists)
            for each in value:
                yield from descend(line, [*above, each], place)
        elif isinstance(value, dict) and len(trail) == len(route):
            yield trail, place
        elif isinstance(value, dict) and not internal.leaves_out(source, line, value.items()):
            yield from descend(line, [*trail, value.get(route[len(above)])], place)

    def follow(path: list[str], trail: list[Any]) -> Any:
        shared = common_length([tuple(path[:-1]), tuple(route[:-1])])
        value = trail[shared]
        for key in path[shared:]:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    for line, record, _ in items:
        for trail, place in descend(line, [record], 0):
            own = {key: value for key, value in trail[-1].items() if key != "id"}
            named = {name: follow(path, trail) for name, path in steps.items()}
            yield Item(line, own | ({"dialogue_id": place} if place else {}) | named, 1)
