"""Joins one speaker's consecutive messages, and finds the side of a conversation that answers."""

import re
from collections import Counter
from collections.abc import Iterable

from hran.data.dialogue import Dialogue

EVERYONE = "all"
_ANSWERS = re.compile(
    r"(assistant|(chat)?gpt|(support |human |live )?agent|(chat)?bot|ai|model|support|operator"
    r"|admin|staff|outbound|outgoing|system|机器人|助手)([ _#-]*\d+)?|(人工)?(客服|坐席).*",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"customer|client|visitor|user|end[ _-]?user|human|inbound|incoming|(用户|客户|顾客|访客)\d*",
    re.IGNORECASE,
)


def is_answerer(name: str) -> bool:
    return bool(_ANSWERS.fullmatch(name))


def is_asker(name: str) -> bool:
    return bool(_ASKS.fullmatch(name))


def count_speakers(dialogues: Iterable[Dialogue]) -> Counter[str]:
    return Counter(name for dialogue in dialogues for name in dialogue.speakers if name)


def named(dialogues: Iterable[Dialogue], speaker: str) -> frozenset[str]:
    """The spellings of a speaker's name that the dialogues use."""
    return frozenset(n for n in count_speakers(dialogues) if n.casefold() == speaker.casefold())


def answering_side(dialogues: list[Dialogue]) -> frozenset[str] | None:
    """The speakers who plainly answer, if most dialogues have one who does or one who asks.

    Those that the dialogues name themselves, such as an export's owner, come first.
    """

    if named := frozenset().union(*{dialogue.answerers or frozenset() for dialogue in dialogues}):
        return named

    def usual(names: frozenset[str]) -> bool:
        return 2 * sum(not names.isdisjoint(d.speakers) for d in dialogues) >= len(dialogues)

    everyone = frozenset(count_speakers(dialogues))
    answering = frozenset(filter(is_answerer, everyone))
    asking = frozenset(filter(is_asker, everyone))
    if answering and usual(answering):
        return answering
    return everyone - asking if asking and asking < everyone and usual(asking) else None


def join_turns(dialogue: Dialogue, answerers: frozenset[str] | None) -> Dialogue:
    """The dialogue as it is trained on. What is context only is not joined to a response."""
    dialogue = dialogue.answered_by(answerers if any(dialogue.speakers) else None)
    turns: list[list[str]] = []
    speakers: list[str | None] = []
    context_only: set[int] = set()
    unlearnt, learnt = set(dialogue.context_only), dialogue.learnt()
    first = 0  # of the messages in the last turn
    for n, (turn, speaker) in enumerate(zip(dialogue, dialogue.speakers, strict=True)):
        if not turn.strip():
            continue
        same = speaker and speakers and speaker.casefold() == (speakers[-1] or "").casefold()
        apart = (n in unlearnt and learnt[first]) or (first in unlearnt and learnt[n])
        if same and not apart:
            turns[-1].append(turn)
        else:
            first = n
            turns.append([turn])
            speakers.append(speaker)
        if n in unlearnt:
            context_only.add(len(turns) - 1)
    if len(turns) == len(dialogue):
        return dialogue
    joined = map(" ".join, turns)
    return Dialogue(joined, speakers, dialogue.answerers, sorted(context_only), dialogue.person)
