"""A few replies that say different things, each with its chance of being usable."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hran.assist import ranking
from hran.assist.drafts import serving
from hran.assist.likeness import USABLE, Bags
from hran.assist.occasion import Occasion
from hran.common import checks
from hran.decoding.guessing import DRAWS

LEAST_BESIDE = 0.05  # the confidence that a further suggestion needs by default
OWN_SHARE = 0.2  # its weight, or a rare draw would win just by leaving out a blank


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
    """Each is the draft that serves the most draws which the earlier ones do not.

    It comes with the share of all the other draws that it serves.
    """
    drafts, bags = occasion.drafts, Bags(occasion.drafts.texts)
    serves = serving(bags.against(drafts.draws))
    shares = np.clip((drafts.covered(serves) * DRAWS - 1) / (DRAWS - 1), 0, 1).tolist()
    texts, left = list(drafts.texts), np.ones(len(drafts.texts), bool)
    bonus = OWN_SHARE * np.fromiter(drafts.texts.values(), float)
    found: list[tuple[str, float]] = []
    while len(found) < n and left.any():
        best = int(np.where(left, drafts.covered(serves) + bonus, -1).argmax())
        found.append((texts[best], shares[best]))
        left &= bags.against_own([best])[:, 0] < USABLE
        serves *= 1 - serves[best]
    return found


def _approved(occasion: Occasion, n: int, among: ranking.Candidates) -> list[tuple[str, float]]:
    texts = list(dict.fromkeys(ranking.best_fits(occasion, among, n))) if among else []
    covered = ranking.covered_by(occasion, ranking.Candidates(texts)).clip(0, 1).tolist()
    return list(zip(texts, covered, strict=True))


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
    found.sort(key=lambda one: -one.confidence)
    return [one for one in found if found[0].confidence >= first and one.confidence >= others]
