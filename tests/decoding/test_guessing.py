"""The searches behind suggestions, against the plain reference."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hran
from helpers import random_dialogues, random_model
from hran.decoding import guessing
from hran.decoding.guessing import DRAWS, Completer, Drawer
from hran.decoding.search import Request
from hran.text.tokenizer import EOS
from reference import HranReference


def talkative(seed, copy, ending=3, **options):
    def end_soon(weights):
        weights["output.bias"][: EOS + 1] += [-30, -30, ending]

    return random_model(hran.Config(12, 20, 9, copy=copy), 12, seed, 3.0, end_soon, **options)


def request_for(context, **start):
    return Request([[*ids, EOS] for ids in context], **start)


@given(seed=st.integers(0, 99), copy=st.booleans())
def test_every_draw_is_counted_once_with_its_own_probabilities(kernel_set, seed, copy):
    model, (context,) = talkative(seed, copy), random_dialogues(12, (2,), seed=seed)
    (beam,) = Drawer(model.network, model.tokenizer.spelling_table).finish([request_for(context)])
    assert sum(found.draws for found in beam) == DRAWS
    assert len({found.ids for found in beam}) == len(beam)
    reference = HranReference(model.weights, model.config, context)
    for found in beam[:3]:
        expected = reference.log_probs([n for n in found.ids if n != EOS])[: len(found.ids)]
        assert found.log_probs == pytest.approx(expected, abs=2e-4)


def test_first_tokens_are_drawn_in_proportion_and_whatever_the_batch_mates(threads, monkeypatch):
    monkeypatch.setattr(guessing, "TEMPERATURE", 1.0)
    monkeypatch.setattr(guessing, "LONGEST_DRAW", 3)
    model, contexts = talkative(1, False, -30, threads=threads), random_dialogues(12, (1, 2, 3))
    drawer = Drawer(model.network, model.tokenizer.spelling_table)
    for context, beam in zip(
        contexts, drawer.finish(list(map(request_for, contexts))), strict=True
    ):
        (alone,) = drawer.finish([request_for(context)])
        assert [(f.ids, f.draws) for f in beam] == [(f.ids, f.draws) for f in alone]
        reference = HranReference(model.weights, model.config, context)
        chances = np.exp([reference.log_probs([n])[0] for n in range(3, 12)])
        counts = [sum(f.draws for f in beam if f.ids[0] == n) for n in range(3, 12)]
        np.testing.assert_allclose(counts, DRAWS * chances / chances.sum(), atol=2)


@given(seed=st.integers(0, 99), copy=st.booleans())
def test_a_completion_is_greedy_and_ends_once_it_is_unlikely(kernel_set, seed, copy):
    model, (context,) = talkative(seed, copy), random_dialogues(12, (2,), seed=seed)
    completer = Completer(model.network, model.tokenizer.spelling_table)
    found, spaces = completer.complete(request_for(context, forced=(5, 6)), None)
    reference = HranReference(model.weights, model.config, context)
    words = [n for n in found.ids if n != EOS]
    assert found.ids[:2] == (5, 6)
    expected = reference.log_probs(words)[2 : len(found.ids)]
    assert found.log_probs[2:] == pytest.approx(expected, abs=2e-4)
    assert sum(expected[:-1]) >= math.log(guessing.LEAST_LIKELY) - 1e-3
    first = [reference.log_probs([5, 6, n])[2] for n in range(3, 12)]  # each begins with a space
    assert expected[0] == pytest.approx(max(first), abs=1e-6)
    assert spaces[0] == pytest.approx(np.exp(first).sum(), abs=2e-3)
