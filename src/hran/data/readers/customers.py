"""The customer's id, where a file plainly has one."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from hran.data.readers.cells import BLANKS, plain
from hran.data.speakers import is_asker

_CUSTOMERS = ("customer", "requester", "contact", "client", "visitor", "enduser", "客户", "访客")
_AUTHORS = ("user", "author", "sender", "用户")  # of a message, who may be an agent
_IDS = ("id", "uuid", "no", "number", "编号", "email", "emailaddress", "邮箱")
_KNOWN = [who + what for who in _CUSTOMERS + _AUTHORS for what in _IDS]  # the best first
_NOBODY = BLANKS | {"0", "unknown", "anonymous", "guest"}


@lru_cache(maxsize=256)
def _id_fields(names: tuple[str, ...]) -> list[tuple[int, bool]]:
    """The place of each, the best first, and whether it is just the author's."""
    found = sorted((_KNOWN.index(n), at) for at, n in enumerate(map(plain, names)) if n in _KNOWN)
    return [(at, rank >= len(_CUSTOMERS) * len(_IDS)) for rank, at in found]


def _first_id(values: Iterable[Any]) -> str | None:
    ids = (str(value).strip().casefold() for value in values if type(value) in (str, int))
    return next((each for each in ids if each not in _NOBODY), None)


def of_row(names: tuple[str, ...], cells: list[str], speaker: str) -> str | None:
    """An author's id counts only if the customer speaks."""
    fields = _id_fields(names)
    if not fields:
        return None
    return _first_id(cells[at] for at, is_author in fields if not is_author or is_asker(speaker))


def of_record(record: dict[str, Any]) -> str | None:
    """Of a whole dialogue: in a field, in its `metadata`, or as in {"customer": {"id": 7}}."""
    fields = dict(record)
    for key, value in record.items():
        if isinstance(value, dict):
            prefix = "" if key.lower() in ("meta", "metadata") else key
            fields |= {prefix + inner: item for inner, item in value.items()}
    names, values = tuple(fields), list(fields.values())
    return _first_id(
        values[at]
        for at, is_author in _id_fields(names)
        if not is_author or plain(names[at]).startswith(("user", "用户"))
    )
