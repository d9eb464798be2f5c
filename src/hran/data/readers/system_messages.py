"""Tells a `system` that answers, as in task-oriented corpora, from prompts and notices."""

from collections import Counter
from collections.abc import Iterable

from hran.data.dialogue import Dialogue
from hran.data.messages import SYSTEM, TOOLS
from hran.data.speakers import is_answerer

COUNTED_AS = "system and tool messages"


def silent_speakers(names: Iterable[str | None]) -> set[str]:
    """Given all of a file's speakers: `system` may answer if there is just one other, who asks."""
    others = {name.lower() for name in names if name} - TOOLS - {SYSTEM}
    return TOOLS | {SYSTEM} if len(others) > 1 or any(map(is_answerer, others)) else TOOLS


def leave_out_system_messages(
    left_out: Counter[str], dialogues: list[Dialogue], lone_turns: bool
) -> None:
    """In place, to hold one copy."""
    casts = {dialogue.speakers for dialogue in dialogues}
    silent = silent_speakers({name for cast in casts for name in cast})
    spoken = {cast: _spoken(cast, silent, lone_turns) for cast in casts}
    for n, dialogue in enumerate(dialogues):
        if dropped := len(dialogue) - len(places := spoken[dialogue.speakers]):
            left_out[COUNTED_AS] += dropped
            dialogues[n] = dialogue.select(places)


def _spoken(speakers: tuple[str | None, ...], silent: set[str], lone_turns: bool) -> list[int]:
    names = [(name or "").lower() for name in speakers]
    places = [n for n, name in enumerate(names) if name not in silent]
    if lone_turns and len(names) == 1:  # a row without its dialogue
        return places
    others = [n for n in places if names[n] != SYSTEM]
    system_answers = others and any(names[n] == SYSTEM and n > others[0] for n in places)
    return places if system_answers else others
