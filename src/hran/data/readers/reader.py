"""Recognises a file's layout, and reads it with the reader for that."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Annotated, Literal, TypedDict, Unpack, cast

from hran.common.files import StrPath
from hran.common.options import Option, documented, settle
from hran.data.dialogue import Dialogue
from hran.data.readers import json_records, rows, tables, text_lines
from hran.data.readers.source import Candidate, Record, Source, open_source
from hran.data.readers.system_messages import leave_out_system_messages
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
SYNONYMS = {"jsonl": "json", "tsv": "csv"}
_READERS = {
    "json": json_records.read_json,
    "eou": text_lines.read_eou,
    "tabs": text_lines.read_tabs,
    "douban": text_lines.read_douban,
    "blocks": text_lines.read_blocks,
    "lines": text_lines.read_lines,
}


@documented
class ReadOptions(TypedDict, total=False):
    """The keywords of `read_dialogues`, which override what is recognised."""

    format: Annotated[
        Literal["json", "jsonl", "csv", "tsv", "ubuntu", "eou", "tabs", "douban", "blocks", "lines"]
        | None,
        Option("The layout.", usually="recognised"),
    ]
    encoding: Annotated[str | None, Option("Such as utf-8 or gbk.", usually="recognised")]
    text_column: Annotated[str | None, Option("A table's column of messages.")]
    dialogue_column: Annotated[str | None, Option("Its column of dialogue ids.")]
    speaker_column: Annotated[str | None, Option("Its column of speakers.")]
    order_column: Annotated[str | None, Option("Its column of turn numbers or times.")]


def _columns(options: ReadOptions) -> Columns:
    names = ("text_column", "dialogue_column", "speaker_column", "order_column")
    return Columns(*(cast(str | None, options.get(name)) for name in names))


@dataclass
class Reading:
    """The dialogues of one file, and how they were understood."""

    name: str
    dialogues: list[Dialogue]
    layout: str = ""
    encoding: str = ""
    left_out: Counter[str] = field(default_factory=Counter)
    candidates: list[Candidate] | None = None


def _recognise(source: Source, options: ReadOptions, lone_turns: bool) -> tuple[str, Header | None]:
    layout = SYNONYMS.get(options.get("format") or "", options.get("format"))
    if layout is None and json_records.looks_like_json(source):
        layout = "json"
    if layout == "json":
        return layout, rows.json_header(source, _columns(options), lone_turns)
    if layout in _READERS:
        return layout, None
    named = layout is not None or _columns(options) != Columns()
    tabular = named or source.suffix in (".csv", ".tsv")
    header = find_text_header(source, _columns(options)) if lone_turns and tabular else None
    header = header or find_header(source, _columns(options))
    if header is not None and (tabular or not lone_turns or header.heads_a_table(source)):
        pairs = header.holds_pairs and _columns(options) == Columns()
        return layout or ("ubuntu" if pairs else "csv"), header
    lines = text_lines.line_layout(source, "lines" if lone_turns else None)
    headless = named or (source.suffix == ".csv" and lines not in ("tabs", "douban"))
    if headless or lines is None:
        raise ValueError(_why_unrecognised(source, headless, lone_turns))
    return lines, None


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


def _records(
    source: Source, options: ReadOptions, layout: str, header: Header | None, lone_turns: bool
) -> Iterator[Record]:
    if header is None:
        return _READERS[layout](source)
    if layout == "json":
        cells = rows.json_rows(source, header, _columns(options))
    else:
        cells = rows.csv_rows(source, header, _columns(options))
    if layout == "ubuntu":
        return tables.read_pairs(source, header, cells)
    return tables.read_table(source, header, cells, _columns(options), lone_turns)


def _trimmed(source: Source, record: Record) -> Dialogue:
    turns = [turn.strip() for turn in record.turns]
    dialogue = Dialogue(
        turns, record.speakers, context_only=record.context_only, person=record.person
    )
    if all(turns):
        return dialogue
    source.left_out["empty turns"] += turns.count("")
    return dialogue.select([n for n, turn in enumerate(turns) if turn])


def read_file(
    file: StrPath | IO[bytes],
    options: ReadOptions,
    lone_turns: bool = False,
    candidates: bool = False,
) -> Reading:
    """With `lone_turns`, a line of plain text, or a row of a table without ids, is a dialogue."""
    with open_source(file, options.get("encoding")) as source:
        source.candidates = [] if candidates else None
        if not any(line.strip() for line in source.head):
            raise ValueError(f"{source.name} is empty")
        layout, header = _recognise(source, options, lone_turns)
        records = _records(source, options, layout, header, lone_turns)
        try:
            read = [_trimmed(source, record) for record in records]
        except RecursionError:
            raise source.error(source.record_line, "the JSON is nested too deeply") from None
    leave_out_system_messages(source, read, lone_turns)
    dialogues = [dialogue for dialogue in read if len(dialogue) >= (1 if lone_turns else 2)]
    source.left_out["dialogues of fewer than two turns"] += len(read) - len(dialogues)
    described = "; ".join([FORMATS[layout], *source.notes])
    if not dialogues:
        wanted = "text, only empty turns" if lone_turns else "dialogue of two turns or more"
        raise ValueError(f"{source.name} holds no {wanted}, read as {described}")
    return Reading(
        source.name, dialogues, described, source.encoding, +source.left_out, source.candidates
    )


def read_dialogues(path: StrPath, **options: Unpack[ReadOptions]) -> list[Dialogue]:
    """The dialogues in a file of any layout that docs/data.md lists, gzipped or not."""
    return read_file(path, settle(ReadOptions, options)).dialogues
