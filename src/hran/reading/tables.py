"""CSV and TSV: one turn a row, or a context and its response a row as in the Ubuntu corpus."""

from __future__ import annotations

import csv
import io
import marshal
from collections.abc import Iterator
from itertools import islice
from typing import Any

from hran.reading.json_records import NOT_SPEAKERS
from hran.reading.ordering import Order
from hran.reading.source import Record, Source
from hran.reading.table_header import Columns, Header
from hran.reading.text_lines import END_OF_TURN, is_right, join_messages, split_turns

LONGEST_CELL = 1 << 30


def _reader(lines: Any, header: Header, quoted: bool) -> Any:
    return csv.reader(
        (line + "\n" for line in islice(lines, header.line, None)),
        delimiter=header.delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )


def _is_quoted(source: Source, header: Header) -> bool:
    """Spreadsheets quote the cells of a TSV; scripts that join them with tabs do not."""
    try:
        list(_reader(source.head, header, True))
    except csv.Error as error:
        return header.delimiter != "\t" or "end of data" in str(error)
    return True


def _rows(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The line and the trimmed cells of each row that has any."""
    width, line = len(header.names), header.line + 1
    usual_limit = csv.field_size_limit(LONGEST_CELL)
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
            if any(cells) and cells[:width] != header.names:
                yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise source.error(line, f"the quotes of this row are broken ({error})") from None
    finally:
        csv.field_size_limit(usual_limit)


def read_pairs(source: Source, header: Header) -> Iterator[Record]:
    context, response, label = map(header.find, ("context", "response", "label"))
    if context is None or response is None:
        raise source.error(header.line, "expected the columns Context and Utterance")
    for line, cells in _rows(source, header):
        if not cells[response] or label is None or is_right(source, line, cells[label]):
            *earlier, last = split_turns(cells[context]) or [""]
            answer = join_messages(END_OF_TURN.sub("", cells[response]))
            yield Record([*earlier, last, answer])


def _column(source: Source, header: Header, role: str, given: str | None) -> int:
    if (place := header.find(role, given)) is None:
        wanted = f"is named {given!r}" if given else f"is plainly the {role}"
        raise source.error(
            header.line,
            f"no column {wanted}; name one of {', '.join(filter(None, header.names))} as the "
            f"{role} column",
        )
    return place


def _orders(source: Source, header: Header, given: str | None) -> list[tuple[Order, list[int]]]:
    """What the rows might be ordered by, best first, each with the columns that it joins."""
    if given is not None:
        return [(Order(source, given, None), [_column(source, header, "order", given)])]
    found = []
    for roles in (["turn"], ["date", "time"], ["last resort"]):
        if places := [place for place in map(header.find, roles) if place is not None]:
            name = " and ".join(header.names[place] for place in places)
            found.append((Order(source, name, "time" in roles), places))
    return found


def _order_value(cells: list[str], places: list[int]) -> str:
    """A date is joined to a time only if that is no more than the time of day."""
    last = cells[places[-1]]
    if len(places) == 1 or ":" not in last[:5]:
        return last
    return f"{cells[places[0]].split(' ')[0]} {last}"


def read_table(source: Source, header: Header, columns: Columns) -> Iterator[Record]:
    text = _column(source, header, "text", columns.text)
    dialogue = _column(source, header, "dialogue", columns.dialogue)
    speaker = header.find("speaker")
    if columns.speaker is not None:
        speaker = _column(source, header, "speaker", columns.speaker)
    orders = _orders(source, header, columns.order)

    waiting: dict[str, bytearray] = {}  # each dialogue's rows, packed: they may be interleaved
    speakers: set[str] = set()
    for line, cells in _rows(source, header):
        if not cells[text]:
            source.left_out["empty turns"] += 1
            continue
        if not cells[dialogue]:
            raise source.error(line, f"this row has no {header.names[dialogue]}")
        values = [_order_value(cells, places) for _, places in orders]
        for (order, _), value in zip(orders, values, strict=True):
            order.see(value)
        name = "" if speaker is None else cells[speaker]
        speakers.add(name.lower())
        row = marshal.dumps((line, cells[text], name, *values))
        waiting.setdefault(cells[dialogue], bytearray()).extend(row)

    chosen = next((n for n, (order, _) in enumerate(orders) if order.usable), None)
    if chosen is None and columns.order is not None:
        raise source.error(header.line, f"column {columns.order!r} holds no turn numbers or times")
    used = {"text": text, "dialogue": dialogue, "speaker": speaker}
    source.notes += [f"{role} in {header.names[n]}" for role, n in used.items() if n is not None]
    source.notes.append(f"ordered by {'row' if chosen is None else orders[chosen][0].name}")
    # Beside a single other speaker, "system" is the one who answers.
    silent = NOT_SPEAKERS if len(speakers - NOT_SPEAKERS - {""}) > 1 else NOT_SPEAKERS - {"system"}
    for key in list(waiting):
        rows = _unpack(waiting.pop(key))
        spoken = [row for row in rows if row[2].lower() not in silent]
        source.left_out["system and tool messages"] += len(rows) - len(spoken)
        if chosen is not None and len(spoken) > 1:
            places = orders[chosen][0].sort([r[0] for r in spoken], [r[3 + chosen] for r in spoken])
            spoken = [spoken[place] for place in places]
        yield Record([row[1] for row in spoken], [row[2] or None for row in spoken])


def _unpack(packed: bytearray) -> list[tuple[Any, ...]]:
    stream, rows = io.BytesIO(packed), []
    while stream.tell() < len(packed):
        rows.append(marshal.load(stream))
    return rows
