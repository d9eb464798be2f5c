"""JSON and JSON Lines: lists of strings, and OpenAI, ShareGPT or KdConv records."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from hran.data.messages import SYSTEM, TOOLS
from hran.data.readers import customers, internal, system_messages
from hran.data.readers.cells import is_weightless
from hran.data.readers.source import Record, Source

SUFFIXES = (".json", ".jsonl", ".ndjson")
MESSAGE_KEYS = ("messages", "conversations", "conversation", "dialogue", "dialog", "turns")
TEXT_KEYS = ("content", "value", "text", "message", "utterance", "parts")
SPEAKER_KEYS = ("role", "from", "speaker", "sender", "author")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTENT = re.compile(r"\S")


def looks_like_json(source: Source) -> bool:
    start = "".join(source.head[:50]).lstrip()
    return source.suffix in SUFFIXES or bool(
        re.match(r'\{\s*"|\[\s*[\[{"]', start) and "__eou__" not in start.lower()
    )


class _Scanner:
    """Decodes one value at a time, so that a large array is never in memory whole."""

    def __init__(self, source: Source) -> None:
        self.source, self._chunks = source, source.chunks()
        self._text, self._at, self.line = "", 0, 1
        self._decode = json.JSONDecoder().raw_decode

    def _broken(self, line: int, detail: str) -> ValueError:
        hint = "" if self.source.suffix in SUFFIXES else "; if it is not JSON, name its format"
        return self.source.error(line, f"broken JSON{detail}{hint}")

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """Doubles what is unread, so that a long value is decoded few times."""
        pieces = [self._text[self._at :]]
        for chunk in self._chunks:
            pieces.append(chunk)
            if (len(pieces) - 1) * len(chunk) >= len(pieces[0]):
                break
        self._text, self._at = "".join(pieces), 0
        return len(pieces) > 1

    def peek(self) -> str:
        """The next character that is not blank, or "" at the end."""
        while not (found := _CONTENT.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._read_more():
                return ""
        self._move(found.start())
        return found[0]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self) -> tuple[int, Any]:
        """The next value, after the line that it starts on."""
        self.peek()
        while True:
            try:
                line, (value, end) = self.line, self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                line = self.line + self._text.count("\n", self._at, error.pos)
                cut_short = error.pos > len(self._text) - 16 or "Unterminated" in error.msg
                if not (cut_short and self._read_more()):
                    start = f", in the record from line {self.line}" * (line > self.line)
                    raise self._broken(line, f"{start} ({error.msg})") from None
            except (RecursionError, ValueError):
                raise self.source.error(self.line, "the JSON is too deep or too large") from None
            else:
                self._move(end)
                self.source.record_line = line
                return line, value

    def items(self) -> Iterator[tuple[int, Any]]:
        """Those of the array whose bracket has just been taken."""
        while not self.take("]"):
            yield self.value()
            if not self.take(",") and self.peek() != "]":
                raise self._broken(self.line, " (Expecting ',' or ']')")


def top_level(source: Source) -> Iterator[tuple[int, Any]]:
    """The line and the value of each item of an array, or of each of JSON Lines."""
    scanner = _Scanner(source)
    while scanner.peek():
        yield from scanner.items() if scanner.take("[") else [scanner.value()]


def holds_turns(item: Any) -> bool:
    return isinstance(_field(item, MESSAGE_KEYS) if isinstance(item, dict) else item, list)


def read_json(source: Source) -> Iterator[Record]:
    scanner = _Scanner(source)
    while scanner.peek():
        if scanner.take("["):
            yield from _from_list(source, scanner.items())
            continue
        line, value = scanner.value()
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
    items = _field(record, MESSAGE_KEYS) if isinstance(record, dict) else record
    if not isinstance(items, list):
        found = f"the keys {list(record)[:8]}" if isinstance(record, dict) else repr(record)[:40]
        raise source.error(
            line, f"expected a list of turns, or 'messages' or 'conversations', but found {found}"
        )
    if isinstance(record, dict) and internal.is_internal(source, line, record.items()):
        source.left_out["internal dialogues"] += 1
        return iter(())
    found_records = _from_list(source, ((line, item) for item in items))
    if isinstance(record, dict) and len(record) > 1 and (person := customers.of_record(record)):
        found_records = (each._replace(person=each.person or person) for each in found_records)
    if isinstance(record, dict) and _is_weightless(record):
        return (each._replace(context_only=range(len(each.turns))) for each in found_records)
    return found_records


def _from_list(source: Source, items: Iterable[tuple[int, Any]]) -> Iterator[Record]:
    """A list holds either the messages of one dialogue, or dialogues."""
    turns: list[str] = []
    speakers: list[str | None] = []
    context_only: list[int] = []
    holds_dialogues = False
    for line, item in items:
        is_dialogue = holds_turns(item)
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
                f"'text' or 'message', but found the keys {list(item)[:8]}",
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
