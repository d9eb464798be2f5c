"""The options of `fit`, and those that `hran.train` adds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hran import checks
from hran.files import StrPath
from hran.loading import TOKENIZERS
from hran.model import Model
from hran.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from hran.training.state import Epoch

OPTIMIZERS = {"adam": 3e-3, "adadelta": 1.0}  # and their default rates
SCHEDULES = ("linear", "halving")
DROPOUT_PLACES = ("embedding", "words", "context", "state", "output")


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """
    epochs, max_minutes: training ends at whichever comes first. With neither, it ends when
        validation stalls if there is `patience`, and otherwise after one epoch.
    patience: stop after so many epochs without a better validation perplexity, and keep the best
        weights.
    batch_tokens: the most response tokens in an update.
    optimizer, learning_rate: "adam" (AdamW) at 0.003, or "adadelta" at 1.
    schedule: "linear" warms the rate up and takes it down to 0 at the end of training; "halving"
        halves it for each stalled epoch, or each third of `patience` if that is more.
        The default is linear if the end is known.
    weight_decay: of the matrices, as a share of the rate.
    max_grad_norm: the mean gradient of an update is clipped to this length.
    dropout: a rate, or rates for any of "embedding", "words", "context", "state" and "output".
    average: validate and keep a moving average of the weights.
    baseline: validate the first weights too, and keep them if no epoch is better.
    seed: of the order of the batches and of dropout.
    checkpoint, checkpoint_minutes: a file to write after each epoch, every so many minutes and on
        Ctrl-C, SIGTERM or SIGHUP.
    resume: go on from the checkpoint, if there is one, with its options wherever none is given.
    log: a file that gets a line of JSON for each epoch.
    callback: called with each `Epoch`. Returning False ends training.
    progress: show a progress bar and notices on standard error.
    comm: an mpi4py communicator whose ranks share each update.
    """

    epochs: int | None = None
    max_minutes: float | None = None
    patience: int | None = None
    batch_tokens: int = 1000
    optimizer: str = "adam"
    learning_rate: float | None = None
    schedule: str | None = None
    weight_decay: float = 0.01
    max_grad_norm: float = 1.0
    dropout: float | Mapping[str, float] = 0.2
    average: bool = False
    baseline: bool = False
    seed: int = 0
    checkpoint: StrPath | None = None
    checkpoint_minutes: float = 3.0
    resume: bool = False
    log: StrPath | None = None
    callback: Callable[[Epoch], bool | None] | None = None
    progress: bool = True
    comm: Any = None

    def __post_init__(self) -> None:
        for name in ("epochs", "patience"):
            if getattr(self, name) is not None:
                checks.whole(name, getattr(self, name), 1)
        for name in ("max_minutes", "learning_rate"):
            if getattr(self, name) is not None:
                checks.real(name, getattr(self, name), "(0, inf)")
        for name in ("average", "baseline", "resume", "progress"):
            checks.flag(name, getattr(self, name))
        checks.whole("batch_tokens", self.batch_tokens, 1, 1 << 31)
        checks.one_of("optimizer", self.optimizer, OPTIMIZERS)
        checks.real("weight_decay", self.weight_decay, "[0, inf)")
        checks.real("max_grad_norm", self.max_grad_norm, "(0, inf]")
        checks.real("checkpoint_minutes", self.checkpoint_minutes, "[0, inf]")
        checks.whole("seed", self.seed, 0)
        for place, rate in self.dropout_rates.items():
            checks.one_of("a place for dropout", place, DROPOUT_PLACES)
            checks.real("dropout", rate, "[0, 1)")
        if self.epochs is None and self.max_minutes is None and self.patience is None:
            object.__setattr__(self, "epochs", 1)
        if self.schedule is None:
            object.__setattr__(self, "schedule", self.usual_schedule)
        if checks.one_of("schedule", self.schedule, SCHEDULES) == "linear" != self.usual_schedule:
            raise ValueError("the linear schedule needs epochs or max_minutes")
        if self.resume and self.checkpoint is None:
            raise ValueError("resume needs a checkpoint's path")
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be callable, not {self.callback!r}")

    @property
    def usual_schedule(self) -> str:
        return "halving" if self.epochs is None and self.max_minutes is None else "linear"

    @property
    def peak_rate(self) -> float:
        return self.learning_rate or OPTIMIZERS[self.optimizer]

    @property
    def dropout_rates(self) -> dict[str, float]:
        if isinstance(self.dropout, Mapping):
            return dict(self.dropout)
        return dict.fromkeys(("embedding", "state", "output"), self.dropout)


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """
    output: where to save the model. Its checkpoint stands beside it until the run is over.
    overwrite: allow an existing `output`, checkpoint, `log` or `plot` to be replaced.
    valid: validation data. By default some of the training data is held out.
    speaker: whose turns to learn, or "all". By default the answering side, if there plainly is one.
    mask: replace e-mail addresses, phone numbers and long runs of digits by placeholders.
    tokenizer, vocab_size, lowercase: "subword", "word" or a tokenizer, and how to train one.
    init: a model or its path, to fine-tune a copy of.
    vectors: a word2vec or GloVe text file for the embeddings to start from.
    plot: a picture of the learning curve, drawn after each epoch.
    """

    output: StrPath | None = None
    overwrite: bool = False
    valid: Any = None
    speaker: str | None = None
    mask: bool = True
    tokenizer: str | Tokenizer = "subword"
    vocab_size: int | None = None
    lowercase: bool = False
    init: StrPath | Model[Any, Any] | None = None
    vectors: StrPath | None = None
    plot: StrPath | None = None
    precision: str = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        for name in ("overwrite", "mask", "lowercase"):
            checks.flag(name, getattr(self, name))
        if not isinstance(self.tokenizer, Tokenizer):
            checks.one_of("tokenizer", self.tokenizer, TOKENIZERS)
        checks.one_of("the precision of training", self.precision, ("auto", "float32", "bfloat16"))
