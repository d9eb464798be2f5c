"""Orders approved replies for a context."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

from hran import checks
from hran._core.forcing import TeacherForcing
from hran.arrays import common_length
from hran.data.corpus import encode_utterance
from hran.text.tokenizer import EOS

if TYPE_CHECKING:
    from hran.dialogue_model import HRAN, Context, EncodedContext

SCORES = ("gain", "mean", "log_prob")
DEFAULT = "gain"
Ids = tuple[int, ...]


@dataclass(frozen=True)
class Ranked:
    """`index` is its place among the candidates, and `log_prob` is that of `HRAN.score`."""

    text: str
    index: int
    score: float
    log_prob: float


def rank(
    model: HRAN, contexts: list[Context], candidates: list[list[str]], by: str
) -> list[list[Ranked]]:
    """Each context's own candidates, best first."""
    checks.one_of("by", by, SCORES)
    encoded = [model._tokenize(context) for context in contexts]
    ids = {text: tuple(encode_utterance(model.tokenizer, text)) for text in set(chain(*candidates))}
    wanted = [[ids[text] for text in texts] for texts in candidates]
    found = _log_probs(model, encoded, wanted)
    if by == "gain":
        (usual,) = _log_probs(model, [[[EOS]]], [list(ids.values())])
    rankings = []
    for texts, log_probs in zip(candidates, found, strict=True):
        ranked = []
        for index, text in enumerate(texts):
            score = log_prob = log_probs[ids[text]]
            if by == "gain":
                score = log_prob - usual[ids[text]]
            elif by == "mean":
                score = log_prob / len(ids[text])
            ranked.append(Ranked(text, index, score, log_prob))
        rankings.append(sorted(ranked, key=lambda candidate: -candidate.score))
    return rankings


def _log_probs(
    model: HRAN, contexts: list[EncodedContext], candidates: list[list[Ids]]
) -> list[dict[Ids, float]]:
    """A context is encoded once for a batch, and candidates that begin alike share those steps."""
    found: list[dict[Ids, float]] = [{} for _ in contexts]
    with model._engine.workspace() as workspace:
        for batch in _batches(contexts, candidates, model._scored_at_once):
            owners, sequences = zip(*batch, strict=True)
            numbers, local = np.unique(owners, return_inverse=True)
            decoder = model._decoder(workspace.job(), [contexts[n] for n in numbers])
            shared = [0] + [
                1 + common_length([before, ids]) if owner == earlier else 0
                for (earlier, before), (owner, ids) in pairwise(batch)
            ]
            offsets = [0, *accumulate(map(len, sequences))]
            sweep = TeacherForcing(decoder, list(chain(*sequences)), offsets, local, shared)
            sweep.run_forward()
            sums = np.add.reduceat(sweep.log_probs(), offsets[:-1], dtype=np.float64)
            for (owner, ids), log_prob in zip(batch, sums.tolist(), strict=True):
                found[owner][ids] = log_prob
    return found


def _batches(
    contexts: list[EncodedContext], candidates: list[list[Ids]], most_tokens: int
) -> Iterator[list[tuple[int, Ids]]]:
    batch: list[tuple[int, Ids]] = []
    tokens = 0
    for owner, sequences in enumerate(candidates):
        tokens += sum(map(len, contexts[owner]))
        for ids in sorted(set(sequences)):
            batch.append((owner, ids))
            tokens += len(ids)
            if tokens >= most_tokens:
                yield batch
                batch, tokens = [], 0
    if batch:
        yield batch
