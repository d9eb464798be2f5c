"""What the two models share: weights, scoring, training and their file."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, ClassVar, Literal, Self, Unpack

import numpy as np

from hran.common import checks
from hran.common.arrays import Floats
from hran.common.files import StrPath
from hran.data.corpus import Corpus
from hran.data.dialogue import mark_responses
from hran.data.hiding import cast_of
from hran.models import provenance, tokenizer_file, vectors
from hran.models.calibration import Calibration
from hran.networks.config import Config, LanguageModelConfig
from hran.networks.first_weights import initial_weights
from hran.networks.network import Network
from hran.runtime import tensor_file
from hran.runtime.engine import Engine, Precision, resolve_precision
from hran.runtime.tensor_file import FileWeights, ModelFile, Tensors
from hran.runtime.threads import resolve_threads
from hran.runtime.weights import Layout, adopt
from hran.text.tokenizer import Tokenizer
from hran.training.checkpoint import stored_options
from hran.training.learner import gradients
from hran.training.options import FitOptions, settle_fit
from hran.training.ranks import Ranks
from hran.training.state import Epoch
from hran.training.trainer import Owner, Trainer

Matrix = Literal["embedding", "output"]


@dataclass(frozen=True, eq=False)
class Score:
    """Natural logarithms. `token_log_probs` ends with that of `</s>`."""

    log_prob: float
    token_log_probs: Floats


def score_of(token_log_probs: Floats) -> Score:
    return Score(float(token_log_probs.sum(dtype=np.float64)), token_log_probs)


class Model[ConfigT: (Config, LanguageModelConfig), Example](ABC):
    """A network with its tokenizer. Any number of threads may share one."""

    kind: ClassVar[str]  # its name in a file
    config_type: ClassVar[Any]
    network_type: ClassVar[Any]
    config: ConfigT
    network: Network[ConfigT]

    def __init__(
        self,
        config: ConfigT,
        tokenizer: Tokenizer,
        *,
        weights: Mapping[str, Any] | None = None,
        seed: int = 0,
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        """Without `weights`, they are drawn from `seed`. `threads` defaults to the CPUs at hand."""
        if not isinstance(config, self.config_type):
            raise TypeError(f"config must be a {self.config_type.__name__}, not {config!r}")
        if not isinstance(tokenizer, Tokenizer):
            raise TypeError(f"tokenizer must be an hran tokenizer, not {tokenizer!r}")
        self.config = config
        self.tokenizer = tokenizer
        layout = Layout(config.shapes(len(tokenizer)))
        if weights is None:
            weights = initial_weights(layout, checks.whole("seed", seed, 0))
        engine = Engine(adopt(layout, weights), precision, resolve_threads(threads))
        engine.pack()
        self.network = self.network_type(config, engine)
        self.speaker: str | None = None  # whose turns it learnt, if the user named one
        self.unmasked_base = False  # whether it was tuned from a model that saw unmasked text
        self.history: list[Epoch] = []  # of the latest `fit`
        self.record: dict[str, Any] = {}  # hran's version, the options and the data of that
        self.calibration = Calibration()  # of its suggestions; `fit` makes it stale
        self._training = threading.Lock()

    @property
    def weights(self) -> Mapping[str, Floats]:
        """Copies of the weights, in float32, by name."""
        return self.network.weights

    @property
    def precision(self) -> str:
        """The number format of its replies and scores, with "auto" settled."""
        return self.network.precision

    @property
    def threads(self) -> int:
        """The most threads that a call uses."""
        return self.network.threads

    @property
    def parameter_count(self) -> int:
        """The number of weights."""
        return sum(map(math.prod, self.network.weights.layout.shapes.values()))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.parameter_count:,} weights in {self.precision}>"

    @staticmethod
    @abstractmethod
    def _dialogues(data: Iterable[Any]) -> Iterable[Sequence[str]]: ...

    def encode(self, data: Iterable[Example], skip_long: bool = False) -> Corpus:
        """Examples as ids. With `skip_long`, a turn past the limit is left out, not refused."""
        details, config = self.tokenizer.details, self.config
        hidden = ((cast_of(details, d).turns, mark_responses(d)[1]) for d in self._dialogues(data))
        return Corpus.build(self.tokenizer, hidden, config.depth, config.copy, skip_long)

    def _corpus(self, data: Iterable[Any], skip_long: bool = False) -> Corpus:
        if isinstance(data, Corpus):
            return data.checked()
        return self.encode(data, skip_long).checked()

    def perplexity(self, data: Iterable[Example]) -> float:
        """e to the mean loss a token, with `</s>` and `<unk>` counted."""
        return self.network.perplexity(self._corpus(data))

    def gradients(self, data: Iterable[Example]) -> tuple[float, dict[str, Floats]]:
        """The summed loss and its gradient for each weight, without dropout."""
        return gradients(self.network, self._corpus(data))

    def fit(
        self,
        data: Iterable[Example],
        *,
        valid: Iterable[Example] | None = None,
        **options: Unpack[FitOptions],
    ) -> list[Epoch]:
        """Train on `data`, and return a record of each epoch.

        Other threads may use the model meanwhile. They see the weights of the last whole epoch.
        If the run is refused or diverges, the model is left as it was.
        """
        with Ranks(options.get("comm")) as ranks:
            settings = settle_fit({**options, **ranks.decide(lambda: stored_options(options))})
            corpus = self._corpus(data, skip_long=True)
            held_out = None if valid is None else self._corpus(valid, skip_long=True)
            if not self._training.acquire(blocking=False):
                raise RuntimeError("this model is being trained already")
            before, owner = (self.network, self.history), Owner(self._adopt, self._write)
            earlier, self.record = self.record, provenance.of_fit(self.record, settings, corpus)
            try:
                return Trainer(self.network, corpus, held_out, settings, ranks, owner).run()
            except FloatingPointError:
                self._adopt(*before)
                raise
            finally:
                if self.network is before[0]:
                    self.record = earlier
                else:
                    self.calibration = Calibration()
                self._training.release()

    def _adopt(self, network: Network[ConfigT], history: list[Epoch]) -> None:
        self.network, self.history = network, history

    def neighbours(
        self, word: str, count: int = 10, *, matrix: Matrix = "embedding"
    ) -> list[tuple[str, float]]:
        """The tokens nearest to a word by cosine, in the "embedding" or the "output" matrix."""
        return vectors.neighbours(self._matrix(matrix), self.tokenizer, word, count)

    def export_vectors(self, path: StrPath, *, matrix: Matrix = "embedding") -> None:
        """Write the "embedding" or the "output" matrix in word2vec's text format."""
        vectors.write_vectors(path, self.tokenizer.tokens, self._matrix(matrix))

    def _matrix(self, name: str) -> Floats:
        tied = checks.one_of("matrix", name, ("embedding", "output")) == "embedding"
        return self.weights["embedding" if tied or self.config.tie_embeddings else "output.weight"]

    def save(self, path: StrPath, *, precision: Literal["float32", "int8"] = "float32") -> None:
        """Write the weights, config and tokenizer to one file: in float32, or smaller in int8."""
        small = checks.one_of("precision", precision, ("float32", "int8")) == "int8"
        self._write(path, tensor_file.to_int8(self.weights) if small else dict(self.weights), {})

    def _write(self, path: StrPath, tensors: Tensors, more: dict[str, Any]) -> None:
        settings, vocabulary = tokenizer_file.parts_of(self.tokenizer)
        description: dict[str, Any] = {
            "model": self.kind,
            "config": asdict(self.config),
            "tokenizer": settings,
        }
        description |= {"speaker": self.speaker, "unmasked_base": self.unmasked_base}
        description |= {"record": self.record, "history": list(map(asdict, self.history))}
        description["calibration"], table = self.calibration.parts()
        tensor_file.write(path, description | more, tensors | vocabulary | table)

    @classmethod
    def load(
        cls, path: StrPath | ModelFile, *, precision: Precision = "auto", threads: int | None = None
    ) -> Self:
        """As `hran.load`, but the file must hold this kind of model."""
        resolve_precision(precision)  # so that a wrong one is not taken for damage to the file
        threads = resolve_threads(threads)
        file = path if isinstance(path, ModelFile) else ModelFile(path)
        if (kind := file.description.get("model")) != cls.kind:
            raise ValueError(f"{file.path} holds a model of kind {kind}, not {cls.__name__}")
        with file.interpreting():
            config = cls.config_type(**file.description["config"])
            tokenizer = tokenizer_file.tokenizer_in(file)
            weights = FileWeights(Layout(config.shapes(len(tokenizer))), file)
            speaker, record = file.description["speaker"], dict(file.description.get("record", {}))
            history = [Epoch(**epoch) for epoch in file.description.get("history", [])]
            calibration = Calibration.read(file, len(tokenizer))
        model = cls(config, tokenizer, weights=weights, precision=precision, threads=threads)
        model.speaker, model.unmasked_base = speaker, bool(file.description.get("unmasked_base"))
        model.record, model.history, model.calibration = record, history, calibration
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        settings = {"precision": self.network.engine.asked_precision, "threads": self.threads}
        restore = partial(type(self), weights=dict(self.weights), **settings)  # type: ignore[arg-type]
        kept = ("speaker", "unmasked_base", "history", "record", "calibration")
        state = {name: vars(self)[name] for name in kept}
        return restore, (self.config, self.tokenizer), state
