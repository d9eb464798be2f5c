"""Finds a table's header, and which of its columns holds what."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import islice

from hran.data.readers.cells import plain
from hran.data.readers.internal import rule_for
from hran.data.readers.long_csv import parser
from hran.data.readers.source import Source

DELIMITERS = ",\t;|"
TITLE_LINES = 30  # may stand above the header


def _names(stems: str, endings: str = "") -> list[str]:
    return [stem + ending for ending in endings.split("|") for stem in stems.split()]


_DIALOGUES = "dialogue dialog conversation conv session chat thread ticket case 会话 对话 工单"
_ANSWERS = _names("response answer reply completion output 回答")
# Each list is in order of preference. Names are compared without case, spaces or punctuation.
KNOWN = {
    "text": _names(
        "text utterance messagetext messagebody messagecontent content body message msg comment "
        "sentence 消息内容 聊天内容 对话内容 内容 消息 文本"
    ),
    "dialogue": [*_names(_DIALOGUES, "id|no|number|key|uuid|编号|号|"), "messagetreeid", "id"],
    "own id": _names("messageid msgid commentid id"),
    "parent": _names("parentid parentmessageid replyto replytoid inreplyto inreplytoid"),
    "deleted": _names("deleted isdeleted"),
    "speaker": [
        *_names("role direction 角色 身份"),
        *_names("speaker sender author user participant", "role|type"),
        *_names(
            "speaker sender author from who participant 说话人 发言人 发送者 发送方 发送人",
            "|name|id",
        ),
        *_names("user username name"),
    ],
    "turn": [
        *_names("turn", "|no|num|number|index|idx|id|order"),
        *_names("utterance message msg", "no|num|number|index|idx|order|seq"),
        *_names("seq sequence position utteranceid 轮次 序号"),
    ],
    "time": _names(
        "timestamp datetime createdat sentat created sent sendtime time ts 发送时间 时间"
    ),
    "date": _names("date day 日期"),
    "order": [],
    "last resort": _names("index idx step order"),
    "context": _names("context question prompt query input 问题"),
    "response": [*_names("groundtruthutterance utterance"), *_ANSWERS],
    "answer": _ANSWERS,
    "weight": ["weight"],
    "label": _names("label flag"),
}


@dataclass(frozen=True)
class Columns:
    """The names that the user gave."""

    text: str | None = None
    dialogue: str | None = None
    speaker: str | None = None
    order: str | None = None


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]

    def find(self, role: str, given: str | None = None) -> int | None:
        """The place of the column that is named, or else of the likeliest for the role."""
        names = list(map(plain, self.names))
        wanted = KNOWN[role] if given is None else [plain(given)]
        return next((names.index(name) for name in wanted if name in names), None)

    @property
    def has_dialogue_ids(self) -> bool:
        """A column that is just called "id" is as likely to number the rows."""
        return self.find("dialogue") not in (None, self.find("dialogue", "id"))

    @property
    def is_of_one_chat(self) -> bool:
        """It says who wrote what and when, and has no other column that could part dialogues."""
        roles = ("text", "speaker", "time", "date")
        known = {name for role in (*roles, "weight") for name in KNOWN[role]}
        text, speaker, time, date = map(self.find, roles)
        is_timed = (time, date) != (None, None)
        return (
            is_timed and None not in (text, speaker) and {*map(plain, self.names)} <= known | {""}
        )

    @property
    def holds_pairs(self) -> bool:
        return (
            None not in (self.find("context"), self.find("response")) and not self.has_dialogue_ids
        )

    def heads_a_table(self, source: Source) -> bool:
        """A line of prose, too, may have known names between its commas."""
        below = [_cells(line, self.delimiter) for line in source.head[self.line :] if line.strip()]
        divided = 2 * sum(len(cells) == len(self.names) for cells in below) > len(below)
        return divided and (self.find("text"), self.find("context")) != (None, None)


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(parser.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def possible_headers(source: Source) -> Iterator[Header]:
    """The suffix's own delimiter comes first, so that it wins a tie."""
    delimiters = sorted(DELIMITERS, key=lambda mark: (mark == "\t") != (source.suffix == ".tsv"))
    for number, line in enumerate(source.head[:TITLE_LINES], 1):
        if line.strip() and len(line) < 10_000:
            yield from (Header(number, mark, _cells(line, mark)) for mark in delimiters)


def find_header(source: Source, columns: Columns) -> Header | None:
    """The early row with the most names that are known or given, if it has two or a given one."""
    given = {plain(name) for name in astuple(columns) if name}
    known = {name for names in KNOWN.values() for name in names}

    def count(header: Header) -> int:
        found = set(map(plain, header.names))
        marks = {plain(name) for name in header.names if rule_for(name)}
        return len(found & known | marks) + 2 * len(found & given)

    return max(
        (header for header in possible_headers(source) if count(header) > 1),
        key=count,
        default=None,
    )


def find_text_header(source: Source, columns: Columns) -> Header | None:
    """The first row, if it names a column of text: all that lone turns need."""
    first = islice(possible_headers(source), len(DELIMITERS))
    named = (header for header in first if header.find("text", columns.text) is not None)
    return max(named, key=lambda header: len(header.names), default=None)
