"""The fields of a request's body, each checked where it is taken."""

from collections.abc import Callable
from typing import Any

from hran.common import checks
from hran.data.messages import SYSTEM, TOOLS, turns_of
from hran.server.errors import RefusalError, blaming

ROLES = ("user", "assistant", SYSTEM, *sorted(TOOLS))
TEXT_PARTS = ("text", "refusal")


class Fields:
    """A field that is null is as good as absent."""

    def __init__(self, body: Any) -> None:
        if not isinstance(body, dict):
            raise RefusalError(400, "the body must be a JSON object")
        self._left = {name: value for name, value in body.items() if value is not None}

    def take(self, name: str, check: Callable[..., Any], *limits: Any, default: Any = None) -> Any:
        if name not in self._left:
            return default
        with blaming(name):
            return check(name, self._left.pop(name), *limits)

    def need(self, name: str, check: Callable[..., Any]) -> Any:
        if name not in self._left:
            raise RefusalError(400, f"{name} is missing", name)
        return self.take(name, check)

    def ignore(self, *names: str) -> None:
        for name in names:
            self._left.pop(name, None)

    def allow_only(self, name: str, *values: Any) -> None:
        if self._left.pop(name, values[0]) not in values:
            raise RefusalError(400, f"hran cannot honour this value of {name}", name)

    def finish(self) -> None:
        for name in self._left:
            raise RefusalError(400, f"hran does not support {name}", name)


def turns_in(name: str, messages: Any) -> list[str]:
    for message in checks.items(name, messages, "messages"):
        if not isinstance(message, dict):
            raise TypeError(f"each of {name} must be an object with a role and content")
        role, content = checks.one_of("a role", message.get("role"), ROLES), message.get("content")
        if not isinstance(content, str | list | None):
            raise TypeError("a message's content must be a string or a list of parts")
        for part in content if isinstance(content, list) and role in ROLES[:2] else ():
            if (kind := part.get("type") if isinstance(part, dict) else None) not in TEXT_PARTS:
                raise ValueError(f"hran reads only text, and no part of the type {kind!r}")
    if not (turns := turns_of(messages)):
        raise ValueError(f"{name} has no text from a user or an assistant to answer")
    return turns
