"""Japanese, Korean and Thai have no word list here, so what few people write is a detail."""

import re
from collections.abc import Container, Iterator

from hran.text.details.marks import Mark, mark
from hran.text.details.scripts import HAN, HANGUL, HIRAGANA, KATAKANA, THAI

PIECE = 4  # characters of Thai, which stand in for its words
_THAI = re.compile(f"[{THAI}]+")
_HIRAGANA = re.compile(f"[{HIRAGANA}]{{2}}")
_KOREAN = re.compile(f"[{HANGUL}]+")
_PARTICLE = re.compile(
    "[님씨]?(?:입니다|이에요|예요|이고|이라고|에서|에게|께서|으로|부터|까지"
    "|[은는이가을를의에도로와과께])?$"
)
_KOREAN_VERB = re.compile("(?:[습합됩립]니[다까]|[세어해나까네]요)$")
_JAPANESE_VERB = re.compile("いたし|しま|して|した|する|され|でき|くださ")
_JAPANESE = re.compile(
    rf"[{KATAKANA}]{{2,}}|(?:(?!様)[{HAN}])+"
    rf"|(?<![{HIRAGANA}{HAN}])(?!たく|みな)[{HIRAGANA}]{{2,4}}(?=さん|ちゃん|と申し)"
)
_HONORIFIC = re.compile("(?<![客皆])(?:様|さん|さま|ちゃん|と申し)|(?<!고객) ?[님씨]")


def is_japanese(text: str, languages: Container[str]) -> bool:
    return "ja" in languages or bool(_HIRAGANA.search(text))


def _words(text: str, japanese: bool) -> Iterator[tuple[int, int]]:
    """Without particles, and without those that their endings show to be verbs."""
    for match in _JAPANESE.finditer(text) if japanese else ():
        start, end = match.span()
        if text[start - 1 : start] != "ご" and not _JAPANESE_VERB.match(text, end):
            yield start, end
    for match in _KOREAN.finditer(text):
        start, end = match.span()
        particle = _PARTICLE.search(text, max(start + 2, end - 5), end)
        if not _KOREAN_VERB.search(text, max(start, end - 3), end):
            yield start, particle.start() if particle else end


def _pieces(text: str, run: re.Match[str]) -> Iterator[tuple[int, str]]:
    for at in range(run.start(), max(run.start(), run.end() - PIECE) + 1):
        yield at, text[at : min(at + PIECE, run.end())]


def units(text: str, japanese: bool) -> Iterator[str]:
    """What may become common. A name with an honorific never does."""
    for start, end in _words(text, japanese):
        if not _HONORIFIC.match(text, end):
            yield text[start:end]
    for run in _THAI.finditer(text):
        yield from (piece for _, piece in _pieces(text, run))


def find_rare(text: str, japanese: bool, common: Container[str]) -> list[Mark]:
    found = [
        mark(text, start, end)
        for start, end in _words(text, japanese)
        if _HONORIFIC.match(text, end) or (end - start > 1 and text[start:end] not in common)
    ]
    for each in found:
        each.addressed = bool(_HONORIFIC.match(text, each.end))
    for run in _THAI.finditer(text):
        covered = run.start()
        known = [(at, len(piece)) for at, piece in _pieces(text, run) if piece in common]
        for at, length in [*known, (run.end(), 0)]:
            if at > covered:
                found.append(mark(text, covered, at))
            covered = at + length
    return sorted(found, key=lambda each: each.start)
