"""The defaults of `hran.train`, and the presets. docs/training.md says how they were chosen."""

from __future__ import annotations

import math
from typing import Any

from hran import checks
from hran.data.corpus import Corpus
from hran.model import Model

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "hran": {
        "paper": {
            "embedding_size": 620,
            "hidden_size": 1000,
            "attention_size": 1000,
            "max_context": 4,
            "tie_embeddings": False,
            "tokenizer": "word",
            "vocab_size": 40_000,
            "batch_tokens": 1900,  # about 128 responses
            "optimizer": "adadelta",
            "schedule": "halving",
            "dropout": 0.0,
            "weight_decay": 0.0,
            "average": False,
        }
    },
    "language_model": {
        "classic": {
            "embedding_size": 100,
            "hidden_size": 100,
            "tie_embeddings": False,
            "tokenizer": "word",
            "vocab_size": 8000,
        }
    },
}
# The rates are for a hidden size of 256 and batches of 1,000 tokens.
TUNED: dict[str, dict[str, Any]] = {
    "hran": {"dropout": 0.15, "weight_decay": 0.1, "learning_rate": 3e-3},
    "language_model": {"dropout": 0.35, "weight_decay": 0.08, "learning_rate": 7.5e-3},
}
HIDDEN_SIZES = {"hran": 256, "language_model": 384}
PATIENCE = 3
PATIENCE_UPDATES = 450  # at least: a small corpus sits on a plateau until attention takes hold
UPDATES_AN_EPOCH = 150  # that a small corpus gets, by smaller batches
BATCH_TOKENS = (64, 1000)  # the least and the most
MOST_BATCH_GAIN = 2  # of the rate, which goes with the root of the batch's size
LARGEST_RATE = 0.01
FINE_TUNING_SHARE = 0.3  # of the rate
UPDATES_WITHOUT_VALIDATION = 500


def with_preset(kind: str, options: dict[str, Any]) -> dict[str, Any]:
    """What the user gave, over the preset. An option that is None was not given."""
    given = {name: value for name, value in options.items() if value is not None}
    if "preset" not in given:
        return given
    return PRESETS[kind][checks.one_of("preset", given.pop("preset"), PRESETS[kind])] | given


def with_sizes(kind: str, sizes: dict[str, Any]) -> dict[str, Any]:
    """The other sizes follow the hidden size. Embeddings are tied wherever they can be."""
    hidden = checks.whole(
        "hidden_size", sizes.get("hidden_size", HIDDEN_SIZES[kind]), 1, checks.MOST_UNITS
    )
    if kind == "hran":
        return {"embedding_size": hidden, "attention_size": hidden} | sizes
    tied = sizes.get("embedding_size", hidden) == hidden
    return {"hidden_size": hidden, "embedding_size": hidden, "tie_embeddings": tied} | sizes


def for_fitting(
    model: Model[Any, Any],
    corpus: Corpus,
    valid: Corpus | None,
    fine_tuning: bool,
    given: dict[str, Any],
) -> dict[str, Any]:
    least, most = BATCH_TOKENS
    options = TUNED[model.kind] | {"average": True}
    tokens = int(corpus.lengths.sum())
    batch = given.get("batch_tokens", min(most, max(least, tokens // UPDATES_AN_EPOCH)))
    options["batch_tokens"], updates = batch, max(1, tokens / batch)
    if valid is not None:
        options["patience"] = max(PATIENCE, round(PATIENCE_UPDATES / updates))
        options["baseline"] = fine_tuning
    elif "max_minutes" not in given:
        options["epochs"] = math.ceil(UPDATES_WITHOUT_VALIDATION / updates)
    if given.get("optimizer", "adam") == "adam":
        scale = 256 / model.config.hidden_size * min(MOST_BATCH_GAIN, math.sqrt(batch / most))
        rate = min(LARGEST_RATE, options["learning_rate"] * scale)
        options["learning_rate"] = rate * (FINE_TUNING_SHARE if fine_tuning else 1)
    else:
        del options["learning_rate"]
    return options | given
