"""Replaces e-mail addresses, phone numbers and long runs of digits by placeholders."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Callable
from urllib.parse import unquote

PLACEHOLDERS = ("<email>", "<phone>", "<number>")
LEAST_DIGITS = 6  # of a run without separators
LEAST_GROUPED_DIGITS = 7

# An address takes in letters of the scripts that have spaces, and only a few of the others.
_LETTER = r"A-Za-z0-9\u00c0-\u0dff\u10a0-\u139f\u1e00-\u1fff\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
_HANGUL = r"\uac00-\ud7a3"  # which may follow an address without a space
_LOCAL = rf"[{_LETTER}{_HANGUL}_.%+'-]"
_UNSPACED = (
    r"[\u3400-\u9fff]{1,4}|[\u3040-\u30ff\u3400-\u9fff]{1,8}|[\u0e00-\u109f\u1780-\u17ff]{1,16}"
)
_LABEL = rf"(?:[{_LETTER}-]{{1,63}}|[\u0e00-\u109f\u3040-\u30ff\u3400-\u9fff{_HANGUL}]{{1,20}})"
_ENDING = r"(?:com|org|net|edu|gov|info|io|co|cn|uk|de|fr|ru|jp)\b"
_EMAIL = re.compile(
    rf"(?:(?<!{_LOCAL}){_LOCAL}+|{_UNSPACED})"
    rf"(?:[@＠﹫]{_LABEL}(?:(?:[.．][{_LETTER}-]{{1,63}}){{1,8}}|\.{_LABEL})"
    # With stray spaces, as tokenized corpora write it, only a usual ending tells it from prose.
    rf"| ?[@＠﹫] ?(?:{_LABEL} ?[.。] ?){{1,8}}(?ai:{_ENDING}))"
)
_SPACE = r"(?:[^\S\n]|[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]){1,2}"
_DASH = r"[-/\u2010-\u2015\u2212\u2043\ufe58\ufe63\uff0d\u30fc·•‧∙⋅・･]"
_GAP = rf"(?:(?:{_SPACE})?{_DASH}(?:{_SPACE})?|{_SPACE}|[._．]|,(?=\d{{4}}))"
_DIGITS = re.compile(rf"[+＋]?[(（]?\d+(?:(?:[)）]{_GAP}?|{_GAP}?[(（]|{_GAP})\d+)*")
_DATE = (  # perhaps with the hour of a time after it
    r"(?:(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d"
    r"|[0-3]?\d/[0-3]?\d/\d\d)(?: \d\d?)?"
)
_PLAIN = rf"(?:{_DATE}|(?:19|20)\d\d|\d{{1,5}}\.\d\d)"  # a date, a year or a price
_HARMLESS = re.compile(rf"{_PLAIN}(?: ?[-\u2013/] ?{_PLAIN})?")
_BEFORE_A_SUM, _AFTER_A_SUM = (*"$€£¥￥", "$ "), ("元", "€", " €")
MOST_DIGITS_OF_A_SUM = 9
_TRIGGER = re.compile(r"[\d@＠﹫]|&commat;")
_ESCAPE = re.compile(r"&(?:amp;)*#?\w{1,8};|%(?:40|2[0BDEbde])")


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
        start, end = match.span()
        text = match.string
        is_money = text.endswith(_BEFORE_A_SUM, 0, start) or text.startswith(_AFTER_A_SUM, end)
        if is_money and sum(map(str.isdigit, run)) <= MOST_DIGITS_OF_A_SUM:
            return run
        opening = run[0] if run[0] in "(（" and not re.search("[)）]", run) else ""
        placeholder = _placeholder(run.removeprefix(opening))
        return opening + put(placeholder) if placeholder else run

    if re.search("[@＠﹫&%]", text):
        text = _substitute(_EMAIL, lambda _: put("<email>"), text)
    return _substitute(_DIGITS, replace_digits, text)


def _substitute(pattern: re.Pattern[str], change: Callable[[re.Match[str]], str], text: str) -> str:
    """`pattern.sub`, but it reads escapes of HTML and of URLs as what they stand for."""
    if not _ESCAPE.search(text):
        return pattern.sub(change, text)
    written = re.findall(f"{_ESCAPE.pattern}|.", text, re.DOTALL)
    meant = [unquote(html.unescape(re.sub("(amp;)+(?=.)", "", piece))) for piece in written]
    for match in pattern.finditer("".join(c if len(c) == 1 else "\ufffd" for c in meant)):
        if (changed := change(match)) != match[0]:
            written[match.start() : match.end()] = [changed] + [""] * (len(match[0]) - 1)
    return "".join(written)
