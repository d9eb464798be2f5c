"""The pipeline: from a container to its records, their messages, and dialogues."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, compress, count, islice
from pathlib import PurePath
from typing import Annotated, Any, Literal, TypedDict, Unpack, cast

from hran.common.options import Option, documented, settle
from hran.data.dialogue import Dialogue
from hran.data.readers import json_records, layouts, plain_layouts
from hran.data.readers.assembly import Assembly, Message
from hran.data.readers.containers import OTHER_FILES, Container, Member, is_frame
from hran.data.readers.documents import items_of
from hran.data.readers.ordering import Order
from hran.data.readers.plain_layouts import FORMATS
from hran.data.readers.source import Candidate, Findings, Item, Record, Source, UnrecognisedError
from hran.data.readers.system_messages import leave_out_system_messages
from hran.data.readers.table_header import Columns, Header

SYNONYMS = {"jsonl": "json", "tsv": "csv"}


@documented
class ReadOptions(TypedDict, total=False):
    """The keywords of `read_dialogues`, which override what is recognised."""

    format: Annotated[
        Literal["json", "jsonl", "csv", "tsv", "ubuntu", "eou", "tabs", "douban", "blocks", "lines"]
        | None,
        Option("The layout.", usually="recognised"),
    ]
    encoding: Annotated[str | None, Option("Such as utf-8 or gbk.", usually="recognised")]
    text_column: Annotated[
        str | None, Option("A table's column of messages, or a path such as comments.body.")
    ]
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


def _has_parallel_texts(columns: dict[str, Any]) -> bool:
    lists = Header(1, "", [name for name in columns if isinstance(columns[name], list)])
    pairs = (("text", "speaker"), ("context", "answer"))
    return len(lists.names) > 1 and any(None not in map(lists.find, pair) for pair in pairs)


def _by_rows(items: Iterable[Item]) -> Iterator[Item]:
    """A table that is stored by columns, as pandas and the Hub can, becomes an array of rows."""
    arrays = count(-1, -1)
    for item in items:
        if isinstance(columns := item.value, dict) and json_records.turns_in(columns) is None:
            rows = None
            if columns and all(isinstance(each, dict) and "0" in each for each in columns.values()):
                rows = [
                    {name: columns[name].get(n) for name in columns}
                    for n in next(iter(columns.values()))
                ]
            elif _has_parallel_texts(columns):
                rows = json_records.transposed(columns)
            if rows:
                array = next(arrays)
                yield from (Item(item.line, row, array) for row in rows)
                continue
        yield item


def _watched(source: Source, items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        source.record_line = item.line
        yield item


class _Reader:
    """Beside its chats, a product's export has files on its people and settings.

    Those could pass for dialogues in a plain layout, so there only the product's own are read.
    """

    def __init__(self, options: ReadOptions, lone_turns: bool, findings: Findings) -> None:
        self.format = SYNONYMS.get(options.get("format") or "", options.get("format"))
        self.columns, self.lone_turns, self.findings = _columns(options), lone_turns, findings
        self.assembly = Assembly(findings)
        self.dialogues: list[Dialogue] = []
        self.layouts: dict[str, None] = {}
        self.encodings: dict[str, None] = {}
        self.unread: list[str] = []

    def read_all(self, data: Any, container: Container) -> None:
        """The one file that is not in company is opened only once, since it may be a pipe."""
        errors = [
            self._read(member, container.holds_several, products_only=container.holds_several)
            for member in container.members(data)
        ]
        if self.unread and self.layouts.keys() <= set(layouts.data_sets.GENERAL):
            self.unread.clear()
            members = compress(container.members(data), errors)
            errors = [self._read(member, True, products_only=False) for member in members]
            if not self.layouts:
                raise next(filter(None, errors))
        self.dialogues += map(self._trimmed, self.assembly.records())

    def _read(self, member: Member, in_company: bool, products_only: bool) -> ValueError | None:
        name, before = "a file that is not text", len(self.dialogues)
        try:
            with member() as source:
                name = PurePath(source.name).name
                try:
                    self._recognise(source, products_only)
                except RecursionError:
                    raise source.error(source.record_line, "it is nested too deeply") from None
                self.encodings[source.encoding] = None
        except UnrecognisedError as error:
            if not in_company or len(self.dialogues) > before:
                raise
            self.unread.append(name)
            return error.with_traceback(None)  # which would hold on to the file's head
        return None

    def _recognise(self, source: Source, products_only: bool) -> None:
        if source.items is None and not any(line.strip() for line in source.head):
            raise UnrecognisedError(f"{source.name} is empty")
        layout, columns, product = self.format, self.columns, None
        items = items_of(source, layout == "json") if layout in (None, "json") else source.items
        sample = [] if items is None else list(islice(items := _by_rows(items), layouts.SAMPLE))
        items = items and _watched(source, chain(sample, items))
        if columns == Columns() and items is not None:
            product = layouts.in_records(source, sample, items)
        elif columns == Columns() and layout in (None, "csv"):
            product = (None if layout else layouts.in_text(source)) or layouts.in_table(source)
        if product:
            self._take(source, product.found)
            self.layouts[product.name] = None
        elif products_only:
            raise UnrecognisedError
        elif items is None:
            self._take_plain(
                source, *plain_layouts.in_text(source, layout, columns, self.lone_turns)
            )
        else:
            self._take_plain(
                source, *plain_layouts.in_records(source, items, columns, self.lone_turns)
            )

    def _take(self, source: Source, found: Iterable[Message | Record]) -> None:
        orders = [Order(source, "time", True)]
        for each in found:
            if isinstance(each, Message):
                self.assembly.add(source, each, orders)
            else:
                turns = [json_records.text_of(source, source.record_line, t) for t in each.turns]
                self.dialogues.append(self._trimmed(each._replace(turns=turns)))

    def _take_plain(self, source: Source, layout: str, records: Iterable[Record]) -> None:
        start = len(self.dialogues)
        self.dialogues.extend(map(self._trimmed, records))
        if self.format is None:
            plain_layouts.check_for_leftovers(
                source.name, layout, self.dialogues[start : start + 200]
            )
        self.layouts["; ".join([FORMATS[layout], *source.notes])] = None

    def _trimmed(self, record: Record) -> Dialogue:
        turns = [turn.strip() for turn in record.turns]
        dialogue = Dialogue(turns, record.speakers, None, record.context_only, record.person)
        if all(turns):
            return dialogue
        self.findings.left_out["empty turns"] += turns.count("")
        return dialogue.select([n for n, turn in enumerate(turns) if turn])


def read_file(
    data: Any, options: ReadOptions, lone_turns: bool = False, candidates: bool = False
) -> Reading:
    """With `lone_turns`, a line of plain text, or a row of a table without ids, is a dialogue."""
    findings = Findings(candidates=[] if candidates else None)
    reader = _Reader(options, lone_turns, findings)
    name = "the data frame" if is_frame(data) else os.fspath(data)
    reader.read_all(data, container := Container(findings, options.get("encoding")))
    findings.left_out[OTHER_FILES] = len(container.others)
    if not reader.layouts:
        raise ValueError(f"{name} holds no file of text, JSON, XML, YAML, Parquet or a table")
    read, described = reader.dialogues, " and ".join(reader.layouts)
    if unread := reader.unread:
        some = ", ".join(unread[:3]) + ", …" * (len(unread) > 3)
        findings.left_out[f"files not read as dialogues: {some}"] = len(unread)
    leave_out_system_messages(findings.left_out, read, lone_turns)
    owners = frozenset(findings.owners) or None
    dialogues = [d.answered_by(owners) for d in read if len(d) >= (1 if lone_turns else 2)]
    findings.left_out["dialogues of fewer than two turns"] += len(read) - len(dialogues)
    if not dialogues:
        wanted = "text, only empty turns" if lone_turns else "dialogue of two turns or more"
        raise ValueError(f"{name} holds no {wanted}, read as {described}")
    encoding = ", ".join(reader.encodings)
    return Reading(name, dialogues, described, encoding, +findings.left_out, findings.candidates)


def read_dialogues(path: Any, **options: Unpack[ReadOptions]) -> list[Dialogue]:
    """The dialogues in a file, folder, archive or data frame, of any layout in docs/data.md."""
    return read_file(path, settle(ReadOptions, options)).dialogues
