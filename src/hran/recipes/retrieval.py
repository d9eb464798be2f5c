"""How well a model picks the true response among candidates."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from operator import attrgetter

import numpy as np

from hran.assist import ranking
from hran.assist.assistant import HRAN
from hran.assist.occasion import drafted
from hran.data.readers.source import Candidate
from hran.data.windows import Pair
from hran.recipes.metrics import words

CANDIDATES = 10
Test = Sequence[Candidate]  # of one context


def tests_in(candidates: list[Candidate]) -> list[Test]:
    """A file's sets of ten. As in the papers, one that is all right or all wrong is left out."""
    runs = [list(run) for _, run in groupby(candidates, attrgetter("context"))]
    tens = (
        run[start : start + CANDIDATES]
        for run in runs
        if len(run) % CANDIDATES == 0
        for start in range(0, len(run), CANDIDATES)
    )
    return [ten for ten in tens if len({each.is_right for each in ten}) == 2]


def drawn_tests(sample: list[Pair], every: list[Pair], rng: random.Random) -> list[Test]:
    """Each true response with nine others, if the data has so many."""
    pool = list({tuple(words(text)): text for _, _, text in every}.values())
    tests: list[Test] = []
    for _, context, truth in sample if len(pool) >= CANDIDATES else ():
        others = [text for text in rng.sample(pool, CANDIDATES) if words(text) != words(truth)]
        texts = [*others[: CANDIDATES - 1], truth]
        tests.append([Candidate(tuple(context), text, text is truth) for text in texts])
    return tests


def _ranks(model: HRAN, tests: Sequence[Test], by: ranking.By) -> Iterator[list[int]]:
    """The places of each test's right ones, from 1. They are offered last, so a tie is a loss."""
    ordered = [sorted(test, key=attrgetter("is_right")) for test in tests]
    every = model.candidates({each.text for each in chain(*tests)})
    waiting = iter(ordered)
    for occasions in drafted(model, [test[0].context for test in tests]):
        some = list(islice(waiting, len(occasions)))
        offers = [model.candidates(each.text for each in test) for test in some]
        for test, order in zip(some, ranking.rank(occasions, offers, every, by), strict=True):
            yield [n for n, ranked in enumerate(order, 1) if test[ranked.index].is_right]


def retrieval_figures(
    model: HRAN, tests: Sequence[Test], by: ranking.By = ranking.DEFAULT
) -> dict[str, float]:
    """As Lowe and others (2015) and Wu and others (2017) define them."""
    figures: dict[str, list[float]] = defaultdict(list)
    for ranks in map(np.array, _ranks(model, tests, by)):
        for k in (1, 2, 5):
            figures[f"recall_{k}_of_10"].append(float(np.mean(ranks <= k)))
        figures["map"].append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
        figures["mrr"].append(1 / ranks[0])
        figures["precision_at_1"].append(ranks[0] == 1)
    return {name: float(np.mean(values)) for name, values in figures.items()}
