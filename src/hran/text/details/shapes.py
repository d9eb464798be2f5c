"""Details that their shape gives away: links, e-mail addresses, phone and bank numbers."""

import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from hran.text.details.marks import Mark, cut_around, mark, overlay
from hran.text.details.scripts import HAN, HANGUL, HIRAGANA, KATAKANA, THAI

LEAST_PHONE_DIGITS = 7
LEAST_LONG_DIGITS = 6
LEAST_CARD_DIGITS = 12

# An address takes in letters of the scripts that have spaces, and only a few of the others.
_LETTER = r"A-Za-z0-9\u00c0-\u0dff\u10a0-\u139f\u1e00-\u1fff\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
_LOCAL = rf"[{_LETTER}_.%+'-]"
_OTHER = rf"[{HAN}{HIRAGANA}{KATAKANA}{HANGUL}{THAI}]"
_LABEL = rf"(?:[{_LETTER}-]{{1,63}}|[^\W\d_]{{1,20}})"
_ENDING = r"(?:com|org|net|edu|gov|info|io|co|cn|uk|de|fr|ru|jp)(?![A-Za-z0-9])"
_EMAIL = (
    rf"(?:(?<!{_LOCAL}){_LOCAL}++|{_OTHER}{{1,4}})"
    rf"(?:[@＠﹫]{_LABEL}(?:(?:[.．][{_LETTER}-]{{1,63}}){{1,8}}|\.{_LABEL})"
    # With stray spaces, as tokenized corpora write it, only a usual ending tells it from prose.
    rf"| ?[@＠﹫] ?(?:[{_LETTER}-]{{1,63}}+ ?[.。] ?){{1,8}}(?ai:{_ENDING}))"
)
_IN_LINK = r"[!#-;=?-~\u00c0-\u052f\u200b]"
_LINK = re.compile(
    rf"(?ai:(?:https?|ftp)://|(?<![a-z0-9])www\.)(?:{_IN_LINK}++|(?<=[/=])\w++)++"
    rf"|(?<![A-Za-z0-9@.-])(?:[A-Za-z0-9-]{{1,63}}+\.){{1,8}}"
    rf"(?:{_ENDING}(?![.\w-]{{0,64}}@)(?:(?:[/?#]|:\d){_IN_LINK}*+)?|[a-z]{{2,6}}/{_IN_LINK}++)"
)
_MAY_LINK = re.compile(r"://|\.[A-Za-z0-9]")
_SPACE = r"(?:[^\S\n]|[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]){1,2}"
_DASH = r"[-/\u2010-\u2015\u2212\u2043\ufe58\ufe63\uff0d\u30fc·•‧∙⋅・･]"
_GAP = rf"(?:(?:{_SPACE})?{_DASH}(?:{_SPACE})?|{_SPACE}|[._．]|,(?=\d{{4}}))"
# No part of a code, a time or a sum, but perhaps with an extension.
_GROUP = r"\d++(?:(?<=\d{4})x\d++)?(?![A-Za-z]|[:,]\d{1,3}(?!\d)|-[A-Za-z])"
_DIGITS = re.compile(
    rf"(?<![A-Za-z\d])(?<![A-Za-z\d][-_])(?<!\d[:.,/])(?:[+＋]|[(（][+＋]?(?=\d{{1,5}}[)）]))?"
    rf"{_GROUP}(?:(?:[)）]{_GAP}?|{_GAP}?[(（](?=\d{{1,5}}[)）])|{_GAP}){_GROUP})*+"
)
_MANY_DIGITS = re.compile(rf"\d(?:\D{{0,5}}+\d){{{LEAST_PHONE_DIGITS - 1}}}")
_DATE = (
    r"(?:(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d"
    r"|[0-3]?\d/[0-3]?\d/\d\d)"
)
_PLAIN = rf"(?:{_DATE}|(?:19|20)\d\d|\d{{1,7}}\.\d\d)"  # a date, a year or a price
_NO_PHONE = re.compile(rf"{_PLAIN}(?: ?[-\u2013/ ] ?(?:{_PLAIN}|\d\d?))?")
_COUNT_AFTER = re.compile(r"(?<=\d{4}) \d\d?(?= [^\W\d])")  # "call 555 0100 24 hours a day"
_IBAN = re.compile(
    r"(?<![A-Za-z\d])[A-Za-z]{2}\d\d(?: ?(?:[A-Z]{4}|[a-z]{4}(?= ?\d)))?"
    r"(?: ?(?=[A-Z]{0,3}\d)[A-Z\d]{4}){2,7}(?: ?\d[A-Z\d]{0,2})?(?![A-Za-z\d])"
)
_DATE_IN_HAN = re.compile(r"(?<!\d)(?:\d{2,4}年\d\d?月(?:\d\d?[日号])?|\d\d?月\d\d?[日号])")
_BEFORE_AN_ACCOUNT = re.compile(
    r"(?:\b(?:account|acct|a/c|routing|sort code|card|iban|konto|karte|blz)"
    r"(?: ?(?:number|nummer|no|nr))?(?: end(?:s|ing)(?: in| with)?)?(?: is| ist| lautet)?"
    r"|(?:[账帐卡尾]号|[账帐]户|银行卡)[是为]?)[ .:：#]*$",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"&(?:amp;)*+(?:#?\w{1,8};|(?<=;))|%(?:40|2[0BDEbde])")


