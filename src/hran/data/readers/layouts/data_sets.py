"""Public data sets, and the shapes that fine-tuning tools take."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from hran.data.messages import SYSTEM
from hran.data.readers import internal, json_records
from hran.data.readers.assembly import DELETED, NOTE, Message
from hran.data.readers.cells import truth
from hran.data.readers.layouts.layout import (
    Fields,
    Found,
    Layout,
    TextLayout,
    first_of,
    get,
    here,
    is_note,
    label,
    need,
    when,
)
from hran.data.readers.source import WRONG_RESPONSES, Record, Source
from hran.data.readers.table_header import Header

ROLES = ("user", "assistant")
PROMPT = "instruction|prompt|question|query|input"
ANSWER = "chosen|preferred_output|output|completion|response|answer"
TRANSCRIPT = "text|transcript|conversation|dialogue"
LISTS = "|".join(json_records.MESSAGE_KEYS)
_OPENING = re.compile(r"\s*(?:### ?)?(?:Human|User|System):")
_TURN = r"(?:\A\s*|{}|\s*### ?)(Human|User|Assistant|System):"
_SEPARATORS = re.compile(r"(\s+(###|->|END)|<\|endoftext\|>|</s>)\s*\Z")  # of older fine-tuning
_PERSONA = re.compile(r"^(your|partner's) persona:.*\n?|__ ?SILENCE ?__", re.MULTILINE)


class Turn(NamedTuple):
    text: str
    speaker: str | None
    is_context: bool = False


def _record(turns: list[Turn]) -> Record:
    context_only = [n for n, turn in enumerate(turns) if turn.is_context]
    return Record([turn.text for turn in turns], [turn.speaker for turn in turns], context_only)


def _each_record(
    read: Callable[[Source, Fields], Iterable[Record]],
) -> Callable[[Source, Iterable[Fields]], Found]:
    """For a layout whose records hold whole dialogues, and may say whose or what they are."""

    def read_all(source: Source, records: Iterable[Fields]) -> Found:
        for record in records:
            yield from json_records.marked(source, source.record_line, record, read(source, record))

    return read_all


def _is_sent(source: Source, message: Fields) -> bool:
    return not internal.leaves_out(source, source.record_line, message.items())


def _transcript(text: str) -> list[Turn]:
    """Where blank lines part the turns, a name after a single line end is within one."""
    gap = r"\n\s*\n" if re.search(r"\n\s*\nAssistant:", text) else r"\n"
    _, *pieces = re.split(_TURN.format(gap), text)
    return [
        Turn(said, name)
        for name, said in zip(pieces[::2], pieces[1::2], strict=True)
        if said.strip()
    ]


def _as_turns(source: Source, value: Any, role: str) -> list[Turn]:
    """A text, a transcript, a message or a list of messages."""
    if isinstance(value, str) and value.startswith(("[{", "[[", "['", '["', "[]")):
        value = internal.unpacked(value)
    if isinstance(value, list | dict):
        items = json_records.turns_in(value)
        lines = ((source.record_line, item) for item in ([value] if items is None else items))
        (found,) = json_records.from_list(source, lines)
        spoken = enumerate(zip(found.turns, found.speakers or (), strict=True))
        return [Turn(text, speaker, n in found.context_only) for n, (text, speaker) in spoken]
    text = _SEPARATORS.sub("", json_records.text_of(source, source.record_line, value))
    return (
        _transcript(text) if _OPENING.match(text) and "Assistant:" in text else [Turn(text, role)]
    )


@_each_record
def _exchanges(source: Source, record: Fields) -> Iterator[Record]:
    prompt, answer = get(record, f"{LISTS}|{PROMPT}|context"), need(record, ANSWER)
    if get(record, "instruction") and (given := get(record, "input|context")):
        prompt = f"{prompt}\n{given}"
    history = get(record, "history") or []
    history = internal.unpacked(history) if isinstance(history, str) else history
    if history and isinstance(history[0], list):
        history = [
            {"role": r, "text": t} for pair in history for r, t in zip(ROLES, pair, strict=True)
        ]
    asked, answered = _as_turns(source, prompt, "user"), _as_turns(source, answer, "assistant")
    spoken = sum((turn.speaker or "").lower() != SYSTEM for turn in answered)
    if spoken > 1 and answered[0].speaker != "assistant":
        asked = []  # the answer is the whole dialogue
    if truth(get(record, "label")) is False:
        source.left_out[WRONG_RESPONSES] += 1
    else:
        yield _record([*_as_turns(source, history, "user"), *asked, *answered])


def _is_exchange(record: Fields) -> bool:
    """A record with its turns in a list, or a row with a dialogue's id, is read as those are."""
    is_whole = json_records.turns_in(record) is not None
    return get(record, "chosen") or not (is_whole or Header(1, "", list(record)).has_dialogue_ids)


