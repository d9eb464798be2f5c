"""What the agent might say next: the model's draws as text, with blanks for its guesses."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hran.assist.likeness import USABLE
from hran.common.arrays import Flags, Floats
from hran.decoding.guessing import DRAWS, Drawer
from hran.decoding.search import Found
from hran.models.dialogue_model import DialogueModel
from hran.models.prompts import Prompt
from hran.networks.network import Encodings
from hran.text.details import Span
from hran.text.passages import Passage, with_blanks_at
from hran.text.prefixes import Start

SURE = 0.8  # of a detail that the conversation has not given
WITNESSES = 3  # draws, before their agreeing on a detail counts
RAMP = 0.6  # of the likeness, from not usable to usable. A step would leave more to chance
EXACTNESS = 0.2  # the weight of the likeness itself, which decides among texts that all serve


class Drafts(NamedTuple):
    """The different `texts` of the draws, and the `shares` of the draws that they had.

    `blanked` has them with a blank for every detail. The model ended the `whole` ones itself.
    """

    texts: list[str]
    blanked: list[str]
    shares: Floats
    whole: Flags

    def covered(self, likeness: Floats) -> Floats:
        """For each row of [texts, drafts], the share of the draws that its text would serve."""
        serves = np.clip((likeness - (USABLE - RAMP / 2)) / RAMP, 0, 1)
        serves += EXACTNESS * (likeness - serves)
        return np.einsum("td,d->t", serves, self.shares)  # type: ignore[no-any-return]


class Guess(NamedTuple):
    span: Span
    key: tuple[str, str]  # its kind and its text
    log_prob: float


def drafts_for(
    model: DialogueModel, passages: Sequence[Passage], known: Encodings | None = None
) -> Iterator[Drafts]:
    tokenizer = model.tokenizer
    requests = [Prompt(p.context, Start(p.given)).request(tokenizer) for p in passages]
    beams = Drawer(model.network, tokenizer.spelling_table).finish(requests, known)
    return map(_drafts, passages, beams)


def _drafts(passage: Passage, beam: list[Found]) -> Drafts:
    texts = [passage.tokenizer.decode(found.ids, passage.given).rstrip() for found in beam]
    details = list(map(passage.details_in, texts))
    guesses = [guesses_in(passage, *each) for each in zip(texts, details, beam, strict=True)]
    agreed = _agreed(guesses, [found.draws for found in beam])
    shares: dict[str, float] = defaultdict(float)
    blanked, whole = {}, set()
    for text, spans, own, found in zip(texts, details, guesses, beam, strict=True):
        draft = with_blanks_at(text, unsure(own, agreed))
        shares[draft] += found.draws / DRAWS
        blanked[draft] = with_blanks_at(text, spans)
        if found.ending == "closed":
            whole.add(draft)
    return Drafts(
        list(shares),
        list(blanked.values()),
        np.array(list(shares.values()), np.float32),
        np.array([draft in whole for draft in shares]),
    )


def guesses_in(passage: Passage, text: str, spans: list[Span], found: Found) -> list[Guess]:
    """Those of a reply's details that the conversation has not given. Its ids spell `text`."""
    if not (spans := [s for s in spans if not passage.has_said(text[s.start : s.end])]):
        return []
    pieces = [passage.tokenizer.spell([token], passage.given) for token in found.ids]
    ends = list(accumulate(map(len, pieces), initial=-pieces[0].startswith(b" ")))[1:]

    def guess(span: Span) -> Guess:
        start, end = (len(text[:at].encode(errors="replace")) for at in span[:2])
        log_prob = sum(found.log_probs[bisect_right(ends, start) : bisect_left(ends, end) + 1])
        return Guess(span, (span.kind, text[span.start : span.end]), log_prob)

    return list(map(guess, spans))


def _agreed(guesses: list[list[Guess]], draws: list[int]) -> set[tuple[str, str]]:
    """The details that nearly all the draws have which guess at one of that kind."""
    votes: Counter[object] = Counter()
    for own, count in zip(guesses, draws, strict=True):
        for key in {guess.key for guess in own} | {guess.span.kind for guess in own}:
            votes[key] += count
    keys = {guess.key for own in guesses for guess in own}
    return {key for key in keys if votes[key] >= max(WITNESSES, SURE * votes[key[0]])}


def unsure(guesses: list[Guess], agreed: Container[tuple[str, str]] = ()) -> list[Span]:
    """A guess is no surer than those before it: an address follows from a guessed name."""
    own = [guess for guess in guesses if guess.key not in agreed]
    so_far = accumulate(guess.log_prob for guess in own)
    return [g.span for g, log_prob in zip(own, so_far, strict=True) if log_prob < math.log(SURE)]
