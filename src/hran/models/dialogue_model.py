"""HRAN: a context of utterances in, a reply or its score out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from hran.common import checks
from hran.common.arrays import Floats
from hran.data.corpus import Corpus
from hran.data.dialogue import mark_responses
from hran.data.messages import Context
from hran.decoding.options import SearchOptions
from hran.models.model import Model, Score, scores_of
from hran.models.prompts import Prompt, newest_turns, prompt_for
from hran.models.replies import Replier, Reply
from hran.networks.config import Config
from hran.networks.dialogue_network import DialogueNetwork
from hran.text.tokenizer import Tokenizer, encode_utterance


@dataclass(frozen=True, eq=False)
class Attention:
    """Where the model looked at each step of a response. The last step is that of `</s>`.

    words: for each utterance, oldest first, its weights [steps, its tokens with `</s>`].
    utterances: the weights of the utterances, [steps, m].
    context_tokens, response_tokens: the text of the tokens that those arrays speak of.

    A model without word attention has no `words`, and one without utterance attention has None.
    """

    words: list[Floats]
    utterances: Floats | None
    context_tokens: list[list[str]]
    response_tokens: list[str]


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
        turns = [newest_turns(context, self.config.depth) for context in contexts]
        responses = checks.texts("responses", responses)
        if len(turns) != len(responses):
            raise ValueError(f"{len(turns)} contexts were given, but {len(responses)} responses")
        dialogues = (
            ([*context, response], [False] * len(context) + [True])
            for context, response in zip(turns, responses, strict=True)
        )
        return scores_of(self.network, Corpus.build(self.tokenizer, dialogues, self.config.depth))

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
        return prompt_for(self.tokenizer, context, self.config.depth, prefix)

    def attention(self, context: Context, response: str) -> Attention:
        """Where the model looks at each step of a response."""
        utterances, ids = self._prompt(context).context, encode_utterance(self.tokenizer, response)
        labels = list(map(self.tokenizer.labels, self.network.utterances(utterances)))
        words, levels = self.network.attention(utterances, ids)
        return Attention(words, levels, labels, self.tokenizer.labels(ids))

    @staticmethod
    def encode(
        config: Any, tokenizer: Tokenizer, data: Iterable[Any], skip_long: bool = False
    ) -> Corpus:
        dialogues = map(mark_responses, checks.items("dialogues", data, "dialogues"))
        return Corpus.build(tokenizer, dialogues, config.depth, skip_long)
