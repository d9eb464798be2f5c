"""What `hran.train` chooses for itself."""

import numpy as np
import pytest

import hran
from helpers import COLOURS, ITEMS, shop_dialogues
from hran.recipes import first_vectors, training
from hran.recipes.defaults import FOR_DIALOGUES

WORDS = {"tokenizer": "word", "mask": False, "progress": False, "epochs": 1}


@pytest.mark.parametrize(
    ("tokens", "options", "size"),
    [
        (1e9, {}, 256),
        (10_000, {}, 256),  # which are many epochs here
        (2_000, {}, 160),
        (10, {}, 96),
        (10, {"hidden_size": 20}, 20),
        (10, {"embedding_size": 20}, 256),
        (10, {"max_minutes": None}, 256),
    ],
)
def test_the_size_follows_the_time(monkeypatch, tokens, options, size):
    pace = tokens * FOR_DIALOGUES.cost / 60
    monkeypatch.setattr(training, "multiply_adds_a_second", lambda _threads: pace)
    model = hran.train(shop_dialogues(), **WORDS | {"max_minutes": 1} | options)
    assert (model.config.hidden_size, model.config.attention_size) == (size, size)


def test_words_that_keep_like_company_start_alike(monkeypatch):
    monkeypatch.setattr(first_vectors, "LEAST_TOKENS", 0)
    model = hran.train(shop_dialogues(), hidden_size=32, learning_rate=1e-9, **WORDS)
    for kind in (COLOURS, ITEMS):
        assert {word for word, _ in model.neighbours(kind[0], 4)} <= set(kind)
    assert len(np.unique(model.weights["embedding"], axis=0)) == len(model.tokenizer)
