"""Orders approved replies for a context."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from hran.common import checks
from hran.data.messages import Context
from hran.models.dialogue_model import DialogueModel
from hran.models.prompts import prompt_for
from hran.networks.dialogue_network import DialogueNetwork
from hran.networks.network import Ids
from hran.text.tokenizer import EOS, encode_utterance

By = Literal["gain", "mean", "log_prob"]
SCORES = get_args(By)
DEFAULT: By = "gain"


@dataclass(frozen=True)
class Ranked:
    """`index` is its place among the candidates, and `log_prob` is that of `HRAN.score`."""

    text: str
    index: int
    score: float
    log_prob: float


class Candidates(tuple[str, ...]):
    """A fixed set of replies, made by `HRAN.candidates`. It keeps what no context changes."""

    _kept: tuple[DialogueNetwork, dict[str, Ids], dict[Ids, float]] | None = None

    @classmethod
    def of(cls, replies: Iterable[str]) -> Candidates:
        if isinstance(replies, Candidates):
            return replies
        candidates = cls(checks.texts("candidates", replies))
        if not all(map(str.strip, candidates)):
            raise ValueError("a candidate is empty")
        return candidates

    def prepared(self, model: DialogueModel, by: str) -> tuple[dict[str, Ids], dict[Ids, float]]:
        """Each text's ids and, if `by` needs them, their log-probabilities after an empty turn."""
        network, (earlier, ids, usual) = model.network, self._kept or (None, {}, {})
        if earlier is not network:
            ids, usual = {text: tuple(encode_utterance(model.tokenizer, text)) for text in self}, {}
        if by == "gain" and not usual:
            (usual,) = network.score_among([[[EOS]]], [list(ids.values())])
        self._kept = network, ids, usual
        return ids, usual

    def __reduce__(self) -> tuple[Any, ...]:
        return Candidates, (tuple(self),)


def rank(
    model: DialogueModel,
    contexts: list[Context],
    offers: list[Sequence[str]],
    every: Candidates,
    by: str,
) -> list[list[Ranked]]:
    """For each context, the candidates that it is offered, best first."""
    checks.one_of("by", by, SCORES)
    encoded = [prompt_for(model.tokenizer, c, model.config.depth).context for c in contexts]
    ids, usual = every.prepared(model, by)

    def ranked(text: str, index: int, log_probs: dict[Ids, float]) -> Ranked:
        score = log_prob = log_probs[ids[text]]
        if by == "gain":  # the root keeps long replies from swinging further than short ones
            score = (log_prob - usual[ids[text]]) / len(ids[text]) ** 0.5
        elif by == "mean":
            score = log_prob / len(ids[text])
        return Ranked(text, index, score, log_prob)

    found = model.network.score_among(encoded, [[ids[text] for text in texts] for texts in offers])
    return [
        sorted((ranked(t, n, log_probs) for n, t in enumerate(texts)), key=lambda r: -r.score)
        for texts, log_probs in zip(offers, found, strict=True)
    ]
