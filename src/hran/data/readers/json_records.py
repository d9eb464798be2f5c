"""Records that list a dialogue's turns: as strings, or as in OpenAI's, ShareGPT's or SGD's."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

from hran.data.messages import SYSTEM, TOOLS
from hran.data.readers import customers, internal, system_messages
from hran.data.readers.cells import is_weightless
from hran.data.readers.source import Item, Record, Source, UnrecognisedError

MESSAGE_KEYS = (
    "messages",
    "conversations",
    "conversation",
    "dialogue",
    "dialog",
    "turns",
    "utterances",
)
TEXT_KEYS = ("content", "value", "text", "message", "utterance", "parts")
SPEAKER_KEYS = ("role", "from", "speaker", "sender", "author")
NAME_COLUMNS = "; name the paths of its text, dialogue and speaker, as in --text-column items.body"
_SURROGATE = re.compile("[\ud800-\udfff]")


def transposed(columns: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Parallel lists, as a record for each place. A single value goes into them all."""
    lists = {name: column for name, column in columns.items() if isinstance(column, list)}
    if len(lists) < 2 or len(set(map(len, lists.values()))) > 1:
        return None
    return [
        columns | dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)
    ]


def turns_in(record: Any) -> list[Any] | None:
    """The list of a dialogue, or of dialogues."""
    if not isinstance(record, dict):
        return record if isinstance(record, list) else None
    items = _field(record, MESSAGE_KEYS)
    if isinstance(items, dict):
        return transposed(items)
    if items is None or isinstance(items, list):
        speakers = items and isinstance(items[0], str) and _field(record, ("speakers", "roles"))
        return (speakers and transposed({"text": items, "role": speakers})) or items
    return None


def read_json(source: Source, items: Iterable[Item]) -> Iterator[Record]:
    for array, some in groupby(items, attrgetter("array")):
        if array:
            yield from from_list(source, (item[:2] for item in some))
            continue
        for line, value, _ in some:
            if isinstance(value, dict) and _field(value, MESSAGE_KEYS) is None:
                lists = [item for item in value.values() if isinstance(item, list) and item]
                if len(lists) == 1:  # such as {"data": [...]}
                    value = value | {"messages": lists[0]}
            yield from _from_record(source, line, value)


def _field(record: dict[str, Any], keys: tuple[str, ...]) -> Any:
    """The value of the first of `keys` that the record has, in any letter case."""
    for key in keys:
        if record.get(key) is not None:
            return record[key]
    lowered = {key.lower(): value for key, value in record.items() if not key.islower()}
    return _field(lowered, keys) if lowered.keys() & keys else None


def _from_record(source: Source, line: int, record: Any) -> Iterator[Record]:
    if (items := turns_in(record)) is None:
        found = f"the keys {list(record)[:8]}" if isinstance(record, dict) else repr(record)[:40]
        raise source.error(
            line,
            f"expected a list of turns, or 'messages' or 'conversations', but found {found}"
            + NAME_COLUMNS,
            UnrecognisedError,
        )
    found_records = from_list(source, ((line, item) for item in items))
    return (
        marked(source, line, record, found_records) if isinstance(record, dict) else found_records
    )


def marked(
    source: Source, line: int, fields: dict[str, Any], found: Iterable[Record]
) -> Iterator[Record]:
    """Dialogues as the fields round them have it: internal, a customer's, or only context."""
    if internal.is_internal(source, line, fields.items()):
        source.left_out["internal dialogues"] += 1
        return
    person = customers.of_record(fields) if len(fields) > 1 else None
    for record in found:
        if person and not record.person:
            record = record._replace(person=person)
        if _is_weightless(fields):
            record = record._replace(context_only=range(len(record.turns)))
        yield record


def from_list(source: Source, items: Iterable[tuple[int, Any]]) -> Iterator[Record]:
    """A list holds either the messages of one dialogue, or dialogues."""
    turns: list[str] = []
    speakers: list[str | None] = []
    context_only: list[int] = []
    holds_dialogues = False
    for line, item in items:
        is_dialogue = turns_in(item) is not None
        if is_dialogue and turns:
            raise source.error(line, "a list stands where a turn should")
        if is_dialogue or holds_dialogues:
            holds_dialogues = True
            yield from _from_record(source, line, item)
        elif message := _message(source, line, item):
            if isinstance(item, dict) and _is_weightless(item):
                context_only.append(len(turns))
            turns.append(message[0])
            speakers.append(message[1])
    if not holds_dialogues:
        yield Record(turns, speakers, context_only)


def _message(source: Source, line: int, item: Any) -> tuple[str, str | None] | None:
    speaker, content = None, item
    if isinstance(item, dict):
        if internal.leaves_out(source, line, item.items()):
            return None
        speaker, content = label_of(_field(item, SPEAKER_KEYS)), _field(item, TEXT_KEYS)
        content = content or or_refusal(item, content)
        role = (speaker or "").lower()
        calls = "tool_calls" in item or "function_call" in item
        if role in TOOLS or (content is None and (calls or role == SYSTEM)):
            source.left_out[system_messages.COUNTED_AS] += 1
            return None
        if content is None and not {key.lower() for key in item} & set(TEXT_KEYS):
            raise source.error(
                line,
                f"expected 'messages' or 'conversations', or a message with 'content', 'value', "
                f"'text' or 'message', but found the keys {list(item)[:8]}{NAME_COLUMNS}",
                UnrecognisedError,
            )
    return text_of(source, line, content), speaker


def or_refusal(message: dict[str, Any], content: Any) -> Any:
    """OpenAI puts what a model says when it declines in a field of its own."""
    refusal = message.get("refusal")
    return refusal if not content and refusal and isinstance(refusal, str) else content


def _is_weightless(record: dict[str, Any]) -> bool:
    return "weight" in record and is_weightless(record["weight"])


def label_of(value: Any) -> str | None:
    """A speaker's name, an id or a time."""
    if isinstance(value, dict):
        value = _field(value, ("role", "type", "name"))
    return None if value is None else _SURROGATE.sub("\ufffd", str(value).strip())


def text_of(source: Source, line: int, content: Any) -> str:
    if isinstance(content, str) and content.isascii():
        return content
    text, halves = _SURROGATE.subn("\ufffd", _join_parts(source, line, content))
    source.left_out["halves of characters, now U+FFFD"] += halves
    return text


def _join_parts(source: Source, line: int, content: Any) -> str:
    if isinstance(content, list):
        return " ".join(filter(None, (_join_parts(source, line, part) for part in content)))
    if not isinstance(content, dict):
        return "" if content is None else str(content)
    if internal.leaves_out(source, line, content.items()):
        return ""
    kind = str(content.get("type", "text"))
    text = or_refusal(content, _field(content, TEXT_KEYS))
    if kind.endswith(("text", "refusal")) and text is not None:
        return _join_parts(source, line, text)
    source.left_out["parts of messages that are not text"] += 1
    return ""
