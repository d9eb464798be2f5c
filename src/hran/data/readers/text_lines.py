"""Layouts without a header: `__eou__` lines, tab-separated lines, Douban's, and blocks."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, compress, dropwhile, groupby

from hran.data.messages import turns_of
from hran.data.readers import internal
from hran.data.readers.source import Record, Source

END_OF_UTTERANCE = re.compile("__eou__", re.IGNORECASE)
END_OF_TURN = re.compile("__eot__", re.IGNORECASE)
_LABEL = re.compile(r"[01]([.,]0*)?(e[+-]?0+)?|true|false", re.IGNORECASE)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_NAMED = re.compile(
    r"\s*(?:\[[\d\s:./,APMapm-]+\]\s*)?"
    r"(\w(?:[\w.'-]|[^\S\t]){0,29}?(?:[(\[][\w ]{1,20}[)\]])?)"  # such as "Agent (note)"
    r"[^\S\t]?(?::[\s\u200b\ufeff]|:$|：)(.*)"
)


def split_turns(text: str) -> list[str]:
    """`__eou__` ends a turn, unless there is `__eot__` for that; then it ends a message in one."""
    if END_OF_TURN.search(text):
        turns = [join_messages(turn) for turn in END_OF_TURN.split(text)]
    else:
        turns = END_OF_UTTERANCE.split(text)
    return turns if turns[-1].strip() else turns[:-1]


def split_context(line: str) -> list[str]:
    """The turns of a line: a JSON list of strings or messages, or split by `__eou__` or tabs."""
    turns = split_turns(line) if END_OF_UTTERANCE.search(line) else line.split("\t")
    with suppress(json.JSONDecodeError, RecursionError, TypeError):  # then it only looks like JSON
        if line.lstrip().startswith(("[", "{")):
            found = json.loads(line)
            turns = turns_of(found.get("messages", found) if isinstance(found, dict) else found)
    return list(filter(None, map(str.strip, turns)))


def join_messages(turn: str) -> str:
    return " ".join(filter(None, map(str.strip, END_OF_UTTERANCE.split(turn))))


def split_cells(line: str) -> list[str]:
    """Quotes are a spreadsheet's if they enclose every cell, or one that doubles its own."""
    cells = line.split("\t")
    if '"' not in line:
        return cells
    matches = list(map(_QUOTED.fullmatch, cells))
    return [
        match[1].replace('""', '"') if match and (all(matches) or '""' in match[1]) else cell
        for cell, match in zip(cells, matches, strict=True)
    ]


def is_right(source: Source, line: int, label: str) -> bool:
    """Whether a retrieval corpus labels a row's response as the true one."""
    if not _LABEL.fullmatch(label := label.strip().lower()):
        raise source.error(line, f"the label must be 0 or 1, not {label[:20]!r}")
    return label[0] not in "0f"


def read_eou(source: Source) -> Iterator[Record]:
    return (Record(split_turns(line)) for line in source.lines() if line.strip())


def read_lines(source: Source) -> Iterator[Record]:
    return (Record([line]) for line in source.lines() if line.strip())


def read_tabs(source: Source) -> Iterator[Record]:
    return (Record(split_cells(line.rstrip())) for line in source.lines() if line.strip())


def read_douban(source: Source) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1):
        label, *turns = split_cells(line.strip())
        if turns:
            source.offer(turns, right := is_right(source, number, label))
            if right:
                yield Record(turns)
        elif label:
            yield Record([label])


def names_speakers(source: Source) -> bool:
    """Whether most lines start with one of a few names and a colon. One chat may have fewer."""
    lines = [line for line in source.head if line.strip()]
    names = [match[1] for match in map(_NAMED.match, lines) if match]
    cast = {name for name in names if not internal.is_internal(source, 1, [("speaker", name)])}
    share = 0.5 if source.has_company else 0.7
    return len(names) >= share * len(lines) and len(cast) <= max(2, len(names) / 2)


def _blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    runs = groupby(lines, lambda line: bool(line.strip()))
    return (list(block) for filled, block in runs if filled)


def read_blocks(source: Source) -> Iterator[Record]:
    """One turn a line. In a folder, a file is one dialogue unless each of its blocks plainly is."""
    if not names_speakers(source):
        return map(Record, _blocks(source.lines()))
    blocks = _blocks(source.lines())
    if source.has_company:
        turns = [sum(bool(_NAMED.match(line)) for line in block) for block in _blocks(source.head)]
        if 4 * sum(count > 1 for count in turns) <= 3 * len(turns) or len(turns) == 1:
            lines = dropwhile(lambda line: not _NAMED.match(line), chain.from_iterable(blocks))
            blocks = iter([list(lines)])
    return (_with_speakers(source, lines) for lines in blocks)


def _with_speakers(source: Source, lines: list[str]) -> Record:
    turns: list[str] = []
    speakers: list[str | None] = []
    for line in lines:
        if match := _NAMED.match(line):
            speakers.append(match[1])
            turns.append(match[2])
        elif turns:  # a message that runs on
            turns[-1] += " " + line.strip()
        else:
            speakers.append(None)
            turns.append(line)
    sent = [not internal.leaves_out(source, 1, [("speaker", name)]) for name in speakers]
    return Record(list(compress(turns, sent)), list(compress(speakers, sent)))


def line_layout(source: Source, unmarked: str | None = None) -> str | None:
    """Which of these layouts the head of a file is in, if that is plain."""
    lines = [line.strip() for line in source.head if line.strip()]
    if any(map(END_OF_UTTERANCE.search, lines)) or any(map(END_OF_TURN.search, lines)):
        return "eou"
    rows = [split_cells(line) for line in lines if "\t" in line]
    if len(rows) >= len(lines) / 2:
        labelled = sum(len(row) > 2 and bool(_LABEL.fullmatch(row[0])) for row in rows)
        if labelled >= 0.9 * len(rows) and not _has_column_of_labels([row[1:] for row in rows]):
            return "douban"
        return None if _has_column_of_labels(rows) else "tabs"
    gaps = re.findall(r"\S[^\S\n]*\n\s*\n", "\n".join(source.head).strip())
    return "blocks" if gaps or (source.has_company and names_speakers(source)) else unmarked


def _has_column_of_labels(rows: list[list[str]]) -> bool:
    """Whether they look like a table's: all as wide, with a column of ids, times or roles."""
    if len(rows) < 4 or len(set(map(len, rows))) > 1:
        return False
    for column in zip(*rows[1:], strict=True):
        numbered = all(re.fullmatch(r"[A-Za-z]{0,8}[-_#]?\d[\d\W_TZ]*", cell) for cell in column)
        roles = 1 < len(set(column)) <= min(3, len(rows) / 3) and all(map(str.isalpha, column))
        if numbered or (roles and len(rows[0]) > 2):
            return True
    return False
