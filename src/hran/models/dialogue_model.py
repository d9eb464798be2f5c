"""HRAN: a context of utterances in, a reply or its score out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Unpack

import numpy as np

from hran.common import checks
from hran.common.arrays import Floats
from hran.data.messages import Context
from hran.decoding.options import SearchOptions
from hran.models.model import Model, Score, score_of
from hran.models.prompts import Prompt, newest_turns, passage_for, prompt_for
from hran.models.replies import Replier, Reply
from hran.networks.config import Config
from hran.networks.dialogue_network import DialogueNetwork
from hran.networks.network import Ids
from hran.text.passages import Memo, Passage


@dataclass(frozen=True, eq=False)
class Attention:
    """Where the model looked at each step of a response. The last step is that of `</s>`.

    words: for each utterance, oldest first, its weights [steps, its tokens with `</s>`].
    utterances: the weights of the utterances, [steps, m].
    context_tokens, response_tokens: the text of the tokens that those arrays speak of.

    copied: for each utterance, the share of each step's token that was copied from each of its
        tokens, [steps, tokens].

    A model without word attention has no `words`, one without utterance attention has None, and
    one that cannot copy has no `copied`.
    """

    words: list[Floats]
    utterances: Floats | None
    context_tokens: list[list[str]]
    response_tokens: list[str]
    copied: list[Floats] = field(default_factory=list)

    @property
    def copy_share(self) -> Floats:
        """For each step, the share of its token's probability that came from copying."""
        none = np.zeros(len(self.response_tokens), np.float32)
        return sum((shares.sum(1) for shares in self.copied), none)


class DialogueModel(Model[Config, Sequence[str]]):
    """All of `HRAN` that needs no conversation."""

    kind = "hran"
    config_type = Config
    network_type = DialogueNetwork
    network: DialogueNetwork

    def score(self, context: Context, response: str) -> Score:
        """The log-probability of a response, and of each of its tokens."""
        return self.score_batch([context], [response])[0]

    def score_batch(self, contexts: Iterable[Context], responses: Iterable[str]) -> list[Score]:
        """`score` for each context and the response at its place."""
        contexts = checks.items("contexts", contexts, "contexts")
        turns = [tuple(newest_turns(context, self.config.depth)) for context in contexts]
        responses = checks.texts("responses", responses)
        if len(turns) != len(responses):
            raise ValueError(f"{len(turns)} contexts were given, but {len(responses)} responses")
        numbers = {context: n for n, context in enumerate(dict.fromkeys(turns))}
        memo = Memo(self.tokenizer)
        passages = [Passage(self.tokenizer, each, self.config.copy, memo) for each in numbers]
        candidates: list[list[Ids]] = [[] for _ in passages]
        offers = []
        for n, response in zip(map(numbers.__getitem__, turns), responses, strict=True):
            candidates[n].append(tuple(passages[n].response(response)))
            offers.append((n, candidates[n][-1]))
        found = self.network.score_tokens([each.context for each in passages], candidates)
        return [score_of(found[offer].copy()) for offer in offers]

    def generate(self, context: Context, **options: Unpack[SearchOptions]) -> Reply:
        """The likeliest reply, or with `do_sample` a random one."""
        return self.generate_batch([context], **options)[0]

    def generate_batch(
        self, contexts: Iterable[Context], **options: Unpack[SearchOptions]
    ) -> list[Reply]:
        """`generate` for each context, much faster than one at a time."""
        replier = Replier(self.network, self.tokenizer, options)
        contexts = checks.items("contexts", contexts, "contexts")
        return replier.replies([self._prompt(c, replier.options["prefix"]) for c in contexts])

    def stream(self, context: Context, **options: Unpack[SearchOptions]) -> Iterator[str]:
        """Yields the text of `generate` in pieces, as they are settled, in whole characters."""
        replier = Replier(self.network, self.tokenizer, options)
        return replier.stream(self._prompt(context, replier.options["prefix"]))

    def _prompt(self, context: Context, prefix: str = "") -> Prompt:
        return prompt_for(self.tokenizer, self.config, context, prefix)

    def attention(self, context: Context, response: str) -> Attention:
        """Where the model looks at each step of a response."""
        passage = passage_for(self.tokenizer, self.config, context)
        ids, labels = (
            passage.response(response),
            partial(self.tokenizer.labels, given=passage.given),
        )
        words, levels, copied = self.network.attention(passage.context, ids)
        utterances = list(map(labels, self.network.utterances(passage.context)))
        return Attention(words, levels, utterances, labels(ids), copied)

    @staticmethod
    def _dialogues(data: Iterable[Any]) -> Iterable[Sequence[str]]:
        return checks.items("dialogues", data, "dialogues")
