"""Replaces e-mail addresses, phone numbers and long runs of digits by placeholders."""

from __future__ import annotations

import re
from collections import Counter

PLACEHOLDERS = ("<email>", "<phone>", "<number>")
LEAST_DIGITS = 6  # of a run without separators
LEAST_GROUPED_DIGITS = 7

# Chinese has no spaces, so an address takes in letters of the alphabets alone (Latin to Armenian).
_LETTER = r"A-Za-z0-9\u00c0-\u058f\u1e00-\u1eff"
_LOCAL = rf"[{_LETTER}_.%+'-]"
_DOMAIN = rf"[{_LETTER}-]{{1,63}}(?:(?:\.| \. )[{_LETTER}-]{{2,63}}){{1,8}}"
_TIGHT_DOMAIN = rf"[{_LETTER}-]{{1,63}}(?:\.[{_LETTER}-]{{1,63}}){{1,8}}"
_EMAIL = re.compile(  # also as tokenized corpora write it: ann @ example . com
    rf"(?<!{_LOCAL}){_LOCAL}+(?:[@＠]{_TIGHT_DOMAIN}| [@＠] {_DOMAIN})"
)
_GAP = r"(?:[^\S\n]{0,2}[-\u2010-\u2015\uff0d/][^\S\n]{0,2}|[^\S\n]{1,2}|\.)"
_DIGITS = re.compile(rf"[+＋]?[(（]?\d+(?:(?:[)）]{_GAP}?|{_GAP}?[(（]|{_GAP})\d+)*")
_HARMLESS = re.compile(
    r"(?:(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d|[0-3]?\d([-/.])[0-3]?\d\2(?:19|20)\d\d)(?: \d\d?)?"
    r"|(?:19|20)\d\d ?[-\u2013/] ?(?:19|20)\d\d"  # a date, perhaps with its hour; a span of years
    r"|\d{1,5}\.\d\d"  # a price
)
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


def mask(text: str, counts: Counter[str] | None = None) -> str:
    """`counts`, if given, tallies the placeholders."""
    if not _TRIGGER.search(text):
        return text

    def put(placeholder: str) -> str:
        if counts is not None:
            counts[placeholder] += 1
        return placeholder

    def replace_digits(match: re.Match[str]) -> str:
        run = match[0]
        opening = run[0] if run[0] in "(（" and not re.search("[)）]", run) else ""
        placeholder = _placeholder(run.removeprefix(opening))
        return opening + put(placeholder) if placeholder else run

    if "@" in text or "＠" in text:
        text = _EMAIL.sub(lambda _: put("<email>"), text)
    return _DIGITS.sub(replace_digits, text)
