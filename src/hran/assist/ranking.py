"""Orders approved replies for a context."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from hran.assist.drafts import serving
from hran.assist.filling import filled
from hran.assist.likeness import USABLE, Bags
from hran.assist.occasion import Occasion, draft_together, score_together
from hran.common import checks
from hran.common.arrays import Floats
from hran.models.dialogue_model import DialogueModel
from hran.networks.network import Ids, Network
from hran.text.passages import Passage
from hran.text.stand_ins import BLANK
from hran.text.tokenizer import EOS

By = Literal["fit", "gain", "mean", "log_prob"]
SCORES = get_args(By)
DEFAULT: By = "fit"

# One of few candidates may be the very reply, which its gain shows. One of many is only like it.
GAIN_WEIGHT, GAIN_SCALE = 20.0, 4.0
LEADERS = 10  # the best, of which no two are alike
MOST_CONTENDERS = 24  # for one place among them


@dataclass(frozen=True)
class Ranked:
    """`text` has its blanks filled, and `log_prob` is what `HRAN.score` gives that.

    `index` is its place among the candidates.
    """

    text: str
    index: int
    score: float
    log_prob: float


class Candidates(tuple[str, ...]):
    """A fixed set of replies, made by `HRAN.candidates`. It keeps what no context changes."""

    _kept: tuple[Network[Any] | None, dict[str, Ids], dict[Ids, float]] = None, {}, {}

    @classmethod
    def of(cls, replies: Iterable[str]) -> Candidates:
        if isinstance(replies, Candidates):
            return replies
        candidates = cls(checks.texts("candidates", replies))
        if not all(map(str.strip, candidates)):
            raise ValueError("a candidate is empty")
        return candidates

    @cached_property
    def bags(self) -> Bags:
        return Bags(self)

    @cached_property
    def has_blanks(self) -> bool:
        return any(map(BLANK.search, self))

    def prepared(
        self, model: DialogueModel, texts: Sequence[str], gains: bool
    ) -> tuple[dict[str, Ids], dict[Ids, float]]:
        """The ids of these of its texts, and for `gains` their log-probabilities after no words."""
        network, (earlier, ids, usual) = model.network, self._kept
        if earlier is not network:
            _, ids, usual = self._kept = network, {}, {}
        if new := [text for text in texts if text not in ids]:
            alone = Passage(model.tokenizer, [], False)
            ids.update({text: tuple(alone.response(text)) for text in new})
        if gains and (unscored := [ids[text] for text in texts if ids[text] not in usual]):
            usual.update(*network.score_among([[[EOS]]], [unscored]))
        return ids, usual

    def __reduce__(self) -> tuple[Any, ...]:
        return Candidates, (tuple(self),)


def _scored(
    occasions: Sequence[Occasion], offers: Sequence[Sequence[str]], every: Candidates, by: str
) -> list[list[Ranked]]:
    """By the model's probabilities alone, and in the order of the offers."""
    texts = [text for offer in offers for text in offer]
    alone, usual = every.prepared(occasions[0].model, texts, by == "gain")

    def ids_after(passage: Passage, texts: Sequence[str]) -> list[Ids]:
        """Only a text that holds a detail of the context is read differently there."""
        details = [detail.casefold() for detail in passage.cast.spellings.values()]
        return [
            tuple(passage.response(text))
            if text not in alone or (details and any(map(text.casefold().__contains__, details)))
            else alone[text]
            for text in texts
        ]

    def score(offered: str, ids: Ids, log_prob: float) -> float:
        if by == "gain":  # the root keeps long replies from swinging further than short ones
            return float((log_prob - usual[alone[offered]]) / len(ids) ** 0.5)
        return log_prob / len(ids) if by == "mean" else log_prob

    shown = list(map(filled, occasions, offers, strict=True)) if every.has_blanks else offers
    encoded = list(map(ids_after, (occasion.passage for occasion in occasions), shown, strict=True))
    found = zip(offers, shown, encoded, score_together(occasions, encoded), strict=True)
    return [
        [
            Ranked(texts[n], n, score(offer[n], ids, log_probs[ids]), log_probs[ids])
            for n, ids in enumerate(sequences)
        ]
        for offer, texts, sequences, log_probs in found
    ]


def covered_by(occasion: Occasion, candidates: Candidates) -> Floats:
    drafts = occasion.drafts
    likeness = candidates.bags.against(drafts.draws)
    if candidates.has_blanks:
        np.maximum(likeness, candidates.bags.against(drafts.blanked), out=likeness)
    return drafts.covered(serving(likeness))


def _bonus(gains: Iterable[Ranked], among: int) -> np.ndarray:
    """From 0 to GAIN_WEIGHT / among."""
    squashed = 1 + np.tanh(np.array([gain.score for gain in gains]) / GAIN_SCALE)
    return squashed * (GAIN_WEIGHT / 2 / among)


def _by_fit(occasion: Occasion, candidates: Candidates, gains: list[Ranked]) -> list[Ranked]:
    """Whatever is like a better one among the leaders goes below all the rest."""
    fits = covered_by(occasion, candidates) + _bonus(gains, len(candidates))
    leaders = candidates.bags.different(fits, LEADERS)
    repeats = candidates.bags.against_own(leaders).max(1) >= USABLE
    repeats[leaders] = False
    fits -= repeats * (1 + np.ptp(fits))
    return [
        Ranked(gain.text, gain.index, fit, gain.log_prob)
        for gain, fit in zip(gains, fits.tolist(), strict=True)
    ]


def rank(
    occasions: Sequence[Occasion], offers: Sequence[Candidates], every: Candidates, by: str
) -> list[list[Ranked]]:
    """For each occasion, the candidates that it is offered, best first."""
    fitting = checks.one_of("by", by, SCORES) == "fit"
    orders = _scored(occasions, offers, every, "gain" if fitting else by)
    if fitting and every:
        draft_together(occasions)
        orders = list(map(_by_fit, occasions, offers, orders, strict=True))
    return [sorted(order, key=lambda each: -each.score) for order in orders]


def best_fits(occasion: Occasion, candidates: Candidates, count: int) -> list[str]:
    """The first of `rank` by fit. The model scores only those whose gain could decide a place."""
    fits, most = covered_by(occasion, candidates).astype(float), GAIN_WEIGHT / len(candidates)
    unknown = np.ones(len(fits), bool)  # whether the bonus is still to come
    places: list[int] = []
    while len(places) < count and (best := fits.max()) > -np.inf:
        hopes = fits + most * unknown
        contenders = np.flatnonzero(hopes >= best)
        if len(contenders) > 1 and len(rest := contenders[unknown[contenders]]):
            rest = rest[np.argsort(-fits[rest], kind="stable")]
            rest = rest[: max(MOST_CONTENDERS, int(most * len(rest) * 8))]
            (gains,) = _scored([occasion], [[candidates[n] for n in rest]], candidates, "gain")
            fits[rest] += _bonus(gains, len(candidates))
            unknown[rest] = False
        places.append(int(fits.argmax()))
        fits[candidates.bags.against_own(places[-1:])[:, 0] >= USABLE] = -np.inf
    return filled(occasion, [candidates[place] for place in places])
