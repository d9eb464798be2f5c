"""HRAN: a context of utterances in, a reply or its score out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any

import numpy as np

from hran import checks, ranking
from hran._core.encoder import Encoder
from hran._core.forcing import TeacherForcing
from hran._core.hran_decoder import HranDecoder
from hran._core.job import Job
from hran._core.team import Sweep
from hran.arrays import Floats, Ints, ranges
from hran.config import Config
from hran.data.corpus import Corpus, encode_utterance
from hran.data.dialogue import mark_responses
from hran.decoding.search import Reply
from hran.model import Model, Score
from hran.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from hran.conversation import Conversation

Context = str | Sequence[str]
EncodedContext = list[list[int]]

SEARCHED_AT_ONCE = 160  # hypotheses for each thread
ENCODED_AT_ONCE = 4096  # tokens of context for each thread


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

    A context is a list of utterances, oldest first; a bare string is one utterance.
    `generate`, `generate_batch` and `stream` take the options of `hran.SearchOptions`.
    """

    kind = "hran"
    config_type = Config

    def score(self, context: Context, response: str) -> Score:
        return self.score_batch([context], [response])[0]

    def score_batch(self, contexts: Iterable[Context], responses: Iterable[str]) -> list[Score]:
        turns = [
            self._newest(context) for context in checks.items("contexts", contexts, "contexts")
        ]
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
        encoded = map(self._tokenize, checks.items("contexts", contexts, "contexts"))
        with self._engine.workspace() as workspace:
            for group in self._groups(encoded, searcher.options.beams):
                replies += searcher.finish(self._decoder(workspace.job(), group), group)
        return replies

    def stream(self, context: Context, **options: Any) -> Iterator[str]:
        """Yields the text of `generate` in pieces, as they are settled, in whole characters."""
        searcher, encoded = self._searcher(options), self._tokenize(context)
        return self._stream(searcher, lambda job: self._decoder(job, [encoded]), encoded)

    def conversation(self, **options: Any) -> Conversation:
        """A conversation that keeps what it has encoded. `options` are its replies' defaults."""
        from hran.conversation import Conversation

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
        encoded, ids = self._tokenize(context), encode_utterance(self.tokenizer, response)
        with self._engine.workspace() as workspace:
            decoder = self._decoder(workspace.job(recording=True), [encoded])
            TeacherForcing(decoder, ids, [0, len(ids)], [0]).run_forward()
            alphas, betas = zip(*map(decoder.attention, range(len(ids))), strict=True)
        return Attention(
            words=[np.array(steps) for steps in zip(*alphas, strict=True)],
            utterances=np.array(betas) if self.config.utterance_attention else None,
            context_tokens=[self.tokenizer.labels(utterance) for utterance in encoded],
            response_tokens=self.tokenizer.labels(ids),
        )

    def _newest(self, context: Context) -> list[str]:
        turns = [context] if isinstance(context, str) else checks.texts("a context", context)
        turns = turns[-self.config.max_context :]
        if not any(turn and not turn.isspace() for turn in turns):
            raise ValueError("the context is empty: a reply needs an utterance to answer")
        return turns

    def _tokenize(self, context: Context) -> EncodedContext:
        utterances = [encode_utterance(self.tokenizer, turn) for turn in self._newest(context)]
        return [list(chain(*utterances))] if self.config.flat_context else utterances

    def _groups(
        self, contexts: Iterable[EncodedContext], beams: int
    ) -> Iterator[list[EncodedContext]]:
        """Contexts to search together, in a bounded amount of memory."""
        group: list[EncodedContext] = []
        tokens, threads = 0, min(self.threads, 32)
        most_tokens = threads * min(
            ENCODED_AT_ONCE, ENCODED_AT_ONCE * 512 // self.config.hidden_size
        )
        for context in contexts:
            group.append(context)
            tokens += sum(map(len, context))
            if len(group) * beams >= SEARCHED_AT_ONCE * threads or tokens >= most_tokens:
                yield group
                group, tokens = [], 0
        if group:
            yield group

    def _decoder(self, job: Job, contexts: list[EncodedContext]) -> HranDecoder:
        depths = [len(context) for context in contexts]
        encoder = encode(job, list(chain(*contexts)))
        return HranDecoder(job, encoder.memory, [0, *accumulate(depths[:-1])], depths)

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


def encode(job: Job, utterances: list[list[int]]) -> Encoder:
    encoder = Encoder(job, list(chain(*utterances)), [0, *accumulate(map(len, utterances))])
    encoder.run_forward()
    return encoder
