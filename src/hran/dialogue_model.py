"""HRAN: a context of utterances in, a reply or its score out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hran import checks, ranking
from hran._core.encoder import Encoder
from hran._core.forcing import TeacherForcing
from hran._core.hran_decoder import HranDecoder
from hran._core.job import Job
from hran._core.team import Sweep
from hran.arrays import Floats, Ints, ranges
from hran.config import Config
from hran.contexts import context_ids, decoder_for, groups, newest_turns, prompt_for
from hran.conversation import Conversation
from hran.data.corpus import Corpus
from hran.data.dialogue import mark_responses
from hran.data.messages import Context
from hran.decoding.search import Reply, Request
from hran.model import Model, Score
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


class HRAN(Model[Config, Sequence[str]]):
    """The Hierarchical Recurrent Attention Network.

    A context is a list of utterances or OpenAI messages, oldest first; a bare string is one turn.
    `generate`, `generate_batch` and `stream` take the options of `hran.SearchOptions`.
    """

    kind = "hran"
    config_type = Config

    def score(self, context: Context, response: str) -> Score:
        return self.score_batch([context], [response])[0]

    def score_batch(self, contexts: Iterable[Context], responses: Iterable[str]) -> list[Score]:
        contexts = checks.items("contexts", contexts, "contexts")
        turns = [newest_turns(context, self.config) for context in contexts]
        responses = checks.texts("responses", responses)
        if len(turns) != len(responses):
            raise ValueError(f"{len(turns)} contexts were given, but {len(responses)} responses")
        dialogues = (
            ([*context, response], [False] * len(context) + [True])
            for context, response in zip(turns, responses, strict=True)
        )
        return self._scores(Corpus.build(self.tokenizer, dialogues, self.config.max_context))

    def generate(self, context: Context, **options: Any) -> Reply:
        return self.generate_batch([context], **options)[0]

    def generate_batch(self, contexts: Iterable[Context], **options: Any) -> list[Reply]:
        searcher, replies = self._searcher(options), []
        contexts = checks.items("contexts", contexts, "contexts")
        prompts = (prompt_for(context, self.config, self.tokenizer) for context in contexts)
        sizes = len(self.tokenizer), searcher.options.beams, self.threads
        with self._engine.workspace() as workspace:
            for group in groups(prompts, self.config, *sizes):
                decoder = decoder_for(workspace.job(), [ids for ids, _ in group])
                requests = [Request(ids, searcher.start, said) for ids, said in group]
                replies += searcher.finish(decoder, requests)
        return replies

    def stream(self, context: Context, **options: Any) -> Iterator[str]:
        """Yields the text of `generate` in pieces, as they are settled, in whole characters."""
        searcher = self._searcher(options)
        ids, said = prompt_for(context, self.config, self.tokenizer)
        request = Request(ids, searcher.start, said)
        return self._stream(searcher, lambda job: decoder_for(job, [ids]), request)

    def conversation(self, **options: Any) -> Conversation:
        """A conversation that keeps what it has encoded. `options` are its replies' defaults."""
        return Conversation(self, **options)

    def rank(
        self, context: Context, candidates: Iterable[str], *, by: str = ranking.DEFAULT
    ) -> list[ranking.Ranked]:
        """Order a fixed set of replies, best first. `by` is one of `hran.ranking.SCORES`."""
        every = self.candidates(candidates)
        return ranking.rank(self, [context], [every], every, by)[0]

    def candidates(self, replies: Iterable[str]) -> ranking.Candidates:
        """The replies, in a form that spares `rank` two fifths of its work after the first call."""
        if isinstance(replies, ranking.Candidates):
            return replies
        candidates = ranking.Candidates(checks.texts("candidates", replies))
        if not all(map(str.strip, candidates)):
            raise ValueError("a candidate is empty")
        return candidates

    def attention(self, context: Context, response: str) -> Attention:
        utterances = context_ids(context, self.config, self.tokenizer)
        ids = encode_utterance(self.tokenizer, response)
        with self._engine.workspace() as workspace:
            decoder = decoder_for(workspace.job(recording=True), [utterances])
            TeacherForcing(decoder, ids, [0, len(ids)], [0]).run_forward()
            alphas, betas = zip(*map(decoder.attention, range(len(ids))), strict=True)
        return Attention(
            words=[np.array(steps) for steps in zip(*alphas, strict=True)],
            utterances=np.array(betas) if self.config.utterance_attention else None,
            context_tokens=[self.tokenizer.labels(utterance) for utterance in utterances],
            response_tokens=self.tokenizer.labels(ids),
        )

    @staticmethod
    def _corpus(
        config: Config, tokenizer: Tokenizer, examples: Iterable[Any], skip_long: bool = False
    ) -> Corpus:
        dialogues = map(mark_responses, checks.items("dialogues", examples, "dialogues"))
        return Corpus.build(tokenizer, dialogues, config.max_context, skip_long)

    def _force(self, job: Job, corpus: Corpus, batch: Ints) -> tuple[TeacherForcing, list[Sweep]]:
        responses, depths = corpus.responses[batch], corpus.depths[batch]
        oldest = responses - depths
        if self.config.flat_context:
            encoder = Encoder(job, *corpus.gather(oldest, responses))
            oldest, depths = np.arange(len(batch)), np.ones(len(batch), int)
        else:  # each utterance is encoded once, however many responses come after it
            needed = np.unique(ranges(oldest, responses)[0])
            encoder = Encoder(job, *corpus.gather(needed, needed + 1))
            oldest = needed.searchsorted(oldest)
        encoder.run_forward()
        decoder = HranDecoder(job, encoder.memory, oldest, depths)
        sweep = TeacherForcing(decoder, *corpus.gather(responses, responses + 1), range(len(batch)))
        sweep.run_forward()
        return sweep, [encoder]
