"""The replies that agents send again and again, for a person to approve."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Unpack

import numpy as np

from hran.assist.likeness import Bags, words_of
from hran.common import checks
from hran.common.options import settle
from hran.data.dataset import Data, Dataset
from hran.data.dialogue import Dialogue
from hran.data.hiding import cast_of, learn_details
from hran.recipes.audit import AuditOptions
from hran.text.details import Details
from hran.text.passages import with_blanks_at
from hran.text.tokenizer import gist

NEAR = 0.75  # the likeness from which two replies may be one
SPELT_ALIKE = 0.8
LEADERS_A_PLACE, LEADERS_AT_ONCE = 4, 64
# A word that makes another reply of it: a blank, a number, or a denial ("t" as in "can't").
_WEIGHTY = re.compile(
    r"<\w+>|.*\d.*|t|no|not|never|cannot|dont|cant|wont|isnt|without|nicht|nein|kein\w*|ne|pas|non"
    r"|não|nunca|niet|geen|nie|не|нет|[不没无未别非]"
)


@dataclass(frozen=True)
class CommonReply:
    """`count` is of the customers who were sent `text`, or nearly that."""

    text: str
    count: int

    def __str__(self) -> str:
        return self.text


def common_replies(
    data: Data,
    *,
    min_count: int = 3,
    limit: int = 2000,
    speaker: str | None = None,
    **options: Unpack[AuditOptions],
) -> list[CommonReply]:
    """The answering side's commonest replies, commonest first, with blanks for their details.

    The business's own details stay, unless the conversation had already given them.
    """
    min_count, limit = checks.whole("min_count", min_count, 1), checks.whole("limit", limit, 1)
    settled: Any = settle(AuditOptions, options)
    dialogues = Dataset.load(data, settled, speaker).dialogues
    details = learn_details(dialogues, settled)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    people: dict[str, set[object]] = defaultdict(set)
    for dialogue in dialogues:
        person = dialogue.person or hash(dialogue)
        for reply in _blanked_replies(details, dialogue):
            spellings[key := gist(reply)][reply] += 1
            people[key].add(person)
    keys = sorted(people, key=lambda key: -len(people[key]))
    texts = [spellings[key].most_common(1)[0][0] for key in keys]
    found = [
        CommonReply(texts[group[0]], len(set().union(*(people[keys[n]] for n in group))))
        for group in _groups(texts, [len(people[key]) for key in keys], min_count, limit)
    ]
    return sorted((r for r in found if r.count >= min_count), key=lambda r: -r.count)[:limit]


def _blanked_replies(details: Details, dialogue: Dialogue) -> Iterator[str]:
    said: set[str] = set()
    turns = zip(dialogue, cast_of(details, dialogue).found, dialogue.learnt(), strict=True)
    for place, (turn, spans, is_learnt) in enumerate(turns):
        own = [turn[span.start : span.end].casefold() for span in spans]
        if place and is_learnt and len(turn) <= checks.MOST_CHARACTERS:
            blanks = [s for s, text in zip(spans, own, strict=True) if not s.kept or text in said]
            yield " ".join(with_blanks_at(turn, blanks).split())
        if not (place and is_learnt) or not dialogue.answerers:
            said.update(own)


def _groups(texts: list[str], counts: list[int], min_count: int, limit: int) -> Iterator[list[int]]:
    """The commonest text that is left takes in its near-duplicates.

    One that a single customer was sent leads no group, so nothing said just once is listed.
    """
    bags, left = Bags(texts), np.ones(len(texts), bool)
    leaders = range(min(LEADERS_A_PLACE * limit, sum(n >= min(2, min_count) for n in counts)))
    for start in range(0, len(leaders), LEADERS_AT_ONCE):
        some = leaders[start : start + LEADERS_AT_ONCE]
        for leader, near in zip(some, (bags.against_own(some) >= NEAR).T, strict=True):
            if left[leader]:
                words = set(words_of(texts[leader]))
                group = [
                    n
                    for n in np.flatnonzero(near & left).tolist()
                    if _says_the_same(words, words_of(texts[n]), counts[n] < min_count)
                ]
                left[group] = False
                yield group


def _says_the_same(words: set[str], other: Sequence[str], is_rare: bool) -> bool:
    """With a word for another, as "sent" for "lost", a reply that is common stands by itself."""
    lost, added = sorted(words.difference(other)), sorted(set(other) - words)
    if any(_WEIGHTY.fullmatch(word.split()[0]) for word in lost + added):
        return False
    if is_rare or not (lost and added):
        return True
    return SequenceMatcher(None, " ".join(lost), " ".join(added)).ratio() >= SPELT_ALIKE
