"""HRAN on ids: an encoder's sweep, and then a decoder's."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from hran._core.layers.job import Job
from hran._core.layers.memory import Memory
from hran._core.networks.encoder import Encoder
from hran._core.networks.hran_decoder import HranDecoder
from hran._core.runtime.team import Sweep
from hran._core.sweeps.forcing import TeacherForcing
from hran.common.arrays import Floats, Ints, common_length, ragged, ranges
from hran.data.batches import CONTEXT_DISCOUNT, runs
from hran.data.corpus import Corpus
from hran.networks.config import Config
from hran.networks.network import ContextIds, Encodings, Ids, Network

Offer = tuple[int, Ids]  # the number of a context, and a candidate for it


def encode(job: Job, tokens: Sequence[int] | Ints, offsets: Sequence[int] | Ints) -> Encoder:
    encoder = Encoder(job, tokens, offsets)
    encoder.run_forward()
    return encoder


def laid_out(contexts: Sequence[ContextIds]) -> tuple[list[Ids], list[int]]:
    """Utterances that hold each context as a run, and where each run starts.

    Equal contexts share a run, and one that goes on from the one before shares what they both have.
    """
    utterances: list[Ids] = []
    starts: dict[tuple[Ids, ...], int] = {}
    oldest = []
    for context in contexts:
        if (run := tuple(map(tuple, context))) not in starts:
            most = min(len(run), len(utterances))
            shared = next((n for n in range(most, 0, -1) if tuple(utterances[-n:]) == run[:n]), 0)
            starts[run] = len(utterances) - shared
            utterances += run[shared:]
        oldest.append(starts[run])
    return utterances, oldest


class DialogueNetwork(Network[Config]):
    rows_a_thread = 160

    def force(self, job: Job, corpus: Corpus, batch: Ints) -> tuple[TeacherForcing, list[Sweep]]:
        responses, depths = corpus.responses[batch], corpus.depths[batch]
        oldest = responses - depths
        if self.config.flat_context:
            encoder = encode(job, *corpus.gather(oldest, responses))
            oldest, depths = np.arange(len(batch)), np.ones(len(batch), int)
        else:  # each utterance is encoded once, however many responses come after it
            needed = np.unique(ranges(oldest, responses)[0])
            encoder = encode(job, *corpus.gather(needed, needed + 1))
            oldest = needed.searchsorted(oldest)
        decoder = HranDecoder(job, encoder.memory, oldest, depths)
        sweep = TeacherForcing(decoder, *corpus.gather_targets(batch), range(len(batch)))
        sweep.run_forward()
        return sweep, [encoder]

    def utterances(self, context: ContextIds) -> ContextIds:
        """As the encoder reads them."""
        return [list(chain(*context))] if self.config.flat_context else context

    def decoder(
        self, job: Job, contexts: Sequence[ContextIds], known: Encodings | None = None
    ) -> HranDecoder:
        contexts = list(map(self.utterances, contexts))
        utterances, oldest = laid_out(contexts)
        if known is None:
            memory = encode(job, *ragged(utterances)).memory
        else:
            for stale in known.keys() - utterances:
                del known[stale]
            if new := [ids for ids in utterances if ids not in known]:
                known.update(zip(new, encode(job, *ragged(new)).memory.split(), strict=True))
            memory = Memory.join(job, [known[ids] for ids in utterances])
        return HranDecoder(job, memory, oldest, list(map(len, contexts)))

    def floats_to_search(self, context: ContextIds, beams: int) -> int:
        config, tokens = self.config, sum(map(len, context))
        size = max(config.hidden_size, config.attention_size, config.embedding_size)
        a_row = self.vocabulary + tokens + (20 + 2 * config.max_context) * size
        return 10 * size * tokens + beams * a_row

    def score_among(
        self,
        contexts: Sequence[ContextIds],
        candidates: Sequence[Sequence[Ids]],
        known: Encodings | None = None,
    ) -> list[dict[Ids, float]]:
        """For each context, the log-probability of each of its candidates."""
        found: list[dict[Ids, float]] = [{} for _ in contexts]
        for offers, log_probs, offsets in self._scored(contexts, candidates, known):
            sums = np.add.reduceat(log_probs, offsets[:-1], dtype=np.float64)
            for (owner, ids), log_prob in zip(offers, sums.tolist(), strict=True):
                found[owner][ids] = log_prob
        return found

    def score_tokens(
        self, contexts: Sequence[ContextIds], candidates: Sequence[Sequence[Ids]]
    ) -> dict[Offer, Floats]:
        """The log-probabilities of each candidate's tokens."""
        return {
            offer: log_probs[start:stop]
            for offers, log_probs, offsets in self._scored(contexts, candidates, None)
            for offer, (start, stop) in zip(offers, pairwise(offsets), strict=True)
        }

    def _scored(
        self,
        contexts: Sequence[ContextIds],
        candidates: Sequence[Sequence[Ids]],
        known: Encodings | None,
    ) -> Iterator[tuple[Sequence[Offer], Floats, list[int]]]:
        """A context is encoded once for a batch, and candidates that begin alike share steps."""
        offers = [(n, ids) for n, some in enumerate(candidates) for ids in sorted(set(some))]
        loads = [len(ids) for _, ids in offers]
        for place, (earlier, (n, _)) in enumerate(pairwise([(-1, ()), *offers])):
            loads[place] += sum(map(len, contexts[n])) // CONTEXT_DISCOUNT if n != earlier[0] else 0
        with self.workspace() as workspace:
            for batch in runs(offers, loads, self.scored_at_once):
                owners, sequences = zip(*batch, strict=True)
                local = {owner: n for n, owner in enumerate(dict.fromkeys(owners))}
                decoder = self.decoder(workspace.job(), [contexts[n] for n in local], known)
                shared = [0] + [
                    1 + common_length([before, ids]) if owner == previous else 0
                    for (previous, before), (owner, ids) in pairwise(batch)
                ]
                tokens, offsets = ragged(sequences)
                sweep = TeacherForcing(decoder, tokens, offsets, [local[n] for n in owners], shared)
                sweep.run_forward()
                yield batch, sweep.log_probs(), offsets

    def attention(
        self, context: ContextIds, ids: list[int]
    ) -> tuple[list[Floats], Floats | None, list[Floats]]:
        """alpha, beta, and the shares that were copied, as far as the network has them.

        beta is [steps, m]. The others are [steps, tokens] for each utterance.
        """
        steps, copied = range(len(ids)), []
        with self.workspace() as workspace:
            decoder = self.decoder(workspace.job(recording=True), [context])
            TeacherForcing(decoder, *ragged([ids]), [0]).run_forward()
            alphas, betas = zip(*map(decoder.attention, steps), strict=True)
            if self.config.copy:
                starts = ragged(self.utterances(context))[1][1:-1]
                copied = np.split(np.array(list(map(decoder.copied, steps))), starts, axis=1)
        words = [np.array(each) for each in zip(*alphas, strict=True)]
        return words, np.array(betas) if self.config.utterance_attention else None, copied
