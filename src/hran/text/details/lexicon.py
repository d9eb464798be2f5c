"""What a single word is, in the languages of a corpus."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto

from hran.text.details import small_words
from hran.text.details.word_lists import all_names, dictionary, usual_names

UNLISTED = "und"  # stands for whichever languages have no word list
LONGEST_WORD = 48
_CAPITAL_NOUNS = ("de", "lb")
_NOUN_ENDINGS = ("e", "en", "n", "er", "es")  # a name takes only "s"
_CLITIC = re.compile(r"(?:n't|'(?:s|m|d|t|ll|re|ve))$|^(?:[cdjlmnst]|qu|\w{1,4}ll|un)'")
_DRAWN_OUT = re.compile(r"(.)\1{2,}")


class Sort(Enum):
    SMALL = auto()  # of grammar or of chat, and a name only after a title
    ORDINARY = auto()  # a name where it has a capital in mid-sentence
    NOUN = auto()  # always has a capital, which therefore says nothing
    UNINFLECTED = auto()  # a German noun or a name: "Konto" and "Olsen" look alike
    CALENDAR = auto()
    NAME = auto()  # or any other word that is in no dictionary
    CODE = auto()


class Lexicon:
    """`common` has the words that many people write in lower case, and, with their capital, those
    that many start a sentence with."""

    def __init__(self, languages: Iterable[str], common: Iterable[str] = ()) -> None:
        self.languages, self.common = tuple(languages), frozenset(common)
        self._listed = [each for each in self.languages if each not in (UNLISTED, "ja")]
        self.with_capital_nouns = [each for each in self.languages if each in _CAPITAL_NOUNS]
        self._small = small_words.ENGLISH | small_words.CHAT | small_words.TITLES
        if "de" in self.languages:
            self._small |= small_words.GERMAN

    def sort(self, word: str) -> Sort:
        """Of a word without digits, in any letter case."""
        if len(word) > LONGEST_WORD:
            return Sort.NAME
        word = unicodedata.normalize("NFC", word).replace("İ", "i").lower().replace("’", "'")
        if word in self._small:
            return Sort.SMALL
        if word in small_words.CALENDAR:
            return Sort.CALENDAR
        sort = self._look_up(word)
        if sort is not Sort.NAME:
            return sort
        if "-" in word:
            parts = [self.sort(part) for part in word.split("-") if len(part) > 2]
            if parts and Sort.NAME not in parts:
                return Sort.NOUN if self.with_capital_nouns else Sort.ORDINARY
        elif (stem := _CLITIC.sub("", word)) != word:
            return self.sort(stem) if stem else Sort.SMALL
        elif _DRAWN_OUT.search(word):  # "sooo", "goood"
            for shorter in (_DRAWN_OUT.sub(r"\1", word), _DRAWN_OUT.sub(r"\1\1", word)):
                if (sort := self.sort(shorter)) is not Sort.NAME:
                    return sort
        return Sort.NAME

    def is_listed(self, word: str) -> bool:
        """Whether a dictionary has this lower-case word, if only as a name."""
        return any(is_in(language, word) for language in self._listed)

    def _look_up(self, word: str) -> Sort:
        usual = usual_names()
        for language in self.with_capital_nouns:
            if sort := _sort_with_nouns(language, word):
                return sort
        lemmas = ((each, dictionary(each).get(word)) for each in self._listed)
        knowing = [language for language, lemma in lemmas if lemma and lemma.islower()]
        if word in small_words.EVERYDAY:
            return Sort.ORDINARY
        if word in usual.given or word in usual.family:
            is_foreign_word = knowing not in ([], ["en"])
            is_unlikely_name = len(word) <= 3 or word not in usual.given
            if not (is_foreign_word and is_unlikely_name):
                return Sort.NAME
        is_common = UNLISTED in self.languages and (
            word in self.common or word.capitalize() in self.common
        )
        return Sort.ORDINARY if knowing or is_common else Sort.NAME


def is_in(language: str, word: str) -> bool:
    words = dictionary(language)
    return word in words or (language in _CAPITAL_NOUNS and word.capitalize() in words)


def _sort_with_nouns(language: str, word: str) -> Sort | None:
    words, names = dictionary(language), all_names()
    if word in small_words.MODALS:
        return Sort.ORDINARY
    is_word = words.get(word, "").islower()
    lemma = words.get(noun := word.capitalize())
    if word in names.given and lemma and not is_word:
        return Sort.UNINFLECTED if word in small_words.EVERYDAY else Sort.NAME
    if is_word:  # any word may be used as a noun
        is_name = word in names.given or word in names.family
        return Sort.ORDINARY if is_name and not lemma else Sort.NOUN
    if lemma is None:
        is_name = word in names.given or word in names.family
        return Sort.NOUN if not is_name and _is_compound(language, word) else None
    inflects = noun not in (lemma, lemma + "s") or any(
        words.get(noun + ending) == lemma for ending in _NOUN_ENDINGS
    )
    return Sort.NOUN if inflects and word not in names.family else Sort.UNINFLECTED


def _is_compound(language: str, word: str, most_parts: int = 3) -> bool:
    """Short parts are refused, as most made-up words could be put together from them."""
    if word.endswith(("mann", "berg", "stein", "meier", "meyer", "bach", "dorf", "burg")):
        return False
    for cut in range(4, len(word) - 3):
        head, tail = word[:cut], word[cut:]
        heads = (head, head.removesuffix("s"), head + "n", head + "en")
        if any(is_in(language, each) for each in heads) and (
            (len(word) > 8 and is_in(language, tail))
            or (most_parts > 2 and _is_compound(language, tail, most_parts - 1))
        ):
            return True
    return False
