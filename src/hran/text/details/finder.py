"""Finds the details of one text, and then those that its conversation's names add."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hran.text.details import cues, shapes, small_words
from hran.text.details.chinese import find_chinese
from hran.text.details.lexicon import LONGEST_WORD, Lexicon, Sort
from hran.text.details.marks import KINDS, Mark, Names, Sighting, overlay
from hran.text.details.rules import Rules
from hran.text.details.scripts import LETTERS, UNSPACED
from hran.text.details.unspaced import find_rare, is_japanese
from hran.text.details.word_lists import all_names, usual_names

MOST_CACHED = 50_000  # words
_INSIDE = (
    r"[-_@$*+=~^!%&'’\u200c\u2010\u2011]{1,3}+|(?<=\d)[.,:/．：](?=\d)|(?<=[A-Z\d])/(?=[A-Z\d])"
)
_TOKEN = re.compile(rf"</?(?:{'|'.join(KINDS)}|unk)>|({LETTERS}(?:(?:{_INSIDE}){LETTERS})*+)")
_WORD = re.compile(r"[^!%&+=~/]+")  # these signs hold only a code together
_POSSESSIVE = re.compile(r"(?<=.)['’](?:s|ll|d)$", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_MAY_BE_SHAPE = re.compile(r"[\d@＠﹫]|[.:]\S")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NO_NAME = re.compile(r"(?<=\w)@.*|人工|客服|坐席|用户|客户|顾客|访客|机器人|助手|系统")


class _Word(NamedTuple):
    start: int
    end: int
    key: str
    sort: Sort
    capital: bool  # as a name has, and a shouted word has not


_Chunk = tuple[tuple[_Word, ...], bool]  # the words that matter, and whether a shape may be there
_NOTHING: _Chunk = ((), False)


class Finder:
    def __init__(self, lexicon: Lexicon, rules: Rules) -> None:
        self.lexicon, self.rules = lexicon, rules
        self._chunks: dict[str, _Chunk] = {}  # what stands between two spaces

    def sight(self, text: str) -> Sighting:
        places = None
        if "&" in text or "%" in text:
            text, places = shapes.unescape(text)
        unspaced = not text.isascii() and bool(_UNSPACED.search(text))
        marks: list[Mark] = []
        headlines: set[int] | None = None
        at, may_have_shapes, cached = 0, False, self._chunks.get
        for chunk in text.split(" "):
            judged = cached(chunk) or self._judge(chunk)
            if judged is not _NOTHING:
                may_have_shapes |= judged[1]
                for start, end, key, sort, capital in judged[0]:
                    if sort is Sort.CODE:
                        marks.append(Mark(at + start, at + end, key, "number"))
                        continue
                    word = Mark(at + start, at + end, key, "name", True, True)
                    if sort is Sort.CALENDAR:
                        word.joins, word.kept = False, True
                    elif sort is not Sort.NAME:
                        word.sure = (
                            capital and sort is Sort.ORDINARY and self._stands_out(text, word)
                        )
                        if word.sure:
                            headlines = cues.headlines(text) if headlines is None else headlines
                            word.sure = word.start not in headlines
                        word.sure = word.sure or self._is_name(text, word, sort, marks)
                        if sort is not Sort.ORDINARY:
                            word.joins = word.sure
                    marks.append(word)
            at += len(chunk) + 1
        self._extend_names_leftwards(text, marks)
        if unspaced:
            marks = overlay(marks, self._unspaced(text))
        if may_have_shapes:
            marks = shapes.put_shapes(text, marks)
        return Sighting(text, self.rules.apply(text, marks), places, unspaced)

    def sight_speakers(self, speakers: Iterable[str | None]) -> list[Sighting]:
        """The names among them, as roles such as "agent" are none."""
        found = []
        for speaker in dict.fromkeys(speakers):
            if speaker and speaker.lower() not in small_words.ROLES:
                text = _NO_NAME.sub(" ", speaker)
                marks = [
                    Mark(*match.span(), match[0].casefold(), joins=True)
                    for match in re.finditer(r"[^\W\d_]{2,}(?:['’-][^\W\d_]+)*", text)
                    if match[0].lower() not in small_words.ROLES
                ]
                found.append(Sighting(text, marks, None, not text.isascii()))
        return found

    def resolve(self, sighting: Sighting, names: Names) -> list[Mark]:
        """The details of a text, given its conversation's names."""
        text, own, inherited = sighting.text, names.words, (names.parent or names).words
        marks = [
            each
            for each in sighting.marks
            if each.sure
            or ((each.key in own or each.key in inherited) and self._recurs(text, each))
        ]
        return _with_unspaced_names(text, marks, names) if sighting.unspaced else marks

    def _judge(self, chunk: str) -> _Chunk:
        words = tuple(word for word in self._words(chunk) if not self._is_idle(word))
        may_be_shape = bool(_MAY_BE_SHAPE.search(chunk))
        judged = (words, may_be_shape) if words or may_be_shape else _NOTHING
        if len(chunk) <= LONGEST_WORD and not _UNSPACED.search(chunk):
            if len(self._chunks) >= MOST_CACHED:
                self._chunks.clear()
            self._chunks[chunk] = judged
        return judged

    def _words(self, chunk: str) -> Iterator[_Word]:
        for token in _TOKEN.finditer(chunk):
            if token[1] and _DIGIT.search(token[1]):
                code = _POSSESSIVE.sub("", token[1])
                end = token.start() + len(code)
                yield _Word(token.start(), end, code.casefold(), Sort.CODE, False)
            elif token[1]:
                for match in _WORD.finditer(chunk, *token.span()):
                    word = _POSSESSIVE.sub("", match[0])
                    sort = self.lexicon.sort(word)
                    if sort is not Sort.SMALL and re.search("[a-z][A-Z]", word):  # "sunShine"
                        sort = Sort.NAME
                    end = match.start() + len(word)
                    is_initial = len(word) == 1 and chunk.startswith(".", end)
                    capital = word[0].isupper() and (is_initial or not word.isupper())
                    yield _Word(match.start(), end, word.casefold(), sort, capital)

    def _is_idle(self, word: _Word) -> bool:
        """Whether it is no name in any company, which spares looking at most words."""
        if word.sort not in (Sort.SMALL, Sort.ORDINARY):
            return False
        names = all_names()
        if word.sort is Sort.SMALL:
            return not (word.capital and word.key in small_words.SURNAMES)
        is_listed = word.key in names.given or word.key in names.family
        return not (word.capital or is_listed) and word.key in self.lexicon.common

    def _stands_out(self, text: str, word: Mark) -> bool:
        """Whether neither its place nor German grammar explains its capital."""
        if cues.opens_sentence(text, word.start):
            return False
        return not (self.lexicon.with_capital_nouns and self._is_noun(text, word))

    def _is_noun(self, text: str, word: Mark) -> bool:
        is_usual = word.key in self.lexicon.common and word.key not in all_names().family
        return is_usual or cues.follows_determiner(text, word.start, reach=2)

    def _is_name(self, text: str, word: Mark, sort: Sort, earlier: list[Mark]) -> bool:
        """For a word whose letter case does not tell."""
        if sort is Sort.SMALL:
            return cues.follows_title(text, word.start)
        key, names = word.key, all_names()
        is_common = key in self.lexicon.common
        if word.start and cues.is_announced(text, word.start, word.end, key, is_common):
            return True
        if earlier and text[(last := earlier[-1]).end : word.start] == " ":
            is_surname = key in names.family and key not in small_words.MODALS
            ends_a_name = last.sure and not is_common and cues.ends_clause(text, word.end)
            if ends_a_name and cues.is_introduced(text, last.start):  # "this is anna sane,"
                return True
            if last.sure and last.key in names.given:
                is_noun = sort is not Sort.ORDINARY and text[word.start].isupper() and not is_common
                if is_surname or is_noun:
                    return True
            elif is_surname and last.key in usual_names().given:  # "mark stone"
                is_word = last.key in self.lexicon.common or last.key in small_words.MODALS
                if not (is_word or cues.follows_determiner(text, last.start)):
                    return True
        return sort is Sort.UNINFLECTED and not self._is_noun(text, word)

    def _extend_names_leftwards(self, text: str, marks: list[Mark]) -> None:
        """Takes in the first word of "Golden Dragon is open" and of "mark okafor"."""
        for n in range(len(marks) - 1):
            word, after = marks[n], marks[n + 1]
            if word.sure or not after.sure or not word.adjoins(text, after):
                continue
            written = text[word.start : word.end]
            if word.key in small_words.MODALS:
                word.sure = written.istitle() and after.key in all_names().family
            elif word.key in usual_names().given:
                word.sure = not cues.follows_determiner(text, word.start)
            elif written.istitle() and text[after.start].isupper():
                is_opener = written in self.lexicon.common or word.key in small_words.OPENERS
                is_given = word.key in all_names().given
                word.sure = not is_opener and (is_given or after.key not in all_names().given)

    def _recurs(self, text: str, word: Mark) -> bool:
        """Whether a word that is a name elsewhere in the conversation is that name here."""
        written = text[word.start : word.end]
        if word.key in small_words.MODALS or word.key in small_words.SURNAMES:
            return written.istitle() and cues.ends_clause(text, word.end)
        if not written.istitle() and cues.follows_determiner(text, word.start):
            return cues.outweighs_determiner(text, word.start, word.end)
        if word.key in usual_names().given or written not in self.lexicon.common:
            return True
        return written.istitle() and text[word.end + 1 : word.end + 2].isupper()

    def _unspaced(self, text: str) -> list[Mark]:
        japanese = is_japanese(text, self.lexicon.languages)
        rare = find_rare(text, japanese, self.lexicon.common)
        return rare if japanese else overlay(rare, find_chinese(text))


def _with_unspaced_names(text: str, marks: list[Mark], names: Names) -> list[Mark]:
    """A known name is found inside any run of characters.

    The longest wins, but first one whose end was plain: another may have swallowed a character.
    """
    layers = [names] if names.parent is None else [names, names.parent]
    guessed = {each.start: each for each in marks}
    found: list[Mark] = []
    for at, character in enumerate(text):
        if found and at < found[-1].end:
            continue
        choices = [guessed[at]] if at in guessed else []
        for layer in layers:
            keys = (text[at : at + length] for length in layer.lengths.get(character, ()))
            choices += [
                Mark(at, at + len(key), key, closed=key in layer.closed)
                for key in keys
                if key in layer.words
            ]
        if choices:
            best = max(choices, key=lambda each: (each.closed, each.end))
            found.append(guessed[at] if at in guessed and guessed[at].end == best.end else best)
    firm = [each for each in marks if each.kind != "name" or each.kept is not None]
    return overlay(overlay(firm, found), marks)
