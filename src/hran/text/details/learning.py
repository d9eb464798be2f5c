"""The two passes over a corpus: for its common words, and for the business's own details."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from hran.text.details import cues, shapes, unspaced
from hran.text.details.finder import Finder
from hran.text.details.lexicon import LONGEST_WORD, Lexicon, Sort
from hran.text.details.marks import Mark, Names
from hran.text.details.people import Chat, Tally
from hran.text.details.rules import Rules
from hran.text.details.scene import read_runs
from hran.text.details.scripts import LETTERS
from hran.text.details.small_words import DETERMINERS

_PUNCTUATION = ".,!?;:\"'()¿¡«»“”„…।،؟"
_OPENER = re.compile(r"[.!?\n] ?([^\W\da-z_][^\W\d_]*+)(?= [^\W\dA-Z]| ?[,.!?])")
_AFTER_DETERMINER = re.compile(rf"\b(?i:{'|'.join(sorted(DETERMINERS))}) ([^\W\d_]+)")
_SPACED_WORD = rf"(?!.*\d){LETTERS}(?:['’-]{LETTERS})*"
People = Sequence[Sequence[int]]  # behind each turn of each chat


def _usual_words(text: str, lexicon: Lexicon) -> Iterator[str]:
    """Those that are written as ordinary words are, and not as names."""
    words = {chunk.strip(_PUNCTUATION) for chunk in set(text.split())}
    yield from (word for word in words if word == word.lower() and len(word) <= LONGEST_WORD)
    yield from _OPENER.findall("\n" + text)
    if lexicon.with_capital_nouns:
        yield from map(str.lower, _AFTER_DETERMINER.findall(text))


def common_words(
    chats: Sequence[Chat], people: People, lexicon: Lexicon, rules: Rules, least: int
) -> set[str]:
    """The ordinary words that `least` people use. They are stored, so none may be a secret."""
    words, units = Tally(least), Tally(least)
    for chat, behind in zip(chats, people, strict=True):
        for person, turns in groupby(zip(behind, chat.turns, strict=True), itemgetter(0)):
            text = "\n".join(rules.without_hidden(turn) for _, turn in turns)
            words.add(person, _usual_words(text, lexicon))
            if not text.isascii():
                units.add(person, unspaced.units(text, "ja" in lexicon.languages))
    found = [word for word in words.at_least(least) if re.fullmatch(_SPACED_WORD, word)]
    judge = Lexicon(lexicon.languages, found)
    ordinary = (word for word in found if judge.sort(word) is not Sort.NAME)
    return {*ordinary, *units.at_least(least)}


def _said(detail: Mark) -> str:
    """Tells a detail from others, even if a number is grouped anew."""
    is_number = detail.kind in ("number", "phone")
    return "".join(filter(str.isalnum, detail.key)) if is_number else detail.key


def own_details(
    chats: Sequence[Chat], people: People, finder: Finder, least: int
) -> dict[str, int]:
    """Each detail that the answering side brought up with enough people, as usually written."""
    tally, spellings = Tally(), defaultdict[str, Counter[str]](Counter)
    barred, ruled = set[str](), set[str]()
    for chat, behind in zip(chats, people, strict=True):
        answers = chat.answers
        askers = [s for s, a in zip(chat.speakers, answers or (), strict=False) if not a]
        sightings = [*map(finder.sight, chat.turns), *finder.sight_speakers(chat.speakers)]
        texts = read_runs(finder, sightings, Names())
        asked = {each.key for speaker in finder.sight_speakers(askers) for each in speaker.marks}
        brought_up: set[str] = set()  # once a chat, though its turns may count as two people's
        for n, person in enumerate(behind):
            text = sightings[n].text
            for key, marks in texts[n]:
                first, said = marks[0], set(map(_said, marks))
                if any(each.kept is False for each in marks):
                    barred.add(key)
                    continue
                if first.kept:
                    ruled.add(key)
                elif (answers is not None and not answers[n]) or _names_the_other(text, first):
                    asked |= said
                    continue
                elif said <= asked or (answers is None and shapes.is_private(first)):
                    continue
                if key not in brought_up:
                    brought_up.add(key)
                    tally.add(person, [key])
                    spellings[key][text[first.start : marks[-1].end]] += 1
    return {
        spellings[key].most_common(1)[0][0]: count
        for key, count in tally.at_least(1).items()
        if (count >= least or key in ruled) and key not in barred
    }


def _names_the_other(text: str, name: Mark) -> bool:
    """In "Hi Anna" the name is a customer's, even if the agent had it from elsewhere."""
    return name.addressed or (name.joins and cues.is_addressed(text, name.start))
