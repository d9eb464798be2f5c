"""The layouts that belong to no product: tables, lists of turns, and lines of text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import chain, islice

from hran.data.dialogue import Dialogue
from hran.data.readers import json_records, rows, tables, text_lines
from hran.data.readers.source import Item, Record, Source, UnrecognisedError
from hran.data.readers.table_header import Columns, Header, find_header, find_text_header

FORMATS = {
    "json": "JSON or JSON Lines",
    "csv": "a table with one turn a row",
    "ubuntu": "a table with a context and its response in each row",
    "eou": "one dialogue a line, with __eou__ after each turn",
    "tabs": "one dialogue a line, with tabs between turns",
    "douban": "one dialogue a line after a label, with tabs between turns",
    "blocks": "one turn a line, with blank lines between dialogues",
    "lines": "one sentence a line, for a language model",
}
_READERS = {
    "eou": text_lines.read_eou,
    "tabs": text_lines.read_tabs,
    "douban": text_lines.read_douban,
    "blocks": text_lines.read_blocks,
    "lines": text_lines.read_lines,
}
_LEFTOVERS = {
    "time stamps": re.compile(
        r"\W{0,2}(\d{1,4}[./-]\d\d?[./-]\d{1,4}\W{1,3}T?\d\d?[:.]\d\d|\[\d\d?:\d\d)|\[[^\]]{0,30}\d:\d\d[^\]]{0,12}\]"
    ),
    "the names of fields": re.compile(
        r"(text|labels|Human|Assistant|USER|ASSISTANT):|\[?\{\s*[\"']\w+[\"']\s*:|<\|im_start\|>"
    ),
}


def _table(
    source: Source,
    header: Header,
    cells: rows.Rows,
    columns: Columns,
    layout: str | None,
    lone_turns: bool,
) -> tuple[str, Iterator[Record]]:
    if layout == "ubuntu" or (layout is None and header.holds_pairs and columns == Columns()):
        return "ubuntu", tables.read_pairs(source, header, cells)
    return "csv", tables.read_table(source, header, cells, columns, lone_turns)


def in_records(
    source: Source, items: Iterator[Item], columns: Columns, lone_turns: bool
) -> tuple[str, Iterator[Record]]:
    """The format and the records of a file whose values are `items`."""
    first, has_paths = list(islice(items, 1)), any("." in (name or "") for name in astuple(columns))
    items = chain(first, items)
    if (
        has_paths
        and first
        and not (
            isinstance(first[0].value, dict) and {*astuple(columns)} <= {None, *first[0].value}
        )
    ):
        if columns.text is None:
            raise ValueError("with paths for columns, the text column must be named too")
        first = list(islice(items := rows.along_paths(source, items, columns), 1))
        items = chain(first, items)
        if not first:
            raise UnrecognisedError(f"{source.name} has nothing at the path {columns.text!r}")
    if first and (header := rows.json_header(first[0].value, columns, lone_turns)):
        cells = rows.json_rows(source, header, columns, items)
        return "json", _table(source, header, cells, columns, None, lone_turns)[1]
    return "json", json_records.read_json(source, items)


def in_text(
    source: Source, layout: str | None, columns: Columns, lone_turns: bool
) -> tuple[str, Iterator[Record]]:
    if layout in _READERS:
        return layout, _READERS[layout](source)
    named = layout is not None or columns != Columns()
    tabular = named or source.suffix in (".csv", ".tsv")
    header = find_text_header(source, columns) if lone_turns and tabular else None
    header = header or find_header(source, columns)
    is_prose = lone_turns or (source.has_company and text_lines.names_speakers(source))
    if header is not None and (tabular or not is_prose or header.heads_a_table(source)):
        cells = rows.csv_rows(source, header, columns)
        return _table(source, header, cells, columns, layout, lone_turns)
    lines = text_lines.line_layout(source, "lines" if lone_turns else None)
    headless = named or (source.suffix == ".csv" and lines not in ("tabs", "douban"))
    if headless or lines is None:
        raise UnrecognisedError(_why_unrecognised(source, headless, lone_turns))
    return lines, _READERS[lines](source)


def _why_unrecognised(source: Source, headless: bool, lone_turns: bool) -> str:
    if headless or lone_turns:  # lone turns fail only in what looks like a table
        first = next(line for line in source.head if line.strip())
        other = ", or read it in the format lines" if lone_turns else " and its dialogue column"
        return (
            f"{source.name} has no header with known column names (it starts {first[:80]!r}); "
            f"name its text column{other}"
        )
    choices = "; ".join(f"{name} ({about})" for name, about in FORMATS.items())
    return (
        f"cannot tell where the dialogues in {source.name} begin and end; name its "
        f"text and dialogue columns if it is a table, or else its format: {choices}"
    )


def check_for_leftovers(name: str, layout: str, dialogues: Iterable[Dialogue]) -> None:
    """They show that a file is of some layout that is not known here."""
    turns = list(islice(chain.from_iterable(dialogues), 200))
    for what, pattern in _LEFTOVERS.items():
        if 2 * len(found := list(filter(pattern.match, turns))) > len(turns):
            raise ValueError(
                f"read as {FORMATS[layout]}, the turns of {name} still hold {what}, as in "
                f"{found[0][:60]!r}; name its columns, or keep them with --format {layout}"
            )
