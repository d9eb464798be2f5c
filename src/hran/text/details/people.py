"""Counts people rather than conversations, so that nobody's detail is common by repetition."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Chat(NamedTuple):
    """A conversation to learn from.

    `answers` tells whether each turn is the answering side's, and is None if no side is known.
    `person` is the customer's id, where the file tells.
    """

    turns: Sequence[str]
    speakers: Sequence[str | None] = ()
    answers: Sequence[bool] | None = None
    person: str | None = None


def identify(chats: Sequence[Chat]) -> list[list[int]]:
    """A number for the person behind each turn of each chat.

    The turns that a chat shares with one that begins it are that chat's. Only those are, as
    otherwise a single "Hi", "Hello" would make one person of everyone who starts so.
    """
    leaders = list(range(len(chats)))

    def leader(n: int) -> int:
        while leaders[n] != n:
            leaders[n] = leaders[leaders[n]]
            n = leaders[n]
        return n

    texts = ["".join("\0".join(chat.turns).casefold().split()) for chat in chats]
    first_with: dict[tuple[bool, str], int] = {}
    for n, (chat, text) in enumerate(zip(chats, texts, strict=True)):
        for sign in [(False, text), *([(True, chat.person)] if chat.person else [])]:
            leaders[leader(n)] = leader(first_with.setdefault(sign, n))

    people: list[list[int]] = [[] for _ in chats]
    beginnings: list[int] = []  # each begins the next
    for n in sorted(range(len(chats)), key=texts.__getitem__):
        while beginnings and not texts[n].startswith(texts[beginnings[-1]]):
            beginnings.pop()
        length = len(chats[n].turns)
        shared = people[beginnings[-1]][:length] if beginnings and texts[beginnings[-1]] else []
        people[n] = shared + [leader(n)] * (length - len(shared))
        beginnings.append(n)
    return people


class Tally:
    """How many people have said each thing, up to `most`."""

    def __init__(self, most: float = math.inf) -> None:
        self._most = most
        self._people: dict[str, set[int]] = {}
        self._full: set[str] = set()

    def add(self, person: int, keys: Iterable[str]) -> None:
        for key in set(keys) - self._full:
            people = self._people.setdefault(key, set())
            people.add(person)
            if len(people) >= self._most:
                self._full.add(key)

    def at_least(self, least: int) -> dict[str, int]:
        return {key: len(people) for key, people in self._people.items() if len(people) >= least}
