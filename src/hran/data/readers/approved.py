"""A file of approved replies: one a line, or as `hran replies` writes it, in CSV or JSON."""

import csv
import io
import re
from collections.abc import Iterable
from typing import IO

from hran.common.files import StrPath
from hran.data.readers import json_records, rows
from hran.data.readers.json_scanner import json_items, looks_like_json
from hran.data.readers.source import Source, open_source
from hran.data.readers.table_header import Columns, find_header

COLUMNS = Columns(text="reply")
_FORMULA = re.compile("'*[-+=@]")  # a spreadsheet would run it, but not after an apostrophe


def as_table(replies: Iterable[tuple[str, int]]) -> str:
    table = io.StringIO()
    cells = ((count, "'" * bool(_FORMULA.match(text)) + text) for text, count in replies)
    csv.writer(table).writerows([("count", COLUMNS.text), *cells])
    return table.getvalue()


def _texts(source: Source) -> Iterable[str]:
    if looks_like_json(source):
        return (
            json_records.text_of(source, line, item.get("text") if isinstance(item, dict) else item)
            for line, item, _ in json_items(source)
        )
    header = find_header(source, COLUMNS)
    column = None if header is None else header.find("text", COLUMNS.text)
    if header is None or column is None:
        return source.lines()
    if source.suffix not in (".csv", ".tsv") and header.find("text", "count") is None:
        return source.lines()
    cells = (row[column] for _, row in rows.csv_rows(source, header, COLUMNS))
    return (cell.removeprefix("'") if _FORMULA.match(cell) else cell for cell in cells)


def read_approved(file: StrPath | IO[bytes]) -> list[str]:
    with open_source(file) as source:
        if not (replies := list(filter(None, map(str.strip, _texts(source))))):
            raise ValueError(f"{source.name} is empty")
    return replies
