"""Names in Chinese: what the segmenter's dictionary calls one, and a surname with a given name."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import lazy_loader

from hran.text.details.marks import Mark, mark, overlay
from hran.text.details.scripts import HAN
from hran.text.details.word_lists import people_of

rjieba = lazy_loader.load("rjieba")  # whose dictionary takes 45 MB

LONGEST_RUN = 200  # characters given to the segmenter at once
RARE = 100  # in the segmenter's counts. It tags many commoner words as names by mistake
USUAL_SURNAMES = 100
_RUN = re.compile(f"[{HAN}]{{1,{LONGEST_RUN}}}")
_GRAMMAR = frozenset(
    "的了是在吗呢吧啊呀哦嘛啦么我你您他她它们这那哪个些不没很也都就还又再才把被给让跟和与或及"
    "到去说要会能请已从对为有等里吃看找买卖用做想问叫过着得地太最每几两号岁块件次帮"
)
_TITLE = re.compile("先生|女士|小姐|老师|经理|师傅|医生|同学|老板|主任|阿姨|总(?![是共算计之])")
_GREETING = re.compile(r"[，, ]?[您你]好")
_INTRODUCTION = re.compile(
    r"(?:[我他她人员]是|叫|姓名|名字|联系人|收[件货]人|负责人|户名|尊敬的|亲爱的)[是为]?[:： ]*$"
)
_BEFORE_A_NAME = "是为找给帮跟"
_SIMPLIFIED = "肖闫"  # usual spellings of surnames that the library has in their older forms
_BEFORE_A_MEASURE = frozenset("这那哪每几一两三四五0123456789")
_STREET = re.compile(rf"[{HAN}]{{2}}(?:路|街|巷|大道|大街|胡同)(?=\d)")
_DIGITS = re.compile("[零〇一二三四五六七八九幺]{5,}")


class _Characters(NamedTuple):
    surnames: frozenset[str]
    plain: frozenset[str]  # the surnames that mean little else
    usual: frozenset[str]  # those, and the ones that most people have
    given: frozenset[str]  # the favourites in given names


@cache
def _characters() -> _Characters:
    mainland, taiwan = people_of("zh_CN"), people_of("zh_TW")
    by_weight = sorted(mainland.last_names, key=mainland.last_names.get, reverse=True)
    surnames = frozenset([*by_weight, *taiwan.last_names, *_SIMPLIFIED]) - _GRAMMAR
    plain = frozenset(name for name in surnames if rjieba.tag(name, False)[0][1] == "nr")
    given = frozenset("".join([*mainland.first_names, *taiwan.first_names])) - _GRAMMAR
    return _Characters(surnames, plain, plain.union(by_weight[:USUAL_SURNAMES], _SIMPLIFIED), given)


class _Run:
    """A stretch of characters, cut into the dictionary's words."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.start, self.end = text, start, end
        self.words: dict[int, tuple[str, str]] = {}  # each with its tag, by where it starts
        for word, tag in rjieba.tag(text[start:end], False):
            self.words[start] = word, tag
            start += len(word)

    def names(self) -> Iterator[Mark]:
        done = self.start
        for at, (word, tag) in self.words.items():
            if at < done:
                continue
            end = self._end_of_person(at) or (at + len(word) if _is_proper(word, tag) else 0)
            if end:
                name, done = mark(self.text, at, end), end
                name.addressed = self._is_addressed(end)
                is_person = word[0] in _characters().surnames
                name.closed = not is_person or self._is_plainly_over(end)
                yield name

    def unknown_names(self) -> Iterator[Mark]:
        """Such as foreign ones, which the segmenter guesses where its dictionary fails."""
        at = self.start
        for word, tag in rjieba.tag(self.text[self.start : self.end]):
            is_unknown = len(word) > 2 and self.words.get(at) != (word, tag)
            end = at + len(word)
            is_dotted = "·" in (self.text[at - 1 : at], self.text[end : end + 1])
            if (is_dotted or (is_unknown and tag.startswith("nr"))) and _GRAMMAR.isdisjoint(word):
                yield mark(self.text, at, end)
            at = end

    def _is_addressed(self, end: int) -> bool:
        return bool(_TITLE.match(self.text, end) or _GREETING.match(self.text, end))

    def _is_plainly_over(self, end: int) -> bool:
        return end == self.end or self.text[end] in "的是" or self._is_addressed(end)

    def _end_of_person(self, at: int) -> int:
        """Zero if no person's name starts here."""
        text, surnames = self.text, _characters().surnames
        given = at + (2 if text[at : at + 2] in surnames else 1)
        if text[at:given] not in surnames:
            return at + 2 if self._is_nickname(at) else 0
        if text[at] == "张" and text[at - 1 : at] in _BEFORE_A_MEASURE:  # as in "this sheet"
            return 0
        if _TITLE.match(text, given):
            return given if text[at:given] in _characters().usual else 0
        if text[at - 1 : at] == "姓" and at + len(self.words[at][0]) == given:
            return given
        ends = (end for end in (given + 2, given + 1) if end <= self.end)
        return next((end for end in ends if self._is_person(at, given, end)), 0)

    def _is_nickname(self, at: int) -> bool:
        surname, end = self.text[at + 1 : at + 2], at + 2
        if self.text[at] not in "小老" or surname not in _characters().plain:
            return False
        return end == self.end or end in self.words

    def _is_person(self, at: int, given: int, end: int) -> bool:
        text, characters = self.text, _characters()
        name, rest = text[at:end], text[given:end]
        if not _GRAMMAR.isdisjoint(rest) or _TITLE.match(text, end - 1) or _TITLE.match(rest):
            return False
        favourites = sum(character in characters.given for character in rest)
        is_usual = text[at:given] in characters.usual
        is_introduced = bool(_INTRODUCTION.search(text, max(0, at - 8), at))
        is_addressed = self._is_addressed(end)
        is_closed = end == self.end or text[end] in _GRAMMAR or is_addressed
        if end != self.end and end not in self.words:  # its last character is in the next word
            is_likely = favourites == len(rest) == 2 or text[at - 1 : at] == "叫"
            return is_closed and is_usual and is_likely
        first, tag = self.words[at]
        is_open = at == self.start or text[at - 1] in _BEFORE_A_NAME
        is_value = is_open and self._is_plainly_over(end)
        is_cued = is_closed and (is_introduced or is_addressed)
        if first == name:
            if tag.startswith("nr") and len(set(name)) > 1:
                return (is_cued and favourites > 0) or (is_usual and is_value and at > self.start)
            return is_cued and is_usual and favourites == len(rest)
        if is_cued and (is_introduced or is_usual):
            return True
        if favourites == len(rest) and (is_usual or is_value or len(rest) == 2):
            return len(first) == 1 or is_closed or _is_proper(first, tag) or end - 1 in self.words
        if len(first) > given - at:  # "王建" and "勋", but not "时间" and "长"
            is_likely = _is_proper(first, tag) or (tag.startswith("nr") and is_value)
            return is_likely and (is_closed or favourites > 0) and end - 1 in self.words
        if len(rest) == 2 and given + 1 not in self.words:  # the given name is a word
            is_named = self.words.get(given, ("", ""))[1].startswith("nr")
            return (
                is_usual and favourites > 0 and (is_named or is_open or first in characters.plain)
            )
        # Characters that make no word: the segmenter's model of unknown words has the last say.
        guessed = rjieba.tag(name)
        is_guessed = len(guessed) == 1 and guessed[0][1].startswith("nr")
        is_plain_surname = first in characters.plain
        if len(rest) == 1:
            return is_usual and (is_plain_surname or (is_guessed and is_closed))
        if is_usual and (is_value or is_plain_surname or (is_open and favourites > 0)):
            return True
        return is_guessed and (is_usual or is_value or favourites > 0)


def _is_proper(word: str, tag: str) -> bool:
    """Whether a word of the dictionary names a person, a place or a firm."""
    if len(word) < 2 or not tag.startswith(("nr", "ns", "nt")):
        return False
    if len(word) > 2:
        return True
    characters = _characters()
    is_rare = rjieba.suggest_freq(word) < RARE and word[1] not in _GRAMMAR
    is_like_a_name = word[0] in characters.usual and word[1] in characters.given
    return tag.startswith("nr") and (is_like_a_name or (is_rare and word[0] in characters.surnames))


def find_chinese(text: str) -> list[Mark]:
    names: list[Mark] = []
    for match in _RUN.finditer(text):
        run = _Run(text, *match.span())
        names += overlay(list(run.names()), list(run.unknown_names()))
    streets = [mark(text, *match.span()) for match in _STREET.finditer(text)]
    digits = [mark(text, *match.span(), "number") for match in _DIGITS.finditer(text)]
    return overlay(digits, overlay(streets, names))
