"""What the two models share: weights, scoring, training and saving."""

from __future__ import annotations

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from hran import checks, storage, vectors
from hran._core.decoder import Decoder
from hran._core.forcing import TeacherForcing
from hran._core.job import Job
from hran._core.team import Sweep
from hran.arrays import Floats, Ints
from hran.config import Config, LanguageModelConfig
from hran.data.batches import Batches
from hran.data.corpus import Corpus
from hran.decoding.options import SearchOptions
from hran.decoding.search import Request, Searcher
from hran.decoding.spelling import Spelling
from hran.engine import Engine, Workspace, resolve_precision
from hran.files import StrPath
from hran.text.tokenizer import Tokenizer
from hran.threads import resolve_threads
from hran.weights import FlatWeights, Layout, adopt, initial_weights

if TYPE_CHECKING:
    from hran.training.state import Epoch

ConfigT = TypeVar("ConfigT", Config, LanguageModelConfig)
Example = TypeVar("Example")  # what the model learns from: a dialogue, or a sentence

SCORED_AT_ONCE = 1536  # tokens for each thread, or fewer in a large model


@dataclass(frozen=True, eq=False)
class Score:
    """Natural logarithms. `token_log_probs` ends with that of `</s>`."""

    log_prob: float
    token_log_probs: Floats

    @classmethod
    def of(cls, token_log_probs: Floats) -> Score:
        return cls(float(token_log_probs.sum(dtype=np.float64)), token_log_probs)


def perplexity_of(loss: float, tokens: int) -> float:
    return math.inf if loss / tokens > 700 else math.exp(loss / tokens)