@_each_record
def _in_one_field(source: Source, record: Fields) -> Iterator[Record]:
    turns = _as_turns(source, get(record, f"{LISTS}|{TRANSCRIPT}"), "")
    if len(turns) == 1 and turns[0].speaker == "":
        raise ValueError(f"{turns[0].text[:40]!r} does not start with Human: or a list")
    yield _record(turns)


def _is_in_one_field(record: Fields) -> bool:
    text = get(record, f"{LISTS}|{TRANSCRIPT}")
    if not isinstance(text, str):
        return False
    is_list = text == get(record, LISTS) and text.startswith(("[{", "['", '["'))
    return is_list or bool(_OPENING.match(text) and "Assistant:" in text)


def _is_transcript_file(source: Source, lines: list[str]) -> bool:
    """With its turns on adjacent lines, it is `blocks`."""
    text = "\n".join(source.head)
    is_spaced = re.search(r"(\n\s*\n|### ?)Assistant:", text) and not re.search(
        r"\S\nAssistant:", text
    )
    return bool(is_spaced and _OPENING.match(lines[0]))


def _transcript_file(source: Source) -> Found:
    """Dialogues are parted by a rule, or by more blank lines than their turns are."""
    text = "".join(source.chunks())
    parting = r"\n(?:-{3,}|={3,}|<\|endoftext\|>)\s*\n(?=(?:### ?)?(?:Human|User|System):)"
    if "\n\n\nAssistant:" not in text:
        parting += r"|\n{3,}(?=(?:### ?)?(?:Human|User):)"
    return (_record(_transcript(each)) for each in re.split(parting, text) if each.strip())


def _schema_guided(source: Source, dialogues: Iterable[Fields]) -> Found:
    """The Hub's copies have parallel lists, and numbers for the speakers."""
    sides = {"user": "user", "0": "user", "system": "assistant", "1": "assistant"}
    for dialogue in dialogues:
        for record in json_records.from_list(source, [(source.record_line, dialogue)]):
            yield record._replace(speakers=[sides[str(s).lower()] for s in record.speakers or ()])


def _is_schema_guided(dialogue: Fields) -> bool:
    first = json_records.turns_in(dialogue) or [{}]
    return label(first, "speaker") in ("USER", "SYSTEM", "0", "1")


@_each_record
def _multiwoz(source: Source, dialogue: Fields) -> Iterator[Record]:
    sent = [turn for turn in dialogue["log"] if _is_sent(source, turn)]
    yield _record([Turn(turn["text"], ROLES[n % 2]) for n, turn in enumerate(sent)])


def _convokit(source: Source, utterances: Iterable[Fields]) -> Found:
    for each in utterances:
        yield Message(
            label(each, "conversation_id|root"),
            each["text"],
            label(each, "speaker.id|speaker|user") or None,
            when(get(each, "timestamp")),
            first_of(
                (each["text"] in ("[deleted]", "[removed]"), DELETED), (is_note(source, each), NOTE)
            ),
            id=label(each, "id"),
            parent=label(each, "reply-to|reply_to"),
        )


def _parlai(source: Source, steps: Iterable[Fields]) -> Found:
    turns: list[Turn] = []
    for step in steps:
        labels = get(step, "labels|eval_labels") or [""]
        answer = labels if isinstance(labels, str) else labels[0]
        if _is_sent(source, step):
            asked = _PERSONA.sub("", get(step, "text") or "")
            turns += map(Turn, (asked, answer), ROLES, strict=True)
        if truth(get(step, "episode_done")):
            yield _record(turns)
            turns = []
    yield from [_record(turns)] if turns else []


_PARLAI_LINE = re.compile(r"(?=(.*\t)?(text|(eval_)?labels):)\w+:[^\t]*(\t\w+:[^\t]*)*\t*")


def _parlai_text(source: Source) -> Found:
    def steps() -> Iterator[Fields]:
        for line in source.numbered_lines():
            if line.strip() and not _PARLAI_LINE.fullmatch(line):
                raise ValueError("it has no text: or labels: field")
            if line.strip():
                fields = dict(cell.split(":", 1) for cell in line.split("\t") if cell)
                yield {name: _unescaped(name, text) for name, text in fields.items()}

    return _parlai(source, steps())


def _unescaped(field: str, text: str) -> str:
    text = text.partition("|")[0] if field.endswith("labels") else text
    return text.replace("\\n", "\n").replace("\\t", "\t").replace("__PIPE__", "|")


def _holds_lists(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, list) for item in value[:9])


def _is_parlai_log(log: Fields) -> bool:
    return _holds_lists(log["dialog"]) and get(log["dialog"][0], "id") is not None


@_each_record
def _parlai_log(source: Source, log: Fields) -> Iterator[Record]:
    acts = [(act, ROLES[n % 2]) for pair in log["dialog"] for n, act in enumerate(pair)]
    spoken = [
        (get(act, "text|labels|eval_labels"), role)
        for act, role in acts
        if act.get("id") != "context" and _is_sent(source, act)
    ]
    yield _record(
        [Turn(_PERSONA.sub("", t[0] if isinstance(t, list) else t or ""), r) for t, r in spoken]
    )


