"""A context as an app holds it: strings, or messages in the shape of OpenAI's."""

from collections.abc import Mapping, Sequence
from typing import Any

from hran.common import checks

Context = str | Sequence[str | Mapping[str, Any]]
SYSTEM = "system"
TOOLS = {"developer", "tool", "function", "function_call", "observation"}


def turns_of(context: Context) -> list[str]:
    """As in training, one role's consecutive messages are one turn, and only people speak."""
    if isinstance(context, str):
        return [context]
    turns: list[str] = []
    last_role = None
    for item in checks.items("a context", context, "strings or messages"):
        if isinstance(item, str):
            turns.append(item)
            last_role = None
            continue
        if not isinstance(item, Mapping):
            raise TypeError(f"a turn must be a string or a message, not {type(item).__name__}")
        if "role" not in item:
            raise ValueError(f"a message needs a role and content, but has the keys {list(item)}")
        role = checks.text("a message's role", item["role"]).lower()
        if role != SYSTEM and role not in TOOLS and (text := _text(item)):
            turns.append(f"{turns.pop()} {text}" if role == last_role else text)
            last_role = role
    return turns


def _text(message: Mapping[str, Any]) -> str:
    """Of a message or of one of its parts. Pictures, sounds and calls of tools have none."""
    content = message.get("content") or message.get("text") or message.get("refusal") or ""
    if isinstance(content, str):
        return content.strip()
    parts = list(checks.items("a message's content", content, "parts"))
    if not all(isinstance(part, Mapping) for part in parts):
        raise TypeError("each part of a message's content must be a mapping")
    return " ".join(filter(None, map(_text, parts)))
