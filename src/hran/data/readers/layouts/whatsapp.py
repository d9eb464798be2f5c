"""WhatsApp's text export, from Android or iPhone, whose stamps follow the phone's language."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from itertools import pairwise

from hran.data.readers import times
from hran.data.readers.assembly import DELETED, NOTICE, PLACEHOLDER, Message
from hran.data.readers.layouts.layout import Found, TextLayout, first_of
from hran.data.readers.source import Source

_MARKS = "\u200e\u200f"  # of direction. An iPhone starts all that is not a person's text with one
_UNSEEN = re.compile(f"[{_MARKS}\u202a-\u202e\u2066-\u2069\ufeff]")
_DATE = r"(?P<date>\d{1,4}[./年-] ?\d\d?[./月-] ?\d{1,4})[.日]?"
_WORDS = r"(?:[^\W\d]|[\s.,،'\u0900-\u0dff]){0,14}?"  # such as "klo", "下午" or "p. m."
_CLOCK = r"(?P<hour>\d\d?)(?:[:.]| ?h ?)(?P<minute>\d\d)(?:[:.]\d\d)?"
_TIME = rf"(?P<before>{_WORDS}){_CLOCK}(?P<after>{_WORDS})"
_STAMPS = [
    re.compile(rf"\??\[{_DATE}{_TIME}\]:?\s(?P<rest>.*)"),
    re.compile(rf"{_DATE}{_TIME}(?:\s[-–]|:)\s(?P<rest>.*)"),
    re.compile(rf"\[{_TIME}, {_DATE}\]\s(?P<rest>.*)"),
]
_LATE = re.compile(
    r"\bp\.?\s?m\b|下午|中午|傍晚|晚上|午後|오후|م|nachm|abends|^\W*mittags|tarde|noite|noche|soir"
    r"|ös|\bch\b|μ\.?μ|\bip\b|\bem\b|\bdu\b|odp|вечера|дня|sore|malam|ptg|शाम|दोपहर"
)
_EARLY = re.compile(
    r"\ba\.?\s?m\b|上午|凌晨|午前|오전|ص|vorm|nachts|madrugada|öö|\bsa\b|π\.?μ|ночи"
)
_SENDER = re.compile(r"([^:\"“”„«]{1,60}?)\s?[:：](?:\s|$)(.*)", re.DOTALL)
_DELETED = re.compile(
    "this message was deleted( by .*)?|you deleted this message( as admin)?"
    "|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht"
    "|se eliminó este mensaje|este mensaje fue eliminado|(eliminaste|borraste) este mensaje"
    "|(es[st]a mensagem foi|mensagem) apagada|(você )?apagou es[st]a mensagem"
    "|ce message a été supprimé|vous avez supprimé ce message"
    "|questo messaggio è stato eliminato|hai eliminato questo messaggio"
    "|dit bericht is verwijderd|(je|u) hebt dit bericht verwijderd"
    "|bu mesaj silindi|bu mesajı sildiniz"
    "|(это|данное) сообщение (было )?удалено|вы удалили (это|данное) сообщение"
    "|pesan ini (telah )?dihapus|anda menghapus pesan ini"
    "|acest mesaj a fost șters|ai șters acest mesaj"
    "|تم حذف هذه الرسالة|(لقد )?حذفت هذه الرسالة|הודעה זו נמחקה|מחקת את ההודעה הזו"
    "|(此|这条)(消息|信息|訊息)已被?[删刪]除|[你您]已?[删刪]除了?(此|这条)(消息|信息|訊息)"
    "|यह मैसेज डिलीट (कर दिया गया था|किया गया)|यह संदेश हटा दिया गया"
)
_PLACEHOLDER = re.compile(
    r"<[^<>\d]{3,40}>|null|(missed )?(group )?(voice|video) call(, .*)?|live location shared"
    r"|\S+:\s+https://maps\.google\.\S+|poll:\n(?s:.*)|waiting for this message.*"
    r"|(image|video|audio|sticker|gif|document|contact card) omitted"
)
_NOTICE = re.compile(r"messages (and calls are|to this \w+ are now secured with) end-to-end.*")
_ATTACHED = re.compile(  # beside which a caption may stand
    r"\A\W?\w+-\d{8}-WA\d+\.\w+ \(.*\)"
    r"|\A.*\.\w{2,5} \(.*(?:attach|angehängt|adjunto|anexado|joint|allegato|bijgevoegd|附|添付).*\)"
    r"|<[^<>:]{2,20}: [^<>]+\.\w{2,5}>"
    rf"|\A[^\n]*\.\w{{2,5}}(?: • [^\n]*)? [{_MARKS}].*"
    r"|\u200e[^\W\d]+ (?:omitted|weggelassen|omitid[ao])\Z"
)
_EDITED = re.compile(
    r"<[^<>]*(?:edit|bearbeitet|modifi|bewerkt|измен|düzenl|编辑|編輯|編集|تعديل)[^<>]*>\s*\Z",
    re.IGNORECASE,
)


def _stamp(line: str) -> re.Match[str] | None:
    """The marks within a stamp go, and those in the message stay."""
    if not line.isascii() and _UNSEEN.search(line[:30]):
        cut = max(line.find(": ", 0, 100), 0) or len(line)
        line = _UNSEEN.sub("", line[:cut]) + line[cut:]
    for stamp in _STAMPS:
        if found := stamp.match(line):
            return found
    return None


@lru_cache(maxsize=256)
def _days_between(earlier: str, later: str) -> int:
    """0, 1, or 2 for any more. Only midnight matters, so any reading of the dates will do."""
    for form in times.FORMS:
        first, second = (times.iso_date(each, form) for each in (earlier, later))
        if first and second and (date.fromisoformat(second) - date.fromisoformat(first)).days == 1:
            return 1
    return 2 * (earlier != later)


@lru_cache(maxsize=4096)
def _hour(hour: str, before: str, after: str) -> int:
    words = f"{before} {after}".lower()
    if _LATE.search(words) and int(hour) <= 12:
        return int(hour) % 12 + 12 * (hour != "11" or "中午" not in words)
    return int(hour) % 12 if _EARLY.search(words) else int(hour)


def _entries(source: Source) -> Iterator[tuple[re.Match[str], str]]:
    """Each stamp, and the text up to the next one."""
    stamp, lines = None, []
    for line in source.numbered_lines():
        if found := _stamp(line):
            if stamp:
                yield stamp, "\n".join(lines)
            stamp, lines = found, [found["rest"].rstrip()]
        else:
            lines.append(line.rstrip())
    if stamp:
        yield stamp, "\n".join(lines)


def _said(text: str) -> tuple[str, str]:
    """A message's own text, and its omission."""
    is_marked, own = text.startswith("\u200e"), text.strip()
    if not text.isascii() or "<" in text or "(" in text:  # few have any of these marks
        text = _EDITED.sub("", own).rstrip(f" {_MARKS}")
        own = _UNSEEN.sub("", _ATTACHED.sub("", text)).strip()
    plain = own[:200].lower().rstrip(".。")
    return own, first_of(
        (_DELETED.fullmatch(plain), DELETED),
        (not own or _PLACEHOLDER.fullmatch(plain), PLACEHOLDER),
        (_NOTICE.match(plain) or (is_marked and own == _UNSEEN.sub("", text).strip()), NOTICE),
    )