def _personachat(source: Source, records: Iterable[Fields]) -> Found:
    """The last candidate is the true reply. Each step repeats the steps before it."""
    numbered = enumerate(records)
    for _, same in groupby(numbered, lambda each: label(each[1], "conv_id") or each[0]):
        *_, (_, record) = same
        last = record.get("utterances", [record])[-1]
        turns = [_PERSONA.sub("", turn) for turn in [*last["history"], last["candidates"][-1]]]
        yield from json_records.marked(source, source.record_line, record, [Record(turns)])


_NUMBERED = re.compile(r"(\d+) (.*)")


def _personachat_text(source: Source) -> Found:
    turns: list[str] = []
    for line in source.numbered_lines():
        if not line.strip():
            continue
        if not (numbered := _NUMBERED.fullmatch(line)):
            raise ValueError("it does not start with its number")
        if numbered[1] == "1" and turns:
            yield Record(turns)
            turns = []
        cells = numbered[2].split("\t")[:2]
        turns += filter(str.strip, (_PERSONA.sub("", _unescaped("", cell)) for cell in cells))
    yield Record(turns)


def _is_personachat(_source: Source, lines: list[str]) -> bool:
    numbers = [int(found[1][:9]) if (found := _NUMBERED.match(line)) else 0 for line in lines]
    counts_up = all(b in (1, a + 1) for a, b in zip([0, *numbers], numbers, strict=False))
    return counts_up and any("\t" in line for line in lines)


def _ubuntu(source: Source, rows: Iterable[Fields]) -> Found:
    for row in rows:
        key = here(source, (get(row, "folder"), get(row, "dialogueID")))
        omission = first_of((is_note(source, row), NOTE))
        yield Message(key, row["text"], get(row, "from"), when(get(row, "date")), omission)


_UBUNTU_LINE = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\dT[\d:.]+Z)\t(?P<from>[^\t]*)\t[^\t]*\t(?P<text>.*)"
)


def _ubuntu_text(source: Source) -> Found:
    for line in source.numbered_lines():
        if row := _UBUNTU_LINE.fullmatch(line):
            yield from _ubuntu(source, [row.groupdict()])
        elif line.strip():
            raise ValueError("it is not a time, two names and a text")


@_each_record
def _chatterbot(_source: Source, corpus: Fields) -> Iterator[Record]:
    """YAML takes a line with a colon in it for a mapping."""
    for turns in corpus["conversations"]:
        turns = [turns] if isinstance(turns, str) else turns
        yield Record([": ".join(*t.items()) if isinstance(t, dict) else t for t in turns])


# These are no product's, so the files beside them are not taken for parts of an export.
GENERAL = EXCHANGES, FIELDS, TRANSCRIPTS = (
    "prompts and answers",
    "a dialogue a field",
    "transcripts",
)
LAYOUTS = [
    Layout(
        "Schema-Guided dialogues",
        "services|dialogue_id turns.utterance",
        _schema_guided,
        _is_schema_guided,
    ),
    Layout("MultiWOZ", "log.text log.metadata", _multiwoz),
    Layout(
        "ConvoKit", "id text conversation_id|root reply-to|reply_to meta|root|vectors", _convokit
    ),
    Layout("ParlAI", "text labels|eval_labels episode_done", _parlai),
    Layout("ParlAI", "dialog", _parlai_log, _is_parlai_log),
    Layout(
        "PersonaChat", "utterances.history|history utterances.candidates|candidates", _personachat
    ),
    Layout("the Ubuntu corpus", "dialogueID date from to text", _ubuntu),
    Layout(
        "ChatterBot",
        "categories conversations",
        _chatterbot,
        lambda corpus: _holds_lists(corpus["conversations"]),
    ),
    Layout(
        EXCHANGES,
        f"instruction|history|chosen|completion|preferred_output {ANSWER}"
        f" {PROMPT}|rejected|{LISTS}",
        _exchanges,
        _is_exchange,
    ),
    Layout(FIELDS, f"{LISTS}|{TRANSCRIPT}", _in_one_field, _is_in_one_field),
]
# In a table, these are read by their columns, with the Ubuntu corpus's marks.
PAIRS = Layout(EXCHANGES, f"{PROMPT} {ANSWER}", _exchanges, _is_exchange)
TEXT_LAYOUTS = [
    TextLayout(
        "ParlAI",
        lambda _, lines: "\t" in "".join(lines) and all(map(_PARLAI_LINE.fullmatch, lines[:3])),
        _parlai_text,
    ),
    TextLayout("PersonaChat", _is_personachat, _personachat_text),
    TextLayout(
        "the Ubuntu corpus", lambda _, lines: _UBUNTU_LINE.fullmatch(lines[0]), _ubuntu_text
    ),
    TextLayout(TRANSCRIPTS, _is_transcript_file, _transcript_file),
]
