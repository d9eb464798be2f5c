"""The user's own word on what to keep and what to hide."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from hran.common import checks
from hran.text.details.marks import Mark, cut_around, mark, overlay
from hran.text.details.scripts import LETTERS, UNSPACED

Rule = str | re.Pattern[str]
_Range = tuple[int, int]


@cache
def _unit() -> re.Pattern[str]:
    """A string is matched by these, so that case, spacing and punctuation do not count."""
    return re.compile(f"[{UNSPACED}]|{LETTERS}")


def _units(text: str) -> list[str]:
    return [unit.casefold() for unit in _unit().findall(text)]


def _digest(salt: str, units: Iterable[str]) -> str:
    text = " ".join([salt, *units])
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


@dataclass(frozen=True)
class _Matcher:
    salt: str
    patterns: tuple[re.Pattern[str], ...] = ()
    strings: frozenset[tuple[int, str]] = frozenset()  # the units of each, counted and digested

    def extended(self, name: str, rules: Iterable[Rule]) -> _Matcher:
        patterns, strings = list(self.patterns), set(self.strings)
        for rule in checks.items(name, rules, "strings or patterns"):
            if isinstance(rule, re.Pattern) and isinstance(rule.pattern, str):
                patterns.append(rule)
            elif not isinstance(rule, str):
                raise TypeError(f"{name} takes strings and patterns of text, not {rule!r}")
            elif units := _units(rule):
                strings.add((len(units), _digest(self.salt, units)))
            else:
                raise ValueError(f"each string of {name} must have a letter or a digit")
        return _Matcher(self.salt, tuple(dict.fromkeys(patterns)), frozenset(strings))

    @cached_property
    def _lengths(self) -> set[int]:
        return {length for length, _ in self.strings}

    def _matches(self, text: str) -> Iterator[_Range]:
        for pattern in self.patterns:
            yield from (match.span() for match in pattern.finditer(text) if match[0])
        found = list(_unit().finditer(text)) if self.strings else []
        units = [match[0].casefold() for match in found]
        for length in self._lengths:
            for n in range(len(units) - length + 1):
                if (length, _digest(self.salt, units[n : n + length])) in self.strings:
                    yield found[n].start(), found[n + length - 1].end()

    def ranges(self, text: str) -> list[_Range]:
        """In order, and not overlapping."""
        merged: list[_Range] = []
        for start, end in sorted(self._matches(text)):
            if merged and start < merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def to_json(self) -> dict[str, Any]:
        patterns = [[pattern.pattern, pattern.flags] for pattern in self.patterns]
        return {"patterns": patterns, "strings": sorted(map(list, self.strings))}

    @classmethod
    def from_json(cls, salt: str, data: dict[str, Any]) -> _Matcher:
        patterns = tuple(re.compile(source, flags) for source, flags in data["patterns"])
        strings = frozenset(
            (checks.whole("a rule's length", length, 1), checks.text("a rule", digest))
            for length, digest in data["strings"]
        )
        return cls(salt, patterns, strings)


def _touching(marks: list[Mark], ranges: list[_Range]) -> Iterator[tuple[Mark, _Range]]:
    n = 0
    for each in marks:
        while n < len(ranges) and ranges[n][1] <= each.start:
            n += 1
        if n < len(ranges) and ranges[n][0] < each.end:
            yield each, ranges[n]


class Rules:
    """Strings are held as salted digests, since one that is to be hidden is itself a secret."""

    def __init__(self, keep: _Matcher, hide: _Matcher) -> None:
        self._keep, self._hide = keep, hide
        self._is_empty = not (keep.patterns or keep.strings or hide.patterns or hide.strings)

    @classmethod
    def salted_by(cls, texts: Iterable[str]) -> Rules:
        """No rules yet. A random salt would make two runs on the same data differ."""
        digest = hashlib.blake2b(digest_size=16)
        for text in texts:
            digest.update(text.encode(errors="replace"))
        return cls(_Matcher(digest.hexdigest()), _Matcher(digest.hexdigest()))

    def extended(self, keep: Iterable[Rule], hide: Iterable[Rule]) -> Rules:
        return Rules(self._keep.extended("keep", keep), self._hide.extended("hide", hide))

    def hides(self, text: str) -> bool:
        return bool(self._hide.ranges(text))

    def without_hidden(self, text: str) -> str:
        if self._is_empty:
            return text
        edges = [0, *(edge for hidden in self._hide.ranges(text) for edge in hidden), len(text)]
        return "\n".join(
            text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)
        )

    def apply(self, text: str, marks: list[Mark]) -> list[Mark]:
        """Keeps the details that lie wholly in a match, and hides all that touches one."""
        if self._is_empty:
            return marks
        for each, (start, end) in _touching(marks, self._keep.ranges(text)):
            if each.kept is None and start <= each.start and each.end <= end:
                each.kept, each.joins = True, False
        ranges = self._hide.ranges(text)
        words = [
            mark(text, *word.span(), "number" if re.search(r"\d", word[0]) else "name")
            for start, end in ranges
            for word in re.compile(r"\S+").finditer(text, start, end)
        ]
        sure = [each for each in marks if each.sure]
        marks = overlay(overlay(sure, cut_around(text, words, sure)), marks)
        for each, _ in _touching(marks, ranges):
            each.kept = False
        return marks

    def to_json(self) -> dict[str, Any]:
        keep, hide = self._keep.to_json(), self._hide.to_json()
        return {"salt": self._hide.salt, "keep": keep, "hide": hide}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Rules:
        salt = checks.text("the salt", data["salt"])
        return cls(_Matcher.from_json(salt, data["keep"]), _Matcher.from_json(salt, data["hide"]))
