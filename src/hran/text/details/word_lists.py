"""The libraries' dictionaries and lists of names, each loaded when it is first needed."""

import importlib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

_ENGLISH = ("en_US", "en_GB")
_ELSEWHERE = ("en", "en_IN", "de_DE", "es_ES", "fr_FR", "it_IT", "nl_NL", "pl_PL", "pt_BR", "tr_TR")


class Names(NamedTuple):
    """In lower case."""

    given: frozenset[str]
    family: frozenset[str]


@lru_cache(maxsize=8)
def dictionary(language: str) -> Mapping[str, str]:
    """Each form of a word, in its proper letter case, and its lemma."""
    factory = import_module("simplemma.strategies.dictionaries").StreamDictionaryFactory()
    forms: Mapping[str, str] = factory.get_dictionary(language)
    return forms


def people_of(locale: str) -> Any:
    return importlib.import_module(f"faker.providers.person.{locale}").Provider


def _names(locales: tuple[str, ...]) -> Names:
    lists = [people_of(locale) for locale in locales]
    return Names(
        frozenset(name.lower() for each in lists for name in each.first_names),
        frozenset(name.lower() for each in lists for name in each.last_names),
    )


@cache
def usual_names() -> Names:
    """The commonest names of English speakers."""
    return _names(_ENGLISH)


@cache
def german_names() -> Names:
    return _names(("de_DE", "de_AT", "de_CH"))


@cache
def all_names() -> Names:
    """These are so many that ordinary words are among them."""
    family = _names((*_ENGLISH, "de_DE")).family
    return Names(_names(_ENGLISH + _ELSEWHERE).given, family)
