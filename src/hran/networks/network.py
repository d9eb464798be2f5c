"""The seam between models and kernels: ids in, numbers out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Self

import numpy as np

from hran._core.layers.job import Job
from hran._core.networks.decoder import Decoder
from hran._core.product.parameters import Parameters
from hran._core.runtime.team import Sweep
from hran._core.sweeps.forcing import TeacherForcing
from hran.common.arrays import Floats, Ints
from hran.data.batches import Batches
from hran.data.corpus import Corpus
from hran.networks.config import Config, LanguageModelConfig
from hran.runtime.engine import Engine, Workspace
from hran.runtime.weights import Weights

Ids = tuple[int, ...]
ContextIds = list[list[int]]  # of each utterance, with its </s>
Encodings = dict[Ids, Any]  # of utterances, by one network

SCORED_AT_ONCE = 1536  # tokens for each thread, or fewer in a large model


def perplexity_of(loss: float, tokens: int) -> float:
    return math.inf if loss / tokens > 700 else math.exp(loss / tokens)


class Network[ConfigT: (Config, LanguageModelConfig)](ABC):
    """Never changes, so any number of threads may use it. Training makes a new one."""

    config: ConfigT
    rows_a_thread: ClassVar[int]  # hypotheses that are worth searching at once

    def __init__(self, config: ConfigT, engine: Engine) -> None:
        self.config = config
        self.engine, self.weights = engine, engine.weights
        self.precision, self.threads = engine.precision, engine.threads
        self.vocabulary = engine.weights.layout.shapes["embedding"][0]

    def with_weights(self, weights: Weights, packed: Parameters | None = None) -> Self:
        engine = Engine(weights, self.engine.asked_precision, self.threads, packed)
        return type(self)(self.config, engine)

    def workspace(self) -> AbstractContextManager[Workspace]:
        return self.engine.workspace()

    @abstractmethod
    def force(self, job: Job, corpus: Corpus, batch: Ints) -> tuple[TeacherForcing, list[Sweep]]:
        """Run some responses forward. Returns their sweep, and the sweeps that came before it."""

    @abstractmethod
    def decoder(
        self, job: Job, contexts: Sequence[ContextIds], known: Encodings | None = None
    ) -> Decoder:
        """Ready to run on these contexts. `known` is read, and left with just their utterances."""

    @abstractmethod
    def floats_to_search(self, context: ContextIds, beams: int) -> int:
        """About how much memory one context takes."""

    @property
    def scored_at_once(self) -> int:
        """Tokens: enough to fill the products, and few enough that Ctrl-C is soon heard."""
        tokens = min(SCORED_AT_ONCE, SCORED_AT_ONCE * 850**2 // self.config.hidden_size**2)
        return tokens * min(self.threads, 16)

    def log_probs(self, workspace: Workspace, corpus: Corpus, batch: Ints) -> Floats:
        """Of the tokens of some responses, one after another."""
        return self.force(workspace.job(), corpus, batch)[0].log_probs()

    def _each_batch(self, corpus: Corpus) -> Iterator[tuple[Ints, Floats]]:
        if len(corpus.responses):
            with self.workspace() as workspace:
                for batch in Batches(corpus, self.scored_at_once):
                    yield batch, self.log_probs(workspace, corpus, batch)

    def perplexity(self, corpus: Corpus) -> float:
        loss = -sum(log_probs.sum(dtype=np.float64) for _, log_probs in self._each_batch(corpus))
        return perplexity_of(loss, int(corpus.lengths.sum()))
