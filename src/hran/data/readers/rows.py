"""The rows of a table: from CSV or TSV, or from JSON with a record for each message."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import compress, islice
from typing import Any

from hran.data.readers import internal, json_records
from hran.data.readers.long_csv import parser
from hran.data.readers.source import Source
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


def json_header(source: Source, columns: Columns, lone_turns: bool) -> Header | None:
    """The first record's keys, if it is one message: with its dialogue's id, or a lone turn."""
    start = "\n".join(source.head)
    if not re.match(r"\s*\[?\s*\{", start):
        return None
    try:
        record = json.JSONDecoder().raw_decode(start, start.index("{"))[0]
    except (ValueError, RecursionError):
        return None
    header = Header(1, "", list(record | {"weight": None}))  # which only later ones may have
    is_placed = lone_turns or header.has_dialogue_ids or columns.dialogue
    is_row = is_placed and not json_records.holds_turns(record)
    return header if is_row and header.find("text", columns.text) is not None else None


def json_rows(source: Source, header: Header, columns: Columns) -> Rows:
    text = header.find("text", columns.text)

    def cell(line: int, place: int, record: dict[str, Any]) -> str:
        value = record.get(header.names[place])
        if place == text:
            value = json_records.or_refusal(record, value)
            return json_records.text_of(source, line, value).strip()
        return json_records.label_of(value) or ""

    for line, record in json_records.top_level(source):
        if not isinstance(record, dict):
            raise source.error(line, "expected a message, like the first record")
        if not internal.leaves_out(source, line, record.items()):
            yield line, [cell(line, n, record) for n in range(len(header.names))]
