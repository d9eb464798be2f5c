"""The defaults of `hran.train`, and the presets. docs/training.md says how they were chosen."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hran.data.corpus import Corpus
from hran.networks.network import Network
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
    output_sample=0,
    shallow_share=0.0,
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
OUTPUT_SAMPLE = 1000  # tokens, of a vocabulary that has several times as many
SHALLOW_SHARE = 0.8  # of a run against the clock
# The usual size needs time for so many tokens, or else for so many epochs.
ENOUGH_TOKENS, ENOUGH_EPOCHS = 10_000_000, 8
SIZE_STEP, LEAST_SIZE = 32, 96


@dataclass(frozen=True)
class Defaults:
    """Of one kind of model. The rate is for a hidden size of 256 and batches of 1,000 tokens.

    Training on a token takes as long as `cost` multiply-adds at the machine's peak.
    """

    hidden_size: int
    dropout: float
    dropout_ramp: float
    weight_decay: float
    learning_rate: float
    cost: float
    preset: Mapping[str, Any]

    def size_for(self, multiply_adds: float, corpus: Corpus) -> int:
        """The hidden size that does best with so much work. A token's cost goes with its square."""
        tokens = multiply_adds / self.cost
        epochs = tokens / int(corpus.lengths.sum())
        share = max((tokens / ENOUGH_TOKENS) ** 0.25, (epochs / ENOUGH_EPOCHS) ** 0.5)
        return max(LEAST_SIZE, SIZE_STEP * round(self.hidden_size * min(1, share) / SIZE_STEP))

    def for_fitting(
        self,
        network: Network[Any],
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
        if network.vocabulary > 3 * OUTPUT_SAMPLE:
            options["output_sample"] = OUTPUT_SAMPLE
        if "max_minutes" in given and not fine_tuning:
            options["shallow_share"] = SHALLOW_SHARE
        if validates:
            options["patience"] = max(PATIENCE, round(PATIENCE_UPDATES / updates))
            options["baseline"] = fine_tuning
        elif "max_minutes" not in given:
            options["epochs"] = math.ceil(UPDATES_WITHOUT_VALIDATION / updates)
        if given.get("optimizer", "adam") == "adam":
            scale = min(MOST_BATCH_GAIN, math.sqrt(batch / most))
            rate = min(LARGEST_RATE, self.learning_rate * scale * 256 / network.config.hidden_size)
            options["learning_rate"] = rate * (FINE_TUNING_SHARE if fine_tuning else 1)
        return options | given


FOR_DIALOGUES = Defaults(
    256,
    dropout=0.15,
    dropout_ramp=4,
    weight_decay=0.06,
    learning_rate=5e-3,
    cost=15e6,
    preset=PAPER,
)
FOR_SENTENCES = Defaults(
    384,
    dropout=0.35,
    dropout_ramp=0,
    weight_decay=0.08,
    learning_rate=7.5e-3,
    cost=6e6,
    preset=CLASSIC,
)
