"""Whether the words around an ordinary word make it a name."""

import re

from hran.text.details.small_words import DETERMINERS, ENGLISH, GREETINGS, MINOR, MODALS, TITLES
from hran.text.details.word_lists import all_names, usual_names

LOOK_BACK = 32  # characters
_NAMING = {"name is", "name's", "name:", "name ist", "heiße", "heisse", "surname is", "named"}
_INTRODUCING = {"this is", "i am", "i'm", "im", "it's", "ask for", "speak to", "regards"}
_INTRODUCING |= {"thank you", "call me", "ich bin", "hier ist", "spricht", "grüße", "gruß"}
_TITLES = TITLES | {f"{title}." for title in TITLES}
_IN_A_SENTENCE = frozenset(",&/@，")
_SENTENCE = re.compile(r"[^.!?\n]+")
_LOWER_CASE_WORD = re.compile(rf"(?:^| )(?!(?:{'|'.join(sorted(MINOR))}) )[a-zà-öø-ÿа-яά-ώ]")
_CLAUSE_ENDS = re.compile(r" ?(?:[,.!?;:]|$)| (?:and|here|from)\b")


def _words_before(text: str, start: int) -> list[str]:
    before = text[max(0, start - LOOK_BACK) : start].lower().replace("’", "'")
    return ["", "", *before.replace(",", " ").replace(" .", ".").split()][-2:]


def opens_sentence(text: str, start: int) -> bool:
    """Or a line, a quotation or whatever else may start with a capital."""
    before = text[start - LOOK_BACK if start > LOOK_BACK else 0 : start].rstrip(" ")
    if not before:
        return True
    return not (before[-1].isalnum() or before[-1] in _IN_A_SENTENCE)


def follows_title(text: str, start: int) -> bool:
    return _words_before(text, start)[1] in _TITLES


def is_introduced(text: str, start: int) -> bool:
    """As by "my name is", or by "hi its" without its apostrophe."""
    last_but_one, last = _words_before(text, start)
    if last == "its":
        return not last_but_one or last_but_one.rstrip(".!") in GREETINGS
    return not {last, f"{last_but_one} {last}"}.isdisjoint(_NAMING | _INTRODUCING)


def outweighs_determiner(text: str, start: int, end: int) -> bool:
    """Whether a word after a determiner may be a name all the same, as in "I hear that iris!"."""
    is_after_that = _words_before(text, start)[1] in ("that", "this")
    return is_introduced(text, start) or (is_after_that and ends_clause(text, end))


def follows_determiner(text: str, start: int, reach: int = 1) -> bool:
    before = _words_before(text, start)[-reach:]
    return not DETERMINERS.isdisjoint(before) or before[-1][-1:].isdigit()


def is_addressed(text: str, start: int) -> bool:
    last_but_one, last = _words_before(text, start)
    return last in GREETINGS or last in _TITLES or (last_but_one, last) == ("thank", "you")


def ends_clause(text: str, end: int) -> bool:
    return bool(_CLAUSE_ENDS.match(text, end))


def is_announced(text: str, start: int, end: int, word: str, is_common: bool) -> bool:
    """After "Mr" or "my name is" nearly any word is a name, and after "hi" a given name is."""
    names = all_names()
    last_but_one, last = _words_before(text, start)
    cues = (last, f"{last_but_one} {last}")
    is_listed = word in names.given or word in names.family
    if last in _TITLES:
        return is_listed or not is_common or text[start].isupper()
    if not _NAMING.isdisjoint(cues):
        return is_listed or (not is_common and ends_clause(text, end))
    if word in names.given and (last in GREETINGS or is_introduced(text, start)):
        is_rare_word = not is_common and last not in GREETINGS
        is_likely = (word in usual_names().given or is_rare_word) and word not in MODALS
        return is_likely or ends_clause(text, end)
    return False


def headlines(text: str) -> set[int]:
    """The places of the sentences in Title Case, where a capital says nothing."""
    found: set[int] = set()
    for sentence in _SENTENCE.finditer(text):
        if _LOWER_CASE_WORD.search(sentence[0]) or len(words := sentence[0].split()) < 3:
            continue
        capitals = [word.lower() for word in words[1:] if word.istitle() and word != "I"]
        is_unbroken = len(capitals) > 3 and "," not in sentence[0]
        if is_unbroken or not ENGLISH.isdisjoint(capitals):
            found.update(range(*sentence.span()))
    return found
