"""Orders approved replies for a context."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from hran import checks
from hran._core.forcing import TeacherForcing
from hran.arrays import common_length
from hran.contexts import ContextIds, context_ids, decoder_for
from hran.data.messages import Context
from hran.engine import Engine
from hran.text.tokenizer import EOS, encode_utterance

if TYPE_CHECKING:
    from hran.dialogue_model import HRAN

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


class Candidates(tuple[str, ...]):
    """A fixed set of replies, made by `HRAN.candidates`. It keeps what no context changes."""

    _kept: tuple[Engine, dict[str, Ids], dict[Ids, float]] | None = None

    def prepared(self, model: HRAN, by: str) -> tuple[dict[str, Ids], dict[Ids, float]]:
        """Each text's ids and, if `by` needs them, their log-probabilities after an empty turn."""
        engine, ids, usual = self._kept or (None, {}, {})
        if engine is not model._engine:
            ids, usual = {text: tuple(encode_utterance(model.tokenizer, text)) for text in self}, {}
        if by == "gain" and not usual:
            (usual,) = _log_probs(model, [[[EOS]]], [list(ids.values())])
        self._kept = model._engine, ids, usual
        return ids, usual

    def __reduce__(self) -> tuple[Any, ...]:
        return Candidates, (tuple(self),)


def rank(
    model: HRAN, contexts: list[Context], offers: list[Sequence[str]], every: Candidates, by: str
) -> list[list[Ranked]]:
    """For each context, the candidates that it is offered, best first."""
    checks.one_of("by", by, SCORES)
    encoded = [context_ids(context, model.config, model.tokenizer) for context in contexts]
    ids, usual = every.prepared(model, by)

    def ranked(text: str, index: int, log_probs: dict[Ids, float]) -> Ranked:
        score = log_prob = log_probs[ids[text]]
        if by == "gain":  # the root keeps long replies from swinging further than short ones
            score = (log_prob - usual[ids[text]]) / len(ids[text]) ** 0.5
        elif by == "mean":
            score = log_prob / len(ids[text])
        return Ranked(text, index, score, log_prob)

    found = _log_probs(model, encoded, [[ids[text] for text in texts] for texts in offers])
    return [
        sorted((ranked(t, n, log_probs) for n, t in enumerate(texts)), key=lambda r: -r.score)
        for texts, log_probs in zip(offers, found, strict=True)
    ]


def _log_probs(
    model: HRAN, contexts: list[ContextIds], candidates: list[list[Ids]]
) -> list[dict[Ids, float]]:
    """A context is encoded once for a batch, and candidates that begin alike share those steps."""
    found: list[dict[Ids, float]] = [{} for _ in contexts]
    with model._engine.workspace() as workspace:
        for batch in _batches(contexts, candidates, model._scored_at_once):
            owners, sequences = zip(*batch, strict=True)
            numbers, local = np.unique(owners, return_inverse=True)
            decoder = decoder_for(workspace.job(), [contexts[n] for n in numbers])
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
    contexts: list[ContextIds], candidates: list[list[Ids]], most_tokens: int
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
