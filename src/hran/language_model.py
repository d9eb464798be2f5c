"""The GRU language model: sentences in, their scores or their continuations out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from hran import checks
from hran._core.forcing import TeacherForcing
from hran._core.job import Job
from hran._core.language_decoder import LanguageDecoder
from hran._core.team import Sweep
from hran.arrays import Floats, Ints
from hran.config import LanguageModelConfig
from hran.contexts import MOST_BYTES
from hran.data.corpus import Corpus
from hran.decoding.search import Reply, Request
from hran.model import Model, Score
from hran.text.tokenizer import BOS, Tokenizer, encode_utterance

SEARCHED_AT_ONCE = 96  # hypotheses for each thread
WHOLE_DISTRIBUTION = {"do_sample": True, "top_k": 0, "no_repeat_ngram_size": 0}


@dataclass(frozen=True, eq=False)
class Gates:
    """z, r and s after each of `tokens`, from `<s>` on. Each array is [layers, tokens, H]."""

    update: Floats
    reset: Floats
    state: Floats
    tokens: list[str]


class LanguageModel(Model[LanguageModelConfig, str]):
    """`generate`, `sample` and `stream` take the options of `hran.SearchOptions`."""

    kind = "language_model"
    config_type = LanguageModelConfig

    def score(self, sentence: str) -> Score:
        return self.score_batch([sentence])[0]

    def score_batch(self, sentences: Iterable[str]) -> list[Score]:
        return self._scores(self._corpus(self.config, self.tokenizer, sentences))

    def generate(self, prefix: str = "", **options: Any) -> Reply:
        """The likeliest sentence that starts with `prefix`, or with `do_sample` a random one."""
        return self.generate_batch([prefix], **options)[0]

    def generate_batch(self, prefixes: Iterable[str], **options: Any) -> list[Reply]:
        """A sentence for each prefix."""
        if "prefix" in options:
            raise TypeError("generate_batch takes the prefixes as a list, and no prefix option")
        searcher, replies = self._searcher(options), []
        prefixes, start = checks.texts("prefixes", prefixes), cache(self._spelling.start)
        floats = len(self.tokenizer) + 12 * self.config.layers * self.config.hidden_size
        rows = min(SEARCHED_AT_ONCE * self.threads, MOST_BYTES // (4 * floats))
        most = max(1, rows // searcher.options.beams)
        with self._engine.workspace() as workspace:
            for first in range(0, len(prefixes), most):
                group = prefixes[first : first + most]
                decoder = LanguageDecoder(workspace.job(), self.config.layers, len(group))
                replies += searcher.finish(decoder, [Request(p, start(p)) for p in group])
        return replies

    def sample(self, count: int, prefix: str = "", **options: Any) -> list[Reply]:
        """Sentences drawn from the model's whole distribution, unless the options narrow it."""
        prefixes = [prefix] * checks.whole("count", count, 0)
        return self.generate_batch(prefixes, **WHOLE_DISTRIBUTION | options)

    def stream(self, prefix: str = "", **options: Any) -> Iterator[str]:
        """Yields the text of `generate` in pieces, as they are settled, in whole characters."""
        searcher = self._searcher(dict(prefix=prefix, **options))
        request = Request(prefix, searcher.start)
        return self._stream(
            searcher, lambda job: LanguageDecoder(job, self.config.layers, 1), request
        )

    def gates(self, sentence: str) -> Gates:
        ids, size = encode_utterance(self.tokenizer, sentence), self.config.hidden_size
        with self._engine.workspace() as workspace:
            decoder = LanguageDecoder(workspace.job(recording=True), self.config.layers, 1)
            TeacherForcing(decoder, ids, [0, len(ids)], [0]).run_forward()
            gates, states = map(np.array, zip(*decoder.recording(), strict=True))
        update, reset, _ = (gate[..., :size] for gate in np.split(gates, 3, axis=-1))
        return Gates(update, reset, states[..., :size], self.tokenizer.labels([BOS, *ids[:-1]]))

    @staticmethod
    def _corpus(
        config: Any, tokenizer: Tokenizer, examples: Iterable[Any], skip_long: bool = False
    ) -> Corpus:
        sentences = (([text], [True]) for text in checks.items("sentences", examples, "strings"))
        return Corpus.build(tokenizer, sentences, 0, skip_long)

    def _force(self, job: Job, corpus: Corpus, batch: Ints) -> tuple[TeacherForcing, list[Sweep]]:
        sentences, decoder = corpus.responses[batch], LanguageDecoder(job, self.config.layers, 1)
        sweep = TeacherForcing(decoder, *corpus.gather(sentences, sentences + 1), [0] * len(batch))
        sweep.run_forward()
        return sweep, []
