"""Orders approved replies for a context."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from hran.common import checks
from hran.data.messages import Context
from hran.models.dialogue_model import DialogueModel
from hran.models.prompts import passage_for
from hran.networks.dialogue_network import DialogueNetwork
from hran.networks.network import Ids
from hran.text.passages import Passage
from hran.text.tokenizer import EOS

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
        """Each text's ids, with blanks, and for `gain` their log-probabilities after no words."""
        network, (earlier, ids, usual) = model.network, self._kept or (None, {}, {})
        if earlier is not network:
            alone = Passage(model.tokenizer, [], False)
            ids, usual = {text: tuple(alone.response(text)) for text in self}, {}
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
    passages = [passage_for(model.tokenizer, model.config, context) for context in contexts]
    alone, usual = every.prepared(model, by)

    def ids_after(passage: Passage, texts: Sequence[str]) -> list[Ids]:
        """Only a text that holds a detail of the context is read differently there."""
        details = [detail.casefold() for detail in passage.cast.spellings.values()]
        return [
            tuple(passage.response(text))
            if details and any(map(text.casefold().__contains__, details))
            else alone[text]
            for text in texts
        ]

    def ranked(index: int, text: str, ids: Ids, log_prob: float) -> Ranked:
        score = log_prob
        if by == "gain":  # the root keeps long replies from swinging further than short ones
            score = (log_prob - usual[alone[text]]) / len(ids) ** 0.5
        elif by == "mean":
            score = log_prob / len(ids)
        return Ranked(text, index, score, log_prob)

    encoded = list(map(ids_after, passages, offers))
    found = model.network.score_among([passage.context for passage in passages], encoded)
    orders = (
        [ranked(n, texts[n], ids, log_probs[ids]) for n, ids in enumerate(sequences)]
        for texts, sequences, log_probs in zip(offers, encoded, found, strict=True)
    )
    return [sorted(order, key=lambda each: -each.score) for order in orders]
