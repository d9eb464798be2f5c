"""A few replies that say different things, each with its chance of being usable."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hran.assist import ranking
from hran.assist.likeness import Bags
from hran.assist.occasion import Occasion
from hran.common import checks
from hran.decoding.guessing import DRAWS

LEAST_BESIDE = 0.05  # the confidence that a further suggestion needs by default


@dataclass(frozen=True)
class Suggestion:
    """`confidence` is the chance that the agent's reply shares half of its words with `text`.

    For a completion, it is the chance that the agent goes on with just that text.
    """

    text: str
    confidence: float

    def __str__(self) -> str:
        return self.text


def estimates(occasion: Occasion, n: int) -> list[tuple[str, float]]:
    """The drafts that serve the most other draws, with the share that each does."""
    drafts = occasion.drafts
    bags = Bags(drafts.texts)
    covered = drafts.covered(bags.against_own(range(len(drafts.texts))))
    covered = np.clip((covered * DRAWS - 1) / (DRAWS - 1), 0, 1)
    merits = np.where(drafts.whole | ~drafts.whole.any(), covered, -np.inf)
    return [(drafts.texts[place], float(covered[place])) for place in bags.different(merits, n)]


def _approved(occasion: Occasion, n: int, among: ranking.Candidates) -> list[tuple[str, float]]:
    texts = list(dict.fromkeys(ranking.best_fits(occasion, among, n))) if among else []
    covered = ranking.covered_by(occasion, ranking.Candidates(texts)).clip(0, 1).tolist()
    return sorted(zip(texts, covered, strict=True), key=lambda pair: -pair[1])


def suggest(
    occasion: Occasion, n: int, min_confidence: float | None, among: Iterable[str] | None
) -> list[Suggestion]:
    n, curve = checks.whole("n", n, 1, ranking.LEADERS), occasion.model.calibration.suggestions
    first, others = curve.least, LEAST_BESIDE
    if min_confidence is not None:
        first = others = checks.real("min_confidence", min_confidence, "[0, 1]")
    approved = None if among is None else ranking.Candidates.of(among)
    if min_confidence != 0 and not occasion.is_familiar:
        return []
    pairs = estimates(occasion, n) if approved is None else _approved(occasion, n, approved)
    found = [Suggestion(text, curve(estimate)) for text, estimate in pairs]
    return [one for one in found if found[0].confidence >= first and one.confidence >= others]
