"""Tables: one turn a row, or a context and its response a row as in the Ubuntu corpus."""

from __future__ import annotations

import io
import marshal
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from hran.data.readers import customers, system_messages
from hran.data.readers.cells import is_weightless
from hran.data.readers.ordering import Order
from hran.data.readers.rows import Rows
from hran.data.readers.source import Record, Source
from hran.data.readers.table_header import Columns, Header
from hran.data.readers.text_lines import END_OF_TURN, is_right, join_messages, split_turns

_DISTRACTOR = re.compile("distractor|candidate|negative", re.IGNORECASE)
_ROUNDED_ID = re.compile(r"\d([.,]\d{1,5})?E\+\d\d")


def read_pairs(source: Source, header: Header, rows: Rows) -> Iterator[Record]:
    context, response, label, weight = map(header.find, ("context", "response", "label", "weight"))
    if context is None or response is None:
        raise source.error(header.line, "expected the columns Context and Utterance")
    distractors = [n for n, name in enumerate(header.names) if _DISTRACTOR.match(name)]
    for line, cells in rows:
        *earlier, last = split_turns(cells[context]) or [""]
        answer, *others = (
            join_messages(END_OF_TURN.sub("", cells[n])) for n in (response, *distractors)
        )
        turns = [*earlier, last, answer]
        right = not cells[response] or label is None or is_right(source, line, cells[label])
        if label is not None or distractors:
            source.offer(turns, right)
        for other in filter(None, others):
            source.offer([*earlier, last, other], False)
        if right:
            yield Record(turns, None, range(len(turns)) if _is_weightless(cells, weight) else ())


def _is_weightless(cells: list[str], weight: int | None) -> bool:
    return weight is not None and is_weightless(cells[weight])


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


def _places(source: Source, header: Header, columns: Columns, lone_turns: bool) -> dict[str, int]:
    """The columns to read, by role. Without speakers, a row may hold a turn and its answer."""
    speaker, answer = header.find("speaker"), header.find("answer")
    if columns.speaker is not None:
        speaker = _column(source, header, "speaker", columns.speaker)
    text = header.find("text", columns.text)
    if text is None and columns.text is None and answer is not None:
        text = header.find("context")
    places = {"text": _column(source, header, "text", columns.text) if text is None else text}
    if header.has_dialogue_ids or columns.dialogue or not lone_turns:
        places["dialogue"] = _column(source, header, "dialogue", columns.dialogue)
    if speaker is not None:
        places["speaker"] = speaker
    elif answer not in (None, text):
        places["answer"] = _column(source, header, "answer", None)
    return places


def _messages(
    source: Source, header: Header, rows: Rows, places: dict[str, int]
) -> Iterator[tuple[int, list[str], str, str]]:
    """The line, cells, text and speaker of each message."""
    for line, cells in rows:
        messages = [
            (cells[places["text"]], cells[places["speaker"]] if "speaker" in places else "")
        ]
        if "answer" in places:
            messages = [(cells[places["text"]], "user"), (cells[places["answer"]], "assistant")]
        for text, speaker in messages:
            if text:
                yield line, cells, text, speaker
            else:
                source.left_out["empty turns"] += 1


def _dialogue_id(source: Source, header: Header, line: int, cells: list[str], place: int) -> str:
    if not (key := cells[place]):
        raise source.error(line, f"this row has no {header.names[place]}")
    if _ROUNDED_ID.fullmatch(key):
        raise source.error(
            line,
            f"a spreadsheet has rounded the id {key}, which may merge dialogues; "
            "export the ids again, as text",
        )
    return key


def read_table(
    source: Source, header: Header, rows: Rows, columns: Columns, lone_turns: bool
) -> Iterator[Record]:
    places = _places(source, header, columns, lone_turns)
    orders = _orders(source, header, columns.order) if "dialogue" in places else []
    waiting: dict[str, bytearray] = {}  # each dialogue's rows, packed: they may be interleaved
    speakers: set[str] = set()
    weight = header.find("weight")
    names, people = tuple(header.names), dict[str, str]()
    for line, cells, text, name in _messages(source, header, rows, places):
        values = [_order_value(cells, joined) for _, joined in orders]
        for (order, _), value in zip(orders, values, strict=True):
            order.see(value)
        speakers.add(name.lower())
        row = marshal.dumps((line, text, name, _is_weightless(cells, weight), *values))
        key = str(line)
        if "dialogue" in places:
            key = _dialogue_id(source, header, line, cells, places["dialogue"])
        waiting.setdefault(key, bytearray()).extend(row)
        if key not in people and (person := customers.of_row(names, cells, name)):
            people[key] = person

    chosen = next((n for n, (order, _) in enumerate(orders) if order.usable), None)
    if orders and chosen is None and columns.order is not None:
        raise source.error(header.line, f"column {columns.order!r} holds no turn numbers or times")
    source.notes += [f"{role} in {header.names[place]}" for role, place in places.items()]
    source.notes.append(f"ordered by {'row' if chosen is None else orders[chosen][0].name}")
    silent = system_messages.silent_speakers(speakers)  # early, as they may have no turn number
    for key in list(waiting):
        held = _unpack(waiting.pop(key))
        spoken = [row for row in held if row[2].lower() not in silent]
        source.left_out[system_messages.COUNTED_AS] += len(held) - len(spoken)
        if chosen is not None and len(spoken) > 1:
            ranks = orders[chosen][0].sort([r[0] for r in spoken], [r[4 + chosen] for r in spoken])
            if "answer" in places:  # the two turns of a row stay in their order
                lines = [row[0] for row in spoken]
                ranks = [n for _, same in groupby(ranks, lines.__getitem__) for n in sorted(same)]
            spoken = [spoken[n] for n in ranks]
        context_only = [n for n, row in enumerate(spoken) if row[3]]
        turns, said_by = [row[1] for row in spoken], [row[2] or None for row in spoken]
        yield Record(turns, said_by, context_only, people.get(key))


def _unpack(packed: bytearray) -> list[tuple[Any, ...]]:
    stream, rows = io.BytesIO(packed), []
    while stream.tell() < len(packed):
        rows.append(marshal.load(stream))
    return rows
