"""Says what was understood of a user's data."""

from collections import Counter

import numpy as np

from hran.common.arrays import Ints
from hran.common.terminal import printable
from hran.data.dataset import Dataset
from hran.data.dialogue import mark_responses
from hran.data.hiding import Hidden, cast_of
from hran.data.readers.reader import Reading
from hran.data.speakers import count_speakers
from hran.text.details import Details
from hran.text.stand_ins import with_blanks

NAMES_SHOWN = 8
TURNS_SHOWN = 12
MUCH_HIDDEN = 0.05  # of the responses' characters


def name_some(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" * (len(names) > NAMES_SHOWN)
    return ", ".join(names[:NAMES_SHOWN]) + more


def _counted(counts: Counter[str]) -> str:
    return name_some([f"{what} ({count:,})" for what, count in counts.most_common()])


def _spread(values: Ints) -> str:
    return f"median {np.median(values):,.0f}, most {values.max():,}"


def _files(readings: list[Reading]) -> tuple[list[tuple[str, str]], Counter[str]]:
    """The rows on each file, and what was left out of them all."""
    rows = []
    for reading in readings:
        if reading.name:
            rows += [("file", f"{reading.name} ({reading.encoding})"), ("layout", reading.layout)]
    return rows, sum((reading.left_out for reading in readings), Counter())


def _context_only(readings: list[Reading]) -> int:
    return sum(len(dialogue.context_only) for reading in readings for dialogue in reading.dialogues)


def _lines(rows: list[tuple[str, str]]) -> list[str]:
    return [f"{name:12}{printable(value)}" for name, value in rows]


def summarize_sentences(count: int, readings: list[Reading]) -> str:
    rows, left_out = _files(readings)
    left_out["turns of weight 0"] = _context_only(readings)
    rows += [("sentences", f"{count:,}"), ("left out", _counted(+left_out) or "nothing")]
    return "\n".join(_lines(rows))


def summarize(dataset: Dataset, detailed: bool = False) -> str:
    """The counts are of what the files hold, before messages are joined."""
    rows, left_out = _files(dataset.readings)
    read = [dialogue for reading in dataset.readings for dialogue in reading.dialogues]
    rows.append(("dialogues", f"{len(read):,}"))
    rows.append(("utterances", f"{sum(map(len, read)) + dataset.joined:,}"))
    if dataset.joined:
        rows.append(("joined", f"{dataset.joined:,} messages, to the same speaker's one before"))
    if detailed:
        lengths = np.fromiter((len(turn) for dialogue in read for turn in dialogue), np.int32)
        rows.append(("turns", f"{_spread(np.array(list(map(len, read))))} in a dialogue"))
        rows.append(("characters", f"{_spread(lengths)} in a turn"))
        rows.append(("speakers", _counted(count_speakers(read)) or "not named"))

    responses = sum(sum(dialogue.learnt()[1:]) for dialogue in dataset.dialogues)
    side = f"only those of {name_some(sorted(dataset.answerers))}"
    rows.append(
        ("responses", f"{responses:,}: {side if dataset.answerers else 'every turn but the first'}")
    )
    if unlearnt := _context_only(dataset.readings):
        rows.append(("weight 0", f"{unlearnt:,} turns, which are context only"))
    left_out["dialogues without a response to learn"] = len(read) - len(dataset.dialogues)
    rows.append(("left out", _counted(+left_out) or "nothing"))
    return "\n".join(_lines(rows))


def summarize_hiding(details: Details | None, hidden: Hidden) -> str:
    if details is None:
        return "\n".join(_lines([("hidden", "no details")]))
    share = hidden.characters / max(1, hidden.of_characters)
    blanks = _counted(Counter({f"<{kind}>": count for kind, count in hidden.kinds.items()}))
    rows = [("hidden", f"{share:.1%} of the responses: {blanks}" if blanks else "nothing found")]
    rows.append(("kept", _counted(Counter(details.kept)) or "no details"))
    if share > MUCH_HIDDEN:
        rows.append(("", "If hidden ones are yours to give out, use --keep, or --no-mask"))
    return "\n".join(_lines(rows))


def first_dialogue(dataset: Dataset, details: Details | None) -> str:
    dialogue = dataset.dialogues[0]
    shown = cast_of(details, dialogue).turns
    lines = ["", "The first dialogue, with * before each response that is learnt:"]
    for n, (turn, wanted) in enumerate(zip(*mark_responses(dialogue[:TURNS_SHOWN]), strict=True)):
        name = f"{dialogue.speakers[n]}: " if dialogue.speakers[n] else ""
        text = name + (with_blanks(shown[n]) if details else turn)
        lines.append(
            f"  {'*' if n and wanted else ' '} {printable(text[:300])}{'…' * (len(text) > 300)}"
        )
    if len(dialogue) > TURNS_SHOWN:
        lines.append(f"    and {len(dialogue) - TURNS_SHOWN:,} more turns")
    return "\n".join(lines)
