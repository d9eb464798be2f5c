"""What a single word is, in the languages of a corpus."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto

from hran.text.details import small_words
from hran.text.details.word_lists import all_names, dictionary, german_names, usual_names

UNLISTED = "und"  # stands for whichever languages have no word list
LONGEST_WORD = 48
_PREFIX = re.compile(r"^(?:non|un|re|pre)(?=.{6})")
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
        self.with_capital_nouns = "de" in self.languages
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

    def _look_up(self, word: str) -> Sort:
        sort = self._look_up_in_lower_case(word)
        if not self.with_capital_nouns or word in small_words.MODALS:
            return sort
        return _sort_with_nouns(word) or (
            Sort.NOUN if sort is Sort.ORDINARY and not _is_any_name(word) else sort  # a loanword
        )

    def _look_up_in_lower_case(self, word: str) -> Sort:
        if word in small_words.EVERYDAY or word in small_words.ONLINE:
            return Sort.ORDINARY
        forms = (word, _PREFIX.sub("", word))
        knowing = [each for each in self._listed if any(is_word(each, form) for form in forms)]
        usual = usual_names()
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
    """Whether the language's dictionary has this lower-case word, if only as a name."""
    words = dictionary(language)
    return word in words or (language == "de" and word.capitalize() in words)


def is_word(language: str, word: str) -> bool:
    return dictionary(language).get(word, "").islower()


def _is_any_name(word: str) -> bool:
    return any(word in names for names in (*all_names(), *german_names()))


def _sort_with_nouns(word: str) -> Sort | None:
    """None if German has no such word."""
    words, german = dictionary("de"), german_names()
    lemma = words.get(noun := word.capitalize())
    if is_word("de", word):  # any word may be used as a noun
        is_name = word in german.given or word in german.family or not lemma
        return Sort.ORDINARY if is_name and _is_any_name(word) else Sort.NOUN
    if lemma is None:
        return Sort.NOUN if not _is_any_name(word) and _is_compound(word) else None
    if word in german.given or word in usual_names().given:
        return Sort.UNINFLECTED if word in small_words.EVERYDAY else Sort.NAME
    if word in german.family:
        return Sort.UNINFLECTED
    inflects = noun not in (lemma, lemma + "s") or any(
        words.get(noun + ending) == lemma for ending in _NOUN_ENDINGS
    )
    is_loanword = is_word("en", word) and not _is_any_name(word)
    return Sort.NOUN if inflects or is_loanword or _is_compound(word) else Sort.UNINFLECTED


def _is_compound(word: str, most_parts: int = 3) -> bool:
    """Short parts are refused, as most made-up words could be put together from them."""
    if word.endswith(("mann", "berg", "stein", "meier", "meyer", "bach", "dorf", "burg")):
        return False
    for cut in range(4, len(word) - 3):
        head, tail = word[:cut], word[cut:]
        heads = (head, head.removesuffix("s"), head + "n", head + "en")
        if any(is_in("de", each) for each in heads) and (
            (len(word) > 8 and is_in("de", tail))
            or (most_parts > 2 and _is_compound(tail, most_parts - 1))
        ):
            return True
    return False
