"""Fits a model's confidences and thresholds to exchanges that it has not learnt from."""

import math
import random
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from hran.assist.completing import TYPED_ONE_IN, completion, type_along
from hran.assist.likeness import usable_for
from hran.assist.occasion import drafted
from hran.assist.suggesting import estimates
from hran.data.windows import Pair, pairs
from hran.models.calibration import Calibration, Curve, log_odds
from hran.models.dialogue_model import DialogueModel
from hran.models.familiarity import Familiarity
from hran.text.passages import can_read

LEAST_EXCHANGES, MOST_EXCHANGES = 30, 1500
PRIOR = 3.0  # draws a curve towards the usual one, about as hard as a dozen cases would
# The thresholds are the lowest at which so much of what is offered is right, within these bounds.
USABLE_WHEN_SHOWN, ACCEPTED = 0.78, 0.7
FLOOR, CEILING = 0.2, 0.65


def sample_exchanges(model: DialogueModel, dialogues: Iterable[Sequence[str]]) -> list[Pair]:
    """A fixed sample, in a random order."""
    every = list(pairs(dialogues, model.config.max_context, partial(can_read, model.tokenizer)))
    return random.Random(0).sample(every, min(MOST_EXCHANGES, len(every)))


def fit_curve(cases: Sequence[tuple[float, bool]], usual: Curve) -> Curve:
    """Logistic regression of whether each was right on its estimate, by Newton's method."""
    x = np.array([[log_odds(estimate), 1] for estimate, _ in cases]).reshape(-1, 2)
    right, centre = np.array([case[1] for case in cases]), np.array([usual.slope, usual.bias])
    w = np.zeros(2)
    for _ in range(25):
        p = (1 + np.tanh(x @ w / 2)) / 2
        curvature = (x.T * p * (1 - p)) @ x + PRIOR * np.eye(2)
        w -= np.linalg.solve(curvature, x.T @ (p - right) + PRIOR * (w - centre))
    return Curve(float(np.clip(w[0], 0.05, 10)), float(w[1]), usual.least)


def with_threshold(curve: Curve, cases: Sequence[tuple[float, bool]], wanted: float) -> Curve:
    """How often the cases are right is itself read from a curve, which a few cannot sway."""
    chance = fit_curve(cases, curve)
    estimates = sorted((estimate for estimate, _ in cases), reverse=True)
    so_far = np.cumsum(list(map(chance, estimates))) / np.arange(1, len(estimates) + 1)
    enough = int(np.count_nonzero(so_far >= wanted))
    least = curve(estimates[enough - 1]) if enough else CEILING
    return replace(curve, least=min(CEILING, max(FLOOR, least)))


def calibration_for(
    model: DialogueModel,
    exchanges: Sequence[Pair],
    familiarity: Familiarity | None,
    seconds: float = math.inf,
) -> Calibration:
    """From as many of the exchanges as there is time for."""
    usual, deadline = Calibration(familiarity=familiarity), time.monotonic() + seconds
    if len(exchanges) < LEAST_EXCHANGES:
        return usual
    eager = replace(usual.completions, least=FLOOR)
    suggested: list[tuple[float, bool]] = []
    sets: list[tuple[float, bool]] = []
    offered: list[tuple[float, bool]] = []
    contexts, replies = [context for _, context, _ in exchanges], [each[2] for each in exchanges]
    occasions = chain.from_iterable(drafted(model, contexts))
    for n, (occasion, reply) in enumerate(zip(occasions, replies, strict=True)):
        texts, found = zip(*estimates(occasion, 3), strict=True)
        usable = usable_for(reply, texts)
        suggested += [(found[0], usable[0]), *zip(found, usable, strict=True)]  # the first twice
        sets.append((found[0], any(usable)))
        if n % TYPED_ONE_IN == 0:
            offers = type_along(reply, partial(completion, occasion, curve=eager))
            offered += [(chance, right) for _, chance, right in offers]
        if len(sets) >= LEAST_EXCHANGES and time.monotonic() > deadline:
            break
    return Calibration(
        with_threshold(fit_curve(suggested, usual.suggestions), sets, USABLE_WHEN_SHOWN),
        with_threshold(fit_curve(offered, usual.completions), offered, ACCEPTED),
        familiarity,
        len(sets),
    )
