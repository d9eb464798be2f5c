"""The one rule, for every layout, of what a file marks as never shown to the other side."""

import ast
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from hran.data.readers.cells import BLANKS, plain, truth
from hran.data.readers.source import Source

Rule = Callable[[str], bool | None]  # whether a value marks a note; None if it makes no sense

_NOTE = re.compile(
    r"(internal|private|agent|staff|team|admin|work)?(notes?|whisper)|(internal|private)comment"
    r"|internal(message|only)|(内部)?备注"
)
_HIDDEN = re.compile(r"(internal|private|hidden|agents?|staff|team|admins?)(only)?|内部")
_SHOWN = re.compile(r"public|external|all|everyone|visible|(customer|enduser|user)s?|shared|公开")
# The fields of these say nothing of the message: a private account may well write in public.
_OTHER_THINGS = re.compile(
    r"(author|sender|speaker|from|to|user|customer|contact|requester|assignee|agent|recipient"
    r"|participant|profile|account|organi[sz]ation|group|chat|channel|room|attachment|file|media"
    r"|image|product|item|order|repo|repository|tool|toolcall|function|functioncall|argument"
    r"|parent|replyto|replytomessage|quoted|quotedmessage|lastmessage)s?"
)
_OWN = "(message|msg|comment|part|reply|entry|event|post|thread|record|meta|metadata)?"
_BUNDLES = re.compile(r"meta|metadata|attributes|properties|extras?")


def _is_private(value: str) -> bool | None:
    """For a field such as `private`, in which a word may stand for true or false."""
    said = truth(value)
    return _names_an_audience(value) if said is None else said


def _is_not_public(value: str) -> bool | None:
    said = truth(value)
    return _names_an_audience(value) if said is None else not said


def _names_an_audience(value: str) -> bool | None:
    if _names_a_note(value) or _HIDDEN.fullmatch(plain(value)):
        return True
    return False if value.strip().lower() in BLANKS or _SHOWN.fullmatch(plain(value)) else None


def _is_true(value: str) -> bool:
    """For a field that is as likely to hold a note's own text, which is not read."""
    return bool(truth(value))


def _is_note_kind(value: str) -> bool:
    return _is_note_channel(value) or plain(value) == "private"


def _is_note_channel(value: str) -> bool:
    """A private channel is no note, but a direct message."""
    return _names_a_note(value) or plain(value) == "internal"


def _names_a_note(value: str) -> bool:
    """Such as "Internal note" or "Agent (private)"."""
    if tag := re.search(r"[(\[]([^()\[\]]+)[)\]]\s*$", value):
        return _is_note_kind(tag[1])
    return bool(_NOTE.fullmatch(plain(value)))


_RULES: list[tuple[str, Rule]] = [
    ("(is)?(private|internal)(only|flag)?|isnote|私密|内部", _is_private),
    (
        "(is)?public(flag)?|visibility|(is)?(visibleto(customer|user)|customervisible)",
        _is_not_public,
    ),
    ("(is)?((private|internal)(note|comment|message)|whisper|hidden)|note", _is_true),
    ("(sub)?type|kind|flags|(消息)?类型", _is_note_kind),
    ("role|direction|channel|via|角色", _is_note_channel),
    ("(speaker|sender|author|from)(role|type)?", _names_a_note),
]
_PATTERNS = [(re.compile(f"{_OWN}({name})"), rule) for name, rule in _RULES]


@lru_cache(maxsize=4096)
def rule_for(name: str) -> Rule | None:
    """A name may be a path, as when `metadata.private` heads a column."""
    *parents, last = map(plain, re.split("[./:]", name.strip("./:")))
    if any(map(_OTHER_THINGS.fullmatch, parents)):
        return _names_a_note if last == "role" else None
    return next((rule for pattern, rule in _PATTERNS if pattern.fullmatch(last)), None)


@lru_cache(maxsize=4096)
def may_mark(name: str) -> bool:
    """Whether a field is worth a look when its value is plain text."""
    return bool(rule_for(name) or _BUNDLES.fullmatch(plain(name)))


@lru_cache(maxsize=4096)
def _is_plainly_sent(name: str, value: str) -> bool:
    """A few roles and flags make up nearly all of a file."""
    rule = rule_for(name)
    return not value.startswith("{") and (rule is None or rule(value) is False)


def is_internal(source: Source, line: int, fields: Iterable[tuple[str, Any]]) -> bool:
    """Whether any field of a row, a message or a record marks it, at any depth."""
    for name, value in fields:
        if isinstance(value, str):
            if not may_mark(name) or _is_plainly_sent(name, value):
                continue
            value = unpacked(value) if value.startswith("{") else value
        if isinstance(value, dict):
            inner = ((f"{name}.{key}", item) for key, item in value.items())
            if is_internal(source, line, inner):
                return True
            value = value.get("type", value.get("name"))
        if value is None or not (rule := rule_for(name)):
            continue
        for item in value if isinstance(value, list) else [value]:
            if (marked := rule(str(item))) is None:
                raise source.error(
                    line,
                    f"cannot tell whether {str(item)[:40]!r} in column {name!r} marks an internal "
                    "note; write true or false, or rename the column",
                )
            if marked:
                return True
    return False


def unpacked(cell: str) -> Any:
    """An object in one cell is JSON, or Python's own notation if pandas wrote it."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return parse(cell)
    return cell


def leaves_out(source: Source, line: int, fields: Iterable[tuple[str, Any]]) -> bool:
    """Counts what is internal, too."""
    if found := is_internal(source, line, fields):
        source.left_out["internal notes"] += 1
    return found
