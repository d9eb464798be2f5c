"""Learns a corpus's details, and hides them for training."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

from hran.common.options import Option
from hran.data.dialogue import Dialogue, mark_responses
from hran.data.speakers import answering_side
from hran.text.details import Chat, Details
from hran.text.details.rules import Rule
from hran.text.stand_ins import Cast

# In so many conversations the kept details that the customer gives are hidden too, or the pointer
# would have little to learn from where most are kept.
PRACTICE_SHARE = 0.25


class DetailOptions(TypedDict, total=False):
    keep: Annotated[
        Sequence[Rule], Option("A text, or a /pattern/, that is the business's own.", ())
    ]
    hide: Annotated[Sequence[Rule], Option("A text, or a /pattern/, to hide always.", ())]
    min_conversations: Annotated[
        int, Option("Keep a detail that the answering side brought up in so many.", 5, "[1, inf]")
    ]


@dataclass
class Hidden:
    """Dialogues whose turns hold marks, and how much of their responses that took."""

    dialogues: list[Sequence[str]]
    kinds: Counter[str] = field(default_factory=Counter)
    characters: int = 0
    of_characters: int = 0


def chats(dialogues: Sequence[Sequence[str]]) -> Iterator[Chat]:
    usual = answering_side([d for d in dialogues if isinstance(d, Dialogue)])
    for dialogue in dialogues:
        if not isinstance(dialogue, Dialogue):
            yield Chat(dialogue)
            continue
        side = (dialogue.answerers or usual) if any(dialogue.speakers) else None
        answers = None if side is None else [name in side for name in dialogue.speakers]
        yield Chat(dialogue, dialogue.speakers, answers, dialogue.person)


def learn_details(
    dialogues: Sequence[Sequence[str]], options: DetailOptions, base: Details | None = None
) -> Details:
    return Details.learn(
        chats(dialogues),
        min_conversations=options["min_conversations"],
        keep=options["keep"],
        hide=options["hide"],
        base=base,
    )


def cast_of(details: Details | None, dialogue: Sequence[str], practise: bool = False) -> Cast:
    """The draw for practice depends on the text alone, so every rank and a resumed run agree."""
    turns, wanted = mark_responses(dialogue)
    asked: list[int] = []
    if practise and zlib.crc32("".join(turns).encode(errors="ignore")) < PRACTICE_SHARE * 2**32:
        asked = [place for place, is_wanted in enumerate(wanted) if not (is_wanted and place)]
    return Cast(details, turns, getattr(dialogue, "speakers", ()), asked)


def hide(details: Details | None, dialogues: list[Sequence[str]], practise: bool = False) -> Hidden:
    if details is None:
        return Hidden(dialogues)
    found = Hidden([])
    for dialogue in dialogues:
        cast, (turns, wanted) = cast_of(details, dialogue, practise), mark_responses(dialogue)
        unwanted = [place for place, is_wanted in enumerate(wanted) if not is_wanted]
        found.dialogues.append(Dialogue(cast.turns, context_only=unwanted))
        for turn, spans, is_wanted in zip(turns, cast.found, wanted, strict=True):
            hidden = [span for span in spans if not span.kept]
            found.kinds.update(span.kind for span in hidden)
            found.characters += is_wanted * sum(span.end - span.start for span in hidden)
            found.of_characters += is_wanted * len(turn)
    return found