class Model(ABC, Generic[ConfigT, Example]):
    kind: ClassVar[str]
    config_type: ClassVar[type[Config | LanguageModelConfig]]

    def __init__(
        self,
        config: ConfigT,
        tokenizer: Tokenizer,
        *,
        weights: Mapping[str, Any] | None = None,
        seed: int = 0,
        precision: str = "auto",
        threads: int | None = None,
    ) -> None:
        """Without `weights`, they are drawn from `seed`. `threads` defaults to the CPUs at hand."""
        if not isinstance(config, self.config_type):
            raise TypeError(f"config must be a {self.config_type.__name__}, not {config!r}")
        if not isinstance(tokenizer, Tokenizer):
            raise TypeError(f"tokenizer must be an hran tokenizer, not {tokenizer!r}")
        self.config: ConfigT = config
        self.tokenizer = tokenizer
        layout = Layout(config.shapes(len(tokenizer)))
        if weights is None:
            weights = initial_weights(layout, checks.whole("seed", seed, 0))
        self._engine = Engine(
            adopt(layout, weights), resolve_precision(precision), resolve_threads(threads)
        )
        self._engine.pack()
        self.speaker: str | None = None  # whose turns it learnt, if the user named one
        self.unmasked_base = False  # whether it was tuned from a model that saw unmasked text
        self.history: list[Epoch] = []  # of the latest `fit`
        self._training = threading.Lock()

    @property
    def weights(self) -> Mapping[str, Floats]:
        """Copies of the weights, in float32, by name."""
        return self._engine.weights

    @property
    def precision(self) -> str:
        return self._engine.precision

    @property
    def threads(self) -> int:
        return self._engine.threads

    @property
    def parameter_count(self) -> int:
        return sum(map(math.prod, self._engine.weights.layout.shapes.values()))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.parameter_count:,} weights in {self.precision}>"

    @staticmethod
    @abstractmethod
    def _corpus(
        config: Any, tokenizer: Tokenizer, examples: Iterable[Any], skip_long: bool = False
    ) -> Corpus: ...

    @abstractmethod
    def _force(self, job: Job, corpus: Corpus, batch: Ints) -> tuple[TeacherForcing, list[Sweep]]:
        """Run some responses forward. Returns their sweep, and the sweeps that came before it."""

    def _log_probs(self, workspace: Workspace, corpus: Corpus, batch: Ints) -> Floats:
        return self._force(workspace.job(), corpus, batch)[0].log_probs()

    @property
    def _scored_at_once(self) -> int:
        """Tokens: enough to fill the products, and few enough that Ctrl-C is soon heard."""
        tokens = min(SCORED_AT_ONCE, SCORED_AT_ONCE * 850**2 // self.config.hidden_size**2)
        return tokens * min(self.threads, 16)

    def _each_batch(self, corpus: Corpus) -> Iterator[tuple[Ints, Floats]]:
        if len(corpus.responses):
            with self._engine.workspace() as workspace:
                for batch in Batches(corpus, self._scored_at_once):
                    yield batch, self._log_probs(workspace, corpus, batch)

    def _scores(self, corpus: Corpus) -> list[Score]:
        found: dict[int, Floats] = {}
        for batch, log_probs in self._each_batch(corpus):
            pieces = np.split(log_probs, np.cumsum(corpus.lengths[batch[:-1]]))
            found.update(zip(batch.tolist(), pieces, strict=True))
        return [Score.of(found[n]) for n in range(len(found))]

    @classmethod
    def _checked_corpus(
        cls, config: Any, tokenizer: Tokenizer, data: Iterable[Any], skip_long: bool = False
    ) -> Corpus:
        corpus = (
            data if isinstance(data, Corpus) else cls._corpus(config, tokenizer, data, skip_long)
        )
        if not len(corpus.responses):
            raise ValueError(
                "there is no response to learn or to score: a dialogue needs two turns or more"
                if cls.kind == "hran"
                else "there is no sentence to learn or to score"
            )
        return corpus

    def perplexity(self, data: Iterable[Example]) -> float:
        """e to the mean loss a token, with `</s>` and `<unk>` counted."""
        corpus = self._checked_corpus(self.config, self.tokenizer, data)
        loss = -sum(log_probs.sum(dtype=np.float64) for _, log_probs in self._each_batch(corpus))
        return perplexity_of(loss, int(corpus.lengths.sum()))

    def gradients(self, data: Iterable[Example]) -> tuple[float, dict[str, Floats]]:
        """The summed loss and its gradient for each weight, without dropout."""
        from hran.training.learner import Learner

        corpus, learner = self._checked_corpus(self.config, self.tokenizer, data), Learner(self)
        loss = sum(learner.add_gradient(corpus, batch) for batch in Batches(corpus, 1000))
        return loss, dict(FlatWeights(learner.layout, learner.gradient))

    def fit(
        self, data: Iterable[Example], *, valid: Iterable[Example] | None = None, **options: Any
    ) -> list[Epoch]:
        """Train on `data`, with the options of `hran.FitOptions`. Returns a record of each epoch.

        Other threads may use the model meanwhile. They see the weights of the last whole epoch.
        If the run is refused or diverges, the model is left as it was.
        """
        from hran.training.checkpoint import stored_options
        from hran.training.options import FitOptions
        from hran.training.ranks import Ranks
        from hran.training.trainer import Trainer

        to_corpus = partial(self._checked_corpus, self.config, self.tokenizer, skip_long=True)
        with Ranks(options.get("comm")) as ranks:
            settings = FitOptions(**options | ranks.decide(lambda: stored_options(options)))
            corpus, held_out = to_corpus(data), None if valid is None else to_corpus(valid)
            if not self._training.acquire(blocking=False):
                raise RuntimeError("this model is being trained already")
            try:
                return Trainer(self, corpus, held_out, settings, ranks).run()
            finally:
                self._training.release()

    def neighbours(
        self, word: str, count: int = 10, *, matrix: str = "embedding"
    ) -> list[tuple[str, float]]:
        """The tokens nearest to a word by cosine, in the "embedding" or the "output" matrix."""
        return vectors.neighbours(self._matrix(matrix), self.tokenizer, word, count)

    def export_vectors(self, path: StrPath, *, matrix: str = "embedding") -> None:
        """Write the "embedding" or the "output" matrix in word2vec's text format."""
        vectors.write_vectors(path, self.tokenizer.tokens, self._matrix(matrix))

    def _matrix(self, name: str) -> Floats:
        tied = checks.one_of("matrix", name, ("embedding", "output")) == "embedding"
        return self.weights["embedding" if tied or self.config.tie_embeddings else "output.weight"]

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(self.tokenizer)

    def _searcher(self, options: dict[str, Any]) -> Searcher:
        return Searcher(self._spelling, SearchOptions(**options))

    def _stream(
        self, searcher: Searcher, make_decoder: Callable[[Job], Decoder], request: Request
    ) -> Iterator[str]:
        with self._engine.workspace() as workspace:
            yield from searcher.stream(make_decoder(workspace.job()), request)

    def save(self, path: StrPath, *, precision: str = "float32") -> None:
        """Write the weights, config and tokenizer to one file: in float32, or smaller in int8."""
        checks.one_of("precision", precision, ("float32", "int8"))
        weights = self._engine.weights
        tensors = storage.to_int8(weights) if precision == "int8" else dict(weights)
        storage.write_model(path, self, tensors)

    def __reduce__(self) -> tuple[Any, ...]:
        restore = partial(
            type(self), weights=dict(self.weights), precision=self.precision, threads=self.threads
        )
        state: dict[str, Any] = {"speaker": self.speaker, "history": self.history}
        state["unmasked_base"] = self.unmasked_base
        return restore, (self.config, self.tokenizer), state
