"""The GRU language model on ids. Its contexts are all empty."""

from collections.abc import Sequence

import numpy as np

from hran._core.layers.job import Job
from hran._core.networks.language_decoder import LanguageDecoder
from hran._core.runtime.team import Sweep
from hran._core.sweeps.forcing import TeacherForcing
from hran.common.arrays import Floats, Ints, ragged
from hran.data.corpus import Corpus
from hran.networks.config import LanguageModelConfig
from hran.networks.network import ContextIds, Encodings, Network


class LanguageNetwork(Network[LanguageModelConfig]):
    rows_a_thread = 96

    def force(self, job: Job, corpus: Corpus, batch: Ints) -> tuple[TeacherForcing, list[Sweep]]:
        decoder = self.decoder(job, [[]])
        sweep = TeacherForcing(decoder, *corpus.gather_targets(batch), [0] * len(batch))
        sweep.run_forward()
        return sweep, []

    def decoder(
        self, job: Job, contexts: Sequence[ContextIds], known: Encodings | None = None
    ) -> LanguageDecoder:
        return LanguageDecoder(job, self.config.layers, len(contexts))

    def floats_to_search(self, context: ContextIds, beams: int) -> int:
        return beams * (self.vocabulary + 12 * self.config.layers * self.config.hidden_size)

    def score(self, corpus: Corpus) -> list[Floats]:
        """The log-probabilities of each response's tokens."""
        found: dict[int, Floats] = {}
        for batch, log_probs in self._each_batch(corpus):
            pieces = np.split(log_probs, np.cumsum(corpus.lengths[batch[:-1]]))
            found.update(zip(batch.tolist(), pieces, strict=True))
        return [found[n] for n in range(len(found))]

    def gates(self, ids: list[int]) -> tuple[Floats, Floats, Floats]:
        """z, r and s before each of the ids, as [layers, tokens, H]."""
        with self.workspace() as workspace:
            decoder = self.decoder(workspace.job(recording=True), [[]])
            TeacherForcing(decoder, *ragged([ids]), [0]).run_forward()
            gates, states = map(np.array, zip(*decoder.recording(), strict=True))
        update, reset, _ = np.split(gates, 3, axis=-1)
        size = self.config.hidden_size
        return update[..., :size], reset[..., :size], states[..., :size]