def unescape(text: str) -> tuple[str, list[int] | None]:
    """Reads escapes of HTML and of URLs, and tells where each character and the end were."""
    if not _ESCAPE.search(text):
        return text, None
    pieces, places, at = list[str](), list[int](), 0
    for match in _ESCAPE.finditer(text):
        meant = unquote(html.unescape(re.sub("(?:amp;)+(?=.)", "", match[0])))
        if match[0] == "%20":
            meant = "\u200b"  # which parts words, but does not end a link
        pieces += [text[at : match.start()], meant if len(meant) == 1 else "\ufffd"]
        places += range(at, match.start() + 1)
        at = match.end()
    return "".join([*pieces, text[at:]]), [*places, *range(at, len(text) + 1)]


def digits_of(text: str) -> str:
    return text if text.isdigit() else "".join(filter(str.isdigit, text))


def is_account(text: str, number: Mark) -> bool:
    """Whether it may be a card or bank number. No checksum is asked for: a typo would pass it."""
    digits = digits_of(number.key.partition("x")[0] if number.kind == "phone" else number.key)
    if len(digits) >= LEAST_CARD_DIGITS and not number.key.lstrip("(").startswith(("+", "＋", "0")):
        return True
    before = max(0, number.start - 40)
    return len(digits) >= 4 and bool(_BEFORE_AN_ACCOUNT.search(text, before, number.start))


def is_private(detail: Mark) -> bool:
    """Whether only the answering side's word can make it the business's own."""
    is_long = detail.kind == "number" and len(digits_of(detail.key)) >= LEAST_LONG_DIGITS
    return is_long or detail.kind in ("email", "phone")


def _links(text: str) -> Iterator[Mark]:
    for match in _LINK.finditer(text):
        link = match[0].rstrip(".,;:!?'*")
        if link.count(")") + link.count("]") > link.count("(") + link.count("["):
            link = link.rstrip(".,;:!?'*)]")
        yield mark(text, match.start(), match.start() + len(link), "link")


def _emails(text: str) -> Iterator[Mark]:
    for match in re.finditer(_EMAIL, text):  # compiled late, as it is slow to compile
        start = match.end() - len(match[0].lstrip(".'-"))
        yield mark(text, start, match.start() + len(match[0].rstrip("-")), "email")


def _long_numbers(text: str) -> Iterator[Mark]:
    for match in _DIGITS.finditer(text):
        start, end = match.span()
        if count := _COUNT_AFTER.search(text, max(start, end - 3), end + 2):
            rest = text[start : count.start()]
            if rest.count(" ") == 0 or len(digits_of(rest)) >= 10:
                end = count.start()
        run = text[start:end].partition("x")[0]
        digits = len(digits_of(run))
        if digits >= LEAST_PHONE_DIGITS and not _NO_PHONE.fullmatch(run):
            most = 15 if run.lstrip("(（")[0] in "+＋0" else 11
            is_phone = (10 if run.isdigit() else LEAST_PHONE_DIGITS) <= digits <= most
            yield mark(text, start, end, "phone" if is_phone else "number")


def _shapes(text: str) -> list[Mark]:
    found = list(_links(text)) if _MAY_LINK.search(text) else []
    if "@" in text or "＠" in text or "﹫" in text:
        whole_links = [link for link in found if "/" in link.key]
        found = overlay(overlay(whole_links, list(_emails(text))), found)
    if "月" in text:
        dates = [mark(text, *match.span(), "number") for match in _DATE_IN_HAN.finditer(text)]
        found = overlay(found, dates)
    if _MANY_DIGITS.search(text):
        found = overlay(found, [mark(text, *m.span(), "number") for m in _IBAN.finditer(text)])
        found = overlay(found, list(_long_numbers(text)))
    return found


def put_shapes(text: str, words: list[Mark]) -> list[Mark]:
    """Shapes take the place of the words in them. What sticks out of one stays a detail."""
    found = _shapes(text)
    marks = overlay(found, cut_around(text, words, found)) if found else words
    for each in marks:
        if each.kind in ("number", "phone") and len(each.key) >= 4 and is_account(text, each):
            each.kept = False
    return marks