def _read(source: Source) -> Found:
    day, last_date, clock = 0, "", 0.0
    for stamp, text in _entries(source):
        day, last_date = (
            day + _days_between(last_date or stamp["date"], stamp["date"]),
            stamp["date"],
        )
        hour = 24 * day + _hour(*stamp.group("hour", "before", "after"))
        clock = max(clock, 60.0 * (60 * hour + int(stamp["minute"])))  # the file's order stands
        if sent := _SENDER.match(text):
            own, omission = _said(sent[2])
            yield Message(
                source.name, own, sent[1].strip("~ \u202f"), clock, omission, is_chat=True
            )
        else:
            yield Message(source.name, "", omission=NOTICE)


def _fits(source: Source, lines: list[str]) -> bool:
    """Stamped lines with blank ones between just some of them are `blocks`, a dialogue each."""
    stamps = list(filter(None, map(_stamp, lines)))
    spaced = sum(not a.strip() and bool(_stamp(b)) for a, b in pairwise(source.head[1:200]))
    in_blocks = lines[0][0] == "[" and 0 < 2 * spaced <= len(stamps) and len(stamps) == len(lines)
    return (
        any(map(_stamp, lines[:3]))
        and sum(bool(_SENDER.match(stamp["rest"])) for stamp in stamps) >= min(2, len(lines) / 2)
        and not (in_blocks and "\u200e" not in "".join(lines))
    )


LAYOUT = TextLayout("WhatsApp", _fits, _read)
