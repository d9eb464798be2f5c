"""Replaces e-mail addresses, phone numbers and long runs of digits by placeholders.

This is all that a model of format 1 hides, so it may not change. Newer ones have `details`.
"""

import re

LEAST_DIGITS = 6  # of a run without separators
LEAST_GROUPED_DIGITS = 7

# Chinese has no spaces, so an address takes in letters of the alphabets alone (Latin to Armenian).
_LETTER = r"A-Za-z0-9\u00c0-\u058f\u1e00-\u1eff"
_LOCAL = rf"[{_LETTER}_.%+'-]"
_HAN = r"\u3400-\u9fff"
_LABEL = rf"[{_LETTER}-]{{1,63}}"
_ENDING = r"(?:com|org|net|edu|gov|info|io|co|cn|uk|de|fr|ru|jp)\b"
_EMAIL = re.compile(
    rf"(?:(?<!{_LOCAL}){_LOCAL}+|[{_HAN}]{{1,4}})"
    rf"(?:[@＠](?:{_LABEL}|[{_HAN}]{{1,20}})(?:\.{_LABEL}){{1,8}}"
    # With stray spaces, as tokenized corpora write it, only a usual ending tells it from prose.
    rf"| ?[@＠] ?(?:{_LABEL} ?[.。] ?){{1,8}}(?ai:{_ENDING}))"
)
_SPACE = r"(?:[^\S\n]|[\u200b-\u200d\u2060]){1,2}"
_GAP = rf"(?:(?:{_SPACE})?[-\u2010-\u2015\uff0d/](?:{_SPACE})?|{_SPACE}|[._]|,(?=\d{{4}}))"
_DIGITS = re.compile(rf"[+＋]?[(（]?\d+(?:(?:[)）]{_GAP}?|{_GAP}?[(（]|{_GAP})\d+)*")
_DATE = (  # perhaps with the hour of a time after it
    r"(?:(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d"
    r"|[0-3]?\d/[0-3]?\d/\d\d)(?: \d\d?)?"
)
_PLAIN = rf"(?:{_DATE}|(?:19|20)\d\d|\d{{1,5}}\.\d\d)"  # a date, a year or a price
_HARMLESS = re.compile(rf"{_PLAIN}(?: ?[-\u2013/] ?{_PLAIN})?")
_BEFORE_A_SUM, _AFTER_A_SUM = (*"$€£¥￥", "$ "), ("元", "€", " €")
MOST_DIGITS_OF_A_SUM = 9
_TRIGGER = re.compile(r"[\d@＠]")


def _placeholder(run: str) -> str | None:
    digits = sum(map(str.isdigit, run))
    if run.isdigit():
        mobile = digits in (10, 11)
        return None if digits < LEAST_DIGITS else "<phone>" if mobile else "<number>"
    if digits < LEAST_GROUPED_DIGITS and not re.search(rf"\d{{{LEAST_DIGITS}}}", run):
        return None
    if _HARMLESS.fullmatch(run):
        return None
    return "<phone>" if digits <= 11 or (run[0] in "+＋" and digits <= 15) else "<number>"


def mask(text: str) -> str:
    if not _TRIGGER.search(text):
        return text

    def replace_digits(match: re.Match[str]) -> str:
        run = match[0]
        start, end = match.span()
        is_money = text.endswith(_BEFORE_A_SUM, 0, start) or text.startswith(_AFTER_A_SUM, end)
        if is_money and sum(map(str.isdigit, run)) <= MOST_DIGITS_OF_A_SUM:
            return run
        opening = run[0] if run[0] in "(（" and not re.search("[)）]", run) else ""
        placeholder = _placeholder(run.removeprefix(opening))
        return opening + placeholder if placeholder else run

    if "@" in text or "＠" in text:
        text = _EMAIL.sub("<email>", text)
    return _DIGITS.sub(replace_digits, text)
