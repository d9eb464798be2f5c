"""What the agent might say next: the model's draws as text, with blanks for its guesses."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hran.assist.likeness import USABLE
from hran.common.arrays import Floats
from hran.decoding.guessing import DRAWS, Drawer
from hran.decoding.search import Found
from hran.models.dialogue_model import DialogueModel
from hran.models.prompts import Prompt
from hran.networks.network import Encodings
from hran.text.details import Span
from hran.text.passages import Passage, with_blanks_at
from hran.text.prefixes import Start
from hran.text.stand_ins import BLANK

SURE = 0.9  # of a detail that the conversation has not given
WITNESSES = 3  # draws, before their agreeing on a detail counts
RAMP = 0.6  # of the likeness, from not usable to usable. A step would leave more to chance
EXACTNESS = 0.2  # the weight of the likeness itself, which decides among texts that all serve


class Drafts(NamedTuple):
    """The different `draws`, which stand for what the agent may send, and their `shares`.

    The agent sends no blank, so where a draw had one it has a word that matches nothing. `blanked`
    has them with blanks for the conversation's details, as approved replies do. `texts` are those
    that could be suggested: whole ones, with blanks for their guesses, and their own shares.
    """

    texts: dict[str, float]
    draws: list[str]
    blanked: list[str]
    shares: Floats

    def covered(self, serves: Floats) -> Floats:
        """For each row of [texts, draws], the share of the draws that it serves."""
        return np.einsum("td,d->t", serves, self.shares)  # type: ignore[no-any-return]


def serving(likeness: Floats) -> Floats:
    """How far a text of this likeness serves for a draw, from 0 to 1."""
    serves: Floats = np.clip((likeness - (USABLE - RAMP / 2)) / RAMP, 0, 1)
    serves += EXACTNESS * (likeness - serves)
    return serves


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
    return map(_drafts, passages, beams, strict=True)


def _drafts(passage: Passage, beam: list[Found]) -> Drafts:
    texts = [passage.tokenizer.decode(found.ids, passage.given).rstrip() for found in beam]
    details = list(map(passage.details_in, texts))
    guesses = [guesses_in(passage, *each) for each in zip(texts, details, beam, strict=True)]
    agreed = _agreed(guesses, [found.draws for found in beam])
    offered = [
        with_blanks_at(t, unsure(own, agreed)) for t, own in zip(texts, guesses, strict=True)
    ]
    is_any_whole = any(found.ending == "closed" for found in beam)
    own_shares: dict[str, float] = defaultdict(float)
    for text, found in zip(offered, beam, strict=True):
        if found.ending == "closed" or not is_any_whole:
            own_shares[text] += found.draws / DRAWS
    draws = [BLANK.sub(lambda blank: "_" * len(blank[0]), text) for text in texts]
    blanked = [
        with_blanks_at(draw, set(spans) - {guess.span for guess in own})
        for draw, spans, own in zip(draws, details, guesses, strict=True)
    ]
    shares = np.array([found.draws / DRAWS for found in beam], np.float32)
    return Drafts(own_shares, draws, blanked, shares)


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
