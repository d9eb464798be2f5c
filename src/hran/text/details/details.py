"""Which details of a corpus are the business's own."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from hran.common import checks
from hran.text.details import learning
from hran.text.details.finder import Finder
from hran.text.details.languages import settle_languages
from hran.text.details.lexicon import Lexicon
from hran.text.details.marks import Sighting
from hran.text.details.people import Chat, identify
from hran.text.details.rules import Rule, Rules
from hran.text.details.scene import Scene

_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=[^\W\d])")


def _checked(chat: Chat) -> Chat:
    turns = checks.texts("a chat's turns", chat.turns)
    if chat.answers is not None and len(chat.answers) != len(turns):
        raise ValueError(f"a chat has {len(turns)} turns, but {len(chat.answers)} answers")
    return chat._replace(turns=turns)


def _begins_any(ordered: list[str], start: str) -> bool:
    n = bisect_left(ordered, start)
    return n < len(ordered) and ordered[n].startswith(start)


def _spaced(key: str) -> str:
    """With a space round each word. A hyphen between letters parts words, but not a number's."""
    return f" {_HYPHEN.sub(' ', key)} "


class Details:
    """Finds details, and knows which to keep. Make one with `learn` or `from_json`.

    `kept` has each kept detail and its number of people, commonest first.
    """

    def __init__(
        self, kept: Mapping[str, int], languages: Iterable[str], common: Iterable[str], rules: Rules
    ) -> None:
        self.kept: Mapping[str, int] = dict(sorted(kept.items(), key=lambda k: (-k[1], k[0])))
        self.languages = tuple(languages)
        self._common, self._rules = frozenset(common), rules
        self._keys = frozenset(map(str.casefold, kept))
        self._sorted_keys = sorted(self._keys)

    @classmethod
    def learn(
        cls,
        chats: Iterable[Chat],
        *,
        min_conversations: int = 5,
        keep: Iterable[Rule] = (),
        hide: Iterable[Rule] = (),
        base: Details | None = None,
    ) -> Details:
        """Keeps what the answering side brought up itself with `min_conversations` people.

        `keep` and `hide` overrule the count, and `hide` wins. What a `base` kept stays kept, and
        its rules stay in force.
        """
        least = checks.whole("min_conversations", min_conversations, 1)
        corpus = [_checked(chat) for chat in checks.items("chats", chats, "chats")]
        turns = [turn for chat in corpus for turn in chat.turns]
        base = base or cls({}, (), (), Rules.salted_by(turns))
        rules = base._rules.extended(keep, hide)
        languages = list(dict.fromkeys([*base.languages, *settle_languages(turns)]))
        people = identify(corpus)
        common = learning.common_words(corpus, people, Lexicon(languages), rules, least)
        common |= {word for word in base._common if not rules.hides(word)}
        finder = cls({}, languages, common, rules)._finder
        found = learning.own_details(corpus, people, finder, least)
        kept = {text.casefold(): (text, n) for text, n in [*base.kept.items(), *found.items()]}
        allowed = {text: n for text, n in kept.values() if not rules.hides(text)}
        details = cls(allowed, languages, common, rules)
        details._finder = finder  # which has looked the corpus's words up
        return details

    @cached_property
    def _finder(self) -> Finder:
        return Finder(Lexicon(self.languages, self._common), self._rules)

    def read(
        self,
        turns: Sequence[str],
        speakers: Sequence[str | None] = (),
        seen: dict[str, Sighting] | None = None,
    ) -> Scene:
        """Finds the details of a conversation. The speakers' names are names throughout it.

        Calls that share the dict `seen` look at each different turn once.
        """
        turns = checks.texts("turns", turns)
        return Scene(self._finder, self._keys, turns, speakers, {} if seen is None else seen)

    def begins_kept(self, text: str) -> bool:
        """Whether some kept detail starts with this text, in any letter case."""
        return _begins_any(self._sorted_keys, checks.text("text", text).casefold())

    def is_shared(self, text: str) -> bool:
        """Whether it is a word that many people use, or whole words of a kept detail."""
        key = text.casefold()
        return key in self._common or _spaced(key) in self._kept_words

    def begins_shared(self, text: str) -> bool:
        """Whether such a word starts with it, which is reason enough for a subword to exist."""
        key = text.casefold()
        return _begins_any(self._sorted_common, key) or _spaced(key)[:-1] in self._kept_words

    @cached_property
    def _kept_words(self) -> str:
        return "\n".join(map(_spaced, self._keys))

    @cached_property
    def _sorted_common(self) -> list[str]:
        return sorted(self._common)

    def to_json(self) -> dict[str, Any]:
        """The kept details, the languages and their common words, and the rules."""
        return {
            "kept": dict(self.kept),
            "languages": list(self.languages),
            "common": sorted(self._common),
            "rules": self._rules.to_json(),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Details:
        """The inverse of `to_json`. Raises ValueError for anything else."""
        try:
            kept = {
                checks.text("a detail", text): checks.whole("its count", count, 1)
                for text, count in data["kept"].items()
            }
            languages = checks.texts("languages", data["languages"])
            common = checks.texts("common words", data["common"])
            return cls(kept, languages, common, Rules.from_json(data["rules"]))
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError, re.error) as error:
            raise ValueError(f"the description of details is damaged ({error!r})") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_json, (self.to_json(),)
