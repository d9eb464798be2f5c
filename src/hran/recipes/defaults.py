"""The defaults of `hran.train`, and the presets. docs/training.md says how they were chosen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hran.data.corpus import Corpus
from hran.recipes.options import LanguageTrainOptions, TrainOptions

PAPER = TrainOptions(
    embedding_size=620,
    hidden_size=1000,
    attention_size=1000,
    max_context=4,
    copy=False,
    tie_embeddings=False,
    tokenizer="word",
    vocab_size=40_000,
    batch_tokens=1900,  # about 128 responses
    optimizer="adadelta",
    schedule="halving",
    dropout=0.0,
    weight_decay=0.0,
    average=False,
)
CLASSIC = LanguageTrainOptions(
    embedding_size=100, hidden_size=100, tie_embeddings=False, tokenizer="word", vocab_size=8000
)

PATIENCE = 3
PATIENCE_UPDATES = 450  # at least: a small corpus sits on a plateau until attention takes hold
UPDATES_AN_EPOCH = 150  # that a small corpus gets, by smaller batches
BATCH_TOKENS = (64, 1000)  # the least and the most
MOST_BATCH_GAIN = 2  # of the rate, which goes with the root of the batch's size
LARGEST_RATE = 0.01
FINE_TUNING_SHARE = 0.3  # of the rate
UPDATES_WITHOUT_VALIDATION = 500


@dataclass(frozen=True)
class Defaults:
    """Of one kind of model. The rate is for a hidden size of 256 and batches of 1,000 tokens."""

    hidden_size: int
    dropout: float
    dropout_ramp: float
    weight_decay: float
    learning_rate: float
    preset: Mapping[str, Any]

    def for_fitting(
        self,
        hidden_size: int,
        corpus: Corpus,
        validates: bool,
        fine_tuning: bool,
        given: dict[str, Any],
    ) -> dict[str, Any]:
        least, most = BATCH_TOKENS
        options = {"dropout": self.dropout, "weight_decay": self.weight_decay, "average": True}
        if "dropout" not in given:
            options["dropout_ramp"] = self.dropout_ramp
        tokens = int(corpus.lengths.sum())
        batch = given.get("batch_tokens", min(most, max(least, tokens // UPDATES_AN_EPOCH)))
        options["batch_tokens"], updates = batch, max(1, tokens / batch)
        if validates:
            options["patience"] = max(PATIENCE, round(PATIENCE_UPDATES / updates))
            options["baseline"] = fine_tuning
        elif "max_minutes" not in given:
            options["epochs"] = math.ceil(UPDATES_WITHOUT_VALIDATION / updates)
        if given.get("optimizer", "adam") == "adam":
            scale = 256 / hidden_size * min(MOST_BATCH_GAIN, math.sqrt(batch / most))
            rate = min(LARGEST_RATE, self.learning_rate * scale)
            options["learning_rate"] = rate * (FINE_TUNING_SHARE if fine_tuning else 1)
        return options | given


FOR_DIALOGUES = Defaults(
    256, dropout=0.15, dropout_ramp=4, weight_decay=0.06, learning_rate=5e-3, preset=PAPER
)
FOR_SENTENCES = Defaults(
    384, dropout=0.35, dropout_ramp=0, weight_decay=0.08, learning_rate=7.5e-3, preset=CLASSIC
)
