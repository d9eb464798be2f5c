"""Fills the blanks of approved replies with the details that a conversation has given."""

import math
from collections import defaultdict
from collections.abc import Sequence

from hran.assist.occasion import Occasion, score_together
from hran.text.passages import Passage
from hran.text.stand_ins import BLANK

MOST_FILLERS = 8  # of a kind: the newest
MOST_BLANKS = 8  # of a reply; any more stay blank
ODDS_OF_A_BLANK = 0.25  # whoever approved a blank mostly meant something that has been said


def _fillers(passage: Passage) -> dict[str, list[str]]:
    """For each blank. A name of two words is offered whole, and as either."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for turn in reversed(passage.turns):
        for start, end, kind, kept in passage.details_in(turn):
            words = turn[start:end].split()
            parts = words if kind == "name" and len(words) == 2 and not kept else []
            for filler in (turn[start:end], *parts):
                found[f"<{kind}>"].setdefault(filler.casefold(), filler)
    return {blank: list(some.values())[:MOST_FILLERS] for blank, some in found.items()}


def filled(occasion: Occasion, texts: Sequence[str]) -> list[str]:
    """From left to right, a blank takes a detail that is likelier than all else together."""
    pieces = [BLANK.split(text) for text in texts]
    longest, passage = max(map(len, pieces), default=0), occasion.passage
    if longest < 2 or not (fillers := _fillers(passage)):
        return list(texts)
    for at in range(1, min(longest, 2 * MOST_BLANKS), 2):
        open_ones = [own for own in pieces if at < len(own) and own[at] in fillers]
        offers = [
            {  # a model that cannot copy reads a detail as the blank, which comes last and stays
                tuple(passage.response("".join([*own[:at], filler, *own[at + 1 :]]))): filler
                for filler in [*fillers[own[at]], own[at]]
            }
            for own in open_ones
        ]
        (log_probs,) = score_together([occasion], [[ids for offer in offers for ids in offer]])
        for own, offer in zip(open_ones, offers, strict=True):
            peak = max(log_probs[ids] for ids in offer)
            odds = {filler: math.exp(log_probs[ids] - peak) for ids, filler in offer.items()}
            odds[own[at]] *= ODDS_OF_A_BLANK
            own[at] = _likeliest(odds) or own[at]
    return list(map("".join, pieces))


def _likeliest(odds: dict[str, float]) -> str | None:
    """ "Anna" and "Anna Berg" are one answer, so they do not count against each other."""
    best = max(odds, key=odds.__getitem__)
    rivals = (odds[other] for other in odds if set(other.split()).isdisjoint(best.split()))
    return best if odds[best] > sum(rivals) else None
