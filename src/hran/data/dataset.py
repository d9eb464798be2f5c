"""A user's data, from files or from memory, made ready for training or evaluation."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from hran.common import checks
from hran.common.files import StrPath
from hran.data import speakers
from hran.data.dialogue import Dialogue, mark_responses
from hran.data.readers.containers import is_frame
from hran.data.readers.reader import Reading, ReadOptions, read_file

Data = StrPath | Sequence[StrPath] | Iterable[Sequence[str]]


def paths_in(data: Any, strings_are_paths: bool = True) -> list[StrPath]:
    """The files that `data` names, if it does."""
    if isinstance(data, str | os.PathLike):
        return [data]
    kinds = str | os.PathLike if strings_are_paths else os.PathLike
    is_paths = isinstance(data, list | tuple) and all(isinstance(item, kinds) for item in data)
    return list(data) if is_paths else []


def _exports(data: Any, strings_are_paths: bool = True) -> list[Any]:
    return [data] if is_frame(data) else paths_in(data, strings_are_paths)


@dataclass
class Dataset:
    """Dialogues with each speaker's messages joined, and their answering side marked."""

    readings: list[Reading]
    dialogues: list[Dialogue]
    answerers: frozenset[str]  # empty if every turn is learnt
    joined: int  # messages that became part of the turn before

    @classmethod
    def load(
        cls,
        data: Data,
        options: ReadOptions,
        speaker: str | None = None,
        required: bool = True,
        candidates: bool = False,
    ) -> Dataset:
        """A `speaker` who is not `required` gives way to the usual choice if absent."""
        readings = [read_file(each, options, candidates=candidates) for each in _exports(data)]
        readings = readings or [_from_memory(data)]
        chosen = None
        if speaker is not None and checks.text("speaker", speaker).lower() != speakers.EVERYONE:
            every = [dialogue for reading in readings for dialogue in reading.dialogues]
            chosen = speakers.named(every, speaker)
            if not chosen and required:
                names = [name for name, _ in speakers.count_speakers(every).most_common(10)]
                known = ", ".join(names) or "no names"
                raise ValueError(f"no speaker is named {speaker!r}; the data has {known}")
        dataset = cls(readings, [], frozenset(), 0)
        for reading in readings:
            automatic = speaker is None or chosen == frozenset()
            side = speakers.answering_side(reading.dialogues) if automatic else chosen
            dataset.answerers |= side or frozenset()
            for n, dialogue in enumerate(reading.dialogues):  # in place, to hold one copy
                reading.dialogues[n] = speakers.join_turns(dialogue, side)
                dataset.joined += len(dialogue) - len(reading.dialogues[n])
            dataset.dialogues += filter(_has_response, reading.dialogues)
        if not dataset.dialogues:
            whose = f" by {', '.join(sorted(dataset.answerers))}" * bool(dataset.answerers)
            weighted = any(d.context_only for reading in readings for d in reading.dialogues)
            but = ", other than those of weight 0" * weighted
            raise ValueError(f"the data has no turn{whose} that answers an earlier one{but}")
        return dataset


def _has_response(dialogue: Dialogue) -> bool:
    return any(dialogue.learnt()[1:])


def _from_memory(data: Any) -> Reading:
    dialogues = checks.items("data", data, "dialogues or paths")
    return Reading("", [d if isinstance(d, Dialogue) else Dialogue(d) for d in dialogues])


def load_texts(data: Any, options: ReadOptions) -> tuple[list[Sequence[str]], list[Reading]]:
    """What a language model reads, as dialogues, and how any files were read.

    A line of plain text, or a string in a list, is a dialogue of one turn.
    """
    paths = _exports(data, strings_are_paths=False)
    if not paths and (names := paths_in(data)) and all(map(os.path.isfile, names)):
        raise ValueError(f"strings in a list are sentences; give files such as {names[0]} as Paths")
    readings = [read_file(path, options, lone_turns=True) for path in paths]
    if readings:
        data = (dialogue for reading in readings for dialogue in reading.dialogues)
    items = checks.items("data", data, "sentences, dialogues or paths")
    return list(map(_every_turn, items)), readings


def _every_turn(item: Any) -> Sequence[str]:
    if isinstance(item, Dialogue):
        return item.answered_by(None)
    return [item] if isinstance(item, str) else checks.texts("a dialogue", item)


def sentences_in(dialogues: Iterable[Sequence[str]]) -> list[str]:
    """The turns that are learnt."""
    learnt = (compress(*mark_responses(dialogue)) for dialogue in dialogues)
    return [turn for turns in learnt for turn in turns if turn.strip()]
