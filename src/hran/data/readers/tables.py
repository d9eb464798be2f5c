"""Tables: one turn a row, or a context and its response a row as in the Ubuntu corpus."""

import re
from collections.abc import Iterator

from hran.data.readers import customers
from hran.data.readers.assembly import DELETED, Assembly, Message
from hran.data.readers.cells import is_weightless, truth
from hran.data.readers.ordering import Order
from hran.data.readers.rows import Rows
from hran.data.readers.source import Record, Source
from hran.data.readers.table_header import Columns, Header
from hran.data.readers.text_lines import END_OF_TURN, is_right, join_messages, split_turns

_DISTRACTOR = re.compile("distractor|candidate|negative", re.IGNORECASE)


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
    if header.has_dialogue_ids or columns.dialogue or not (lone_turns or header.is_of_one_chat):
        places["dialogue"] = _column(source, header, "dialogue", columns.dialogue)
    if speaker is not None:
        places["speaker"] = speaker
    elif answer not in (None, text):
        places["answer"] = _column(source, header, "answer", None)
    return places


def read_table(
    source: Source, header: Header, rows: Rows, columns: Columns, lone_turns: bool
) -> Iterator[Record]:
    places, names = _places(source, header, columns, lone_turns), tuple(header.names)
    key, speaker, answer = map(places.get, ("dialogue", "speaker", "answer"))
    is_chat, weight = key is None and not lone_turns, header.find("weight")
    candidates = _orders(source, header, columns.order) if key is not None or is_chat else []
    orders, assembly = [order for order, _ in candidates], Assembly(source.findings)
    own, parent, deleted = map(header.find, ("own id", "parent", "deleted"))
    links = [] if own is None or parent is None or key in (None, own) else [own, parent]
    for source.record_line, cells in rows:
        own_id, parent_id = [cells[n].removesuffix(".0") for n in links] or ["", ""]
        name = "" if speaker is None else cells[speaker]
        message = Message(
            cells[key] if key is not None else source.name if is_chat else str(source.record_line),
            cells[places["text"]],
            name or (None if answer is None else "user"),
            tuple(_order_value(cells, joined) for _, joined in candidates),
            DELETED if deleted is not None and truth(cells[deleted]) else "",
            person=customers.of_row(names, cells, name),
            is_chat=is_chat,
            id=own_id,
            parent=parent_id,
            is_context=_is_weightless(cells, weight),
            answer="" if answer is None else cells[answer],
        )
        if key is not None and not cells[key] and (message.text or message.answer):
            raise source.error(source.record_line, f"this row has no {names[key]}")
        assembly.add(source, message, orders)

    chosen = next((order.name for order in orders if order.usable), None)
    if orders and chosen is None and (columns.order is not None or is_chat):
        raise source.error(header.line, f"column {orders[0].name!r} holds no turn numbers or times")
    source.notes += [f"{role} in {names[place]}" for role, place in places.items()]
    source.notes.append(f"ordered by {chosen or 'row'}" + ", and cut at gaps" * is_chat)
    return assembly.records()
