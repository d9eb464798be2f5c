"""From messages to dialogues: order, threads and gaps, the same for every layout."""

import marshal
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hran.data.readers import system_messages
from hran.data.readers.json_records import text_of
from hran.data.readers.ordering import Order
from hran.data.readers.source import Findings, Record, Source
from hran.data.readers.timeline import sort_places
from hran.data.readers.times import HOUR

LONGEST_GAP = 6 * HOUR  # within one dialogue of a chat
SHARED_TURNS = 10  # that a branch of a thread gets as its context
NOTE, NOTICE = "internal notes", "notices"
PLACEHOLDER, DELETED = "placeholders for pictures, files and calls", "deleted messages"
_ROUNDED_ID = re.compile(r"\d([.,]\d{1,5})?E\+\d\d")

When = float | tuple[str, ...] | None  # seconds, or the cells that `Order`s are to judge


class Message(NamedTuple):
    """With an `omission`, which says what it is, it is counted and makes no turn.

    A chat goes on and on, and is cut at its gaps. Where all but the first message of a
    conversation have a `parent`, those links order it, and so they do without a conversation.
    """

    conversation: str
    text: str
    speaker: str | None = None
    when: When = None
    omission: str = ""
    person: str | None = None  # the customer's id
    is_chat: bool = False
    id: str = ""
    parent: str = ""
    is_context: bool = False
    answer: str = ""  # an assistant's, where a row holds both


class _Row(NamedTuple):
    line: int
    text: str
    speaker: str | None
    when: When
    id: str
    parent: str
    is_context: bool
    answer: str


@dataclass(slots=True)
class _Conversation:
    orders: Sequence[Order]
    is_chat: bool
    person: str | None = None
    latest: float = -math.inf  # or NaN, once the rows are not plainly in order
    packed: bytearray = field(default_factory=bytearray)  # each row's length, then the row

    def rows(self) -> Iterator[_Row]:
        packed, self.packed, at = memoryview(self.packed), bytearray(), 0
        while at < len(packed):
            start, at = at + 4, at + 4 + int.from_bytes(packed[at : at + 4])
            yield _Row._make(marshal.loads(packed[start:at]))


class Assembly:
    """Takes the messages of one file or of several, since a chat may go on in the next."""

    def __init__(self, findings: Findings) -> None:
        self.left_out = findings.left_out
        self._waiting: dict[str, _Conversation] = {}
        self._speakers: set[str | None] = set()

    def add(self, source: Source, message: Message, orders: Sequence[Order]) -> None:
        message = message._replace(answer="") if message.omission else message
        key, text, speaker, when, omission, person, is_chat = message[:7]
        line, text = (
            source.record_line,
            "" if omission else text_of(source, source.record_line, text),
        )
        if not (text.strip() or message.answer):
            self.left_out[omission or "empty turns"] += 1
            if not message.id:  # which a reply may point at
                return
        _check_id(source, message.parent)
        if (held := self._waiting.get(key)) is None:
            _check_id(source, key)
            held = self._waiting[key] = _Conversation(orders, is_chat)
        if isinstance(when, tuple):
            for order, value in zip(orders, when, strict=True):
                order.see(value)
        is_later = isinstance(when, float) and when >= held.latest and not message.id
        held.latest = when if is_later else math.nan  # type: ignore[assignment]
        held.person = held.person or person or (key if is_chat else None)
        row = marshal.dumps((line, text, speaker, when, *message[7:]))
        held.packed += len(row).to_bytes(4) + row
        self._speakers.add(speaker)

    def records(self) -> Iterator[Record]:
        silent = system_messages.silent_speakers(self._speakers)  # now: they may have no time
        for key in list(self._waiting):
            held = self._waiting.pop(key)
            rows: Iterable[_Row] = held.rows()
            if math.isnan(held.latest):
                every = list(rows)
                rows = [row for row in every if row.id or (row.speaker or "").lower() not in silent]
                self.left_out[system_messages.COUNTED_AS] += len(every) - len(rows)
                if not key or (len(rows) > 1 and sum(not row.parent for row in rows) <= 1):
                    yield from (_record(branch, held.person) for branch in self._branches(rows))
                    continue
                rows = _in_order(rows, held)
            for some in _between_gaps(rows) if held.is_chat else [list(rows)]:
                yield _record(some, held.person)

    def _branches(self, rows: list[_Row]) -> Iterator[list[_Row]]:
        """Each way from a first message to a last. What an earlier one had is only context."""
        by_id, replies = {row.id: row for row in rows}, defaultdict(list)
        for row in by_id.values():
            replies[row.parent if row.parent in by_id else None].append(row)
        waiting: list[tuple[list[_Row], _Row]] = [([], root) for root in reversed(replies[None])]
        unreached = len(rows)
        while waiting:
            branch, row = waiting.pop()
            while True:
                branch.append(row)
                unreached -= 1
                if not replies.get(row.id):
                    break
                row, *others = replies[row.id]
                for other in reversed(others):
                    shared = [each._replace(is_context=True) for each in branch[-SHARED_TURNS:]]
                    waiting.append((shared, other))
            yield branch
        self.left_out["messages that come twice, or reply in a circle"] += unreached


def _check_id(source: Source, key: str) -> None:
    if _ROUNDED_ID.fullmatch(key):
        raise source.error(
            source.record_line,
            f"a spreadsheet has rounded the id {key}, which may merge dialogues; "
            "export the ids again, as text",
        )


def _in_order(rows: list[_Row], held: _Conversation) -> list[_Row]:
    """Those of a chat get their seconds. Without times for all, the file's order stands."""
    whens = [row.when for row in rows]
    if len(rows) < 2 or None in whens:
        return rows
    if all(isinstance(when, float) for when in whens):
        return [rows[n] for n in sort_places(whens)]
    chosen = next((n for n, order in enumerate(held.orders) if order.usable), None)
    if chosen is None:
        return rows
    order, lines = held.orders[chosen], [row.line for row in rows]
    values = [when[chosen] if isinstance(when, tuple) else str(when) for when in whens]
    if held.is_chat:
        timed = zip(rows, order.seconds(lines, values), strict=True)
        rows = [row._replace(when=seconds) for row, seconds in timed]
    return [rows[n] for n in order.sort(lines, values)]


def _between_gaps(rows: Iterable[_Row]) -> Iterator[list[_Row]]:
    some: list[_Row] = []
    for row in rows:
        last = some[-1].when if some else None
        if (
            isinstance(last, float)
            and isinstance(row.when, float)
            and row.when - last > LONGEST_GAP
        ):
            yield some
            some = []
        some.append(row)
    yield some


def _record(rows: list[_Row], person: str | None) -> Record:
    turns = [
        (text, speaker, row.is_context)
        for row in rows
        for text, speaker in ((row.text, row.speaker), (row.answer, "assistant"))
        if text
    ]
    context_only = [n for n, turn in enumerate(turns) if turn[2]]
    return Record([turn[0] for turn in turns], [turn[1] for turn in turns], context_only, person)
