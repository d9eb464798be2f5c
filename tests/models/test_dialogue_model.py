"""HRAN's scores, gradients and attention, against the reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import hran
from helpers import (
    assert_gradients,
    random_dialogues,
    random_model,
    shop_dialogues,
    text,
    texts,
)
from hran.runtime.weights import FlatWeights
from hran.training.learner import Learner
from hran.training.options import DROPOUT_PLACES
from reference import HranReference, dialogue_log_probs

SETTINGS = [
    {},
    {"tie_embeddings": False},
    {"utterance_feedback": False},
    {"word_attention": False},
    {"utterance_attention": False},
    {"word_attention": False, "utterance_attention": False},
    {"flat_context": True},
]
sizes = st.integers(1, 50)


def assert_scores(model, dialogues, error=2e-4):
    wanted = dialogue_log_probs(model.weights, model.config, dialogues)
    pairs = [(texts(d[:n]), text(d[n])) for d in dialogues for n in range(1, len(d))]
    for score, log_probs in zip(model.score_batch(*zip(*pairs, strict=True)), wanted, strict=True):
        assert_allclose(score.token_log_probs, log_probs, 0, error)
        assert_allclose(score.log_prob, log_probs.sum(), 0, error * len(log_probs))
    perplexity = model.perplexity(map(texts, dialogues))
    assert_allclose(np.log(perplexity), -np.concatenate(wanted).mean(), 0, error)


def assert_model_gradients(model, dialogues, **tolerance):
    def loss(weights):
        return -np.concatenate(dialogue_log_probs(weights, model.config, dialogues)).sum()

    value, gradients = model.gradients(map(texts, dialogues))
    assert_allclose(value, loss(model.weights), 1e-4)
    assert_gradients(gradients, model.weights, loss, **tolerance)


@settings(max_examples=6)
@given(e=sizes, h=sizes, a=sizes, vocabulary=st.integers(4, 1100), seed=st.integers(0, 99))
def test_scores_at_any_size(kernel_set, threads, e, h, a, vocabulary, seed):
    model = random_model(hran.Config(e, h, a, 3), vocabulary, seed, threads=threads)
    assert_scores(model, random_dialogues(vocabulary, longest=19, seed=seed))


@settings(max_examples=2)
@given(e=sizes, h=sizes, a=sizes, seed=st.integers(0, 99))
def test_gradients_at_any_size(kernel_set, e, h, a, seed):
    model = random_model(hran.Config(e, h, a, 2), seed=seed)
    assert_model_gradients(model, random_dialogues(40, (4,), 4, seed))


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_each_ablation_follows_the_reference(setting):
    model = random_model(hran.Config(7, 18, 5, 3, **setting))
    assert_scores(model, random_dialogues(40))
    assert_model_gradients(model, random_dialogues(40, (2, 5), 3))


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_threads_change_gradients_by_rounding_at_most(threads, setting):
    config, data = hran.Config(20, 37, 33, 4, **setting), list(map(texts, random_dialogues(600)))
    loss, wanted = random_model(config, 600, threads=1).gradients(data)
    found = random_model(config, 600, threads=threads).gradients(data)
    assert found[0] == pytest.approx(loss, 1e-6)
    for name, gradient in found[1].items():
        assert_allclose(gradient, wanted[name], 0, 1e-5 * abs(wanted[name]).max(), err_msg=name)


def test_a_batch_wider_than_a_tick_is_the_sum_of_its_parts():
    model, data = random_model(threads=1), list(map(texts, random_dialogues(40, [3] * 210, 1)))
    whole, parts = model.gradients(data), [model.gradients(data[n::10]) for n in range(10)]
    assert whole[0] == pytest.approx(sum(loss for loss, _ in parts), 1e-6)
    for name, gradient in whole[1].items():
        assert_allclose(gradient, sum(part[name] for _, part in parts), 1e-3, 1e-3, err_msg=name)


def test_gradients_through_a_long_utterance_that_is_visited_often():
    model = random_model(hran.Config(3, 4, 3), gain=1)
    assert_model_gradients(model, [[[3 + n % 30 for n in range(270)], [5, 6] * 26]])


@pytest.mark.parametrize(
    "large", [["word_weight"], ["decoder_weight"], ["word_weight", "decoder_weight"]]
)
def test_attention_far_beyond_the_range_of_exp(kernel_set, large):
    def saturate(weights):
        for part in large:
            weights[f"word_attention.{part}"] *= 200

    model = random_model(gain=1, change=saturate)
    assert_scores(model, random_dialogues(40), 5e-3)
    assert_model_gradients(model, random_dialogues(40, (3,), 3), step=1e-7, tolerance=2e-2)


@pytest.mark.parametrize("place", DROPOUT_PLACES)
@pytest.mark.parametrize("copy", [False, True])
def test_dropout_has_the_gradient_of_its_own_loss(place, copy):
    model = random_model(hran.Config(12, 20, 9, copy=copy), gain=1)
    data = [["w3 w4 w5", "w6 w4", "w8 w4 w5"]]
    corpus = model.encode(data)

    def run(weights, rate=0.4):
        learner = Learner(
            hran.HRAN(model.config, model.tokenizer, weights=weights, precision="float32").network
        )
        loss = learner.add_gradient(corpus, np.arange(2), {place: rate}, seed=1)
        return loss, dict(FlatWeights(learner.layout, learner.gradient))

    loss, gradients = run(model.weights)
    assert loss != run(model.weights, 0)[0]
    assert_gradients(gradients, model.weights, lambda w: run(w)[0], step=2e-3, tolerance=0.1)


@pytest.mark.parametrize("precision", ["bfloat16", "int16", "int8"])
def test_lower_precisions_stay_close(kernel_set, threads, precision):
    model = random_model(hran.Config(24, 40, 33), 90, gain=1, precision=precision, threads=threads)
    assert_scores(model, random_dialogues(90), 0.06)


@pytest.mark.parametrize("precision", ["bfloat16", "int16"])
def test_gradients_in_16_bits_stay_close(kernel_set, threads, precision):
    config, data = hran.Config(24, 40, 33), list(map(texts, random_dialogues(40)))
    exact = random_model(config, gain=1).gradients(data)[1]
    rounded = random_model(config, gain=1, precision=precision, threads=threads).gradients(data)[1]
    for name, wanted in exact.items():
        assert np.linalg.norm(rounded[name] - wanted) < 0.05 * np.linalg.norm(wanted) + 1e-3, name


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int16", "int8"])
def test_batch_mates_and_threads_do_not_change_a_score(threads, precision):
    config, dialogues = hran.Config(20, 37, 33), list(map(texts, random_dialogues(40, longest=30)))
    alone = random_model(config, precision=precision, threads=1)
    model = random_model(config, precision=precision, threads=threads)
    together = model.score_batch([d[:-1] for d in dialogues], [d[-1] for d in dialogues])
    for (*context, response), score in zip(dialogues, together, strict=True):
        assert_array_equal(score.token_log_probs, alone.score(context, response).token_log_probs)


def test_attention_is_the_references(kernel_set, threads):
    model = random_model(hran.Config(12, 20, 9, 4), threads=threads)
    *context, response = random_dialogues(40, (6,), 20)[0]
    found = model.attention(texts(context), text(response))
    reference = HranReference(model.weights, model.config, context)
    reference.log_probs(response)
    assert_allclose(found.utterances, reference.betas, 0, 1e-5)
    for words, wanted in zip(found.words, zip(*reference.alphas, strict=True), strict=True):
        assert_allclose(words, wanted, 0, 1e-5)
    assert "".join(found.context_tokens[0]) == f" {text(context[1])}</s>"
    assert len(found.response_tokens) == len(found.utterances) == len(response) + 1


def test_it_learns_a_reply_that_depends_on_words_three_turns_back(shop):
    dialogues = shop_dialogues()  # five of which it was not trained on
    replies = shop.generate_batch([dialogue[:3] for dialogue in dialogues])
    assert [reply.text for reply in replies] == [dialogue[3] for dialogue in dialogues]


def test_a_bare_string_is_one_utterance_and_old_turns_are_dropped():
    model = random_model(hran.Config(8, 8, 8, max_context=1))
    assert model.generate("w3 w4") == model.generate(["w9", "w3 w4"])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.generate([]), ValueError, "context is empty"),
        (lambda m: m.score(["", " "], "w3"), ValueError, "context is empty"),
        (lambda m: m.generate(["w3", 4]), TypeError, "must be a string"),
        (lambda m: m.generate(None), TypeError, "must be a list"),
        (lambda m: m.generate_batch("w3"), TypeError, "must be a list"),
        (lambda m: m.score_batch(["w3"], []), ValueError, "1 contexts were given, but 0"),
        (lambda m: m.perplexity(["w3", "w4"]), TypeError, "a dialogue must be a list"),
        (lambda m: m.perplexity([["w3"]]), ValueError, "two turns or more"),
        (lambda m: hran.Config(hidden_size=0), ValueError, "hidden_size must be from 1"),
        (lambda m: hran.Config(hidden_size=2.0), TypeError, "whole number"),
        (lambda m: hran.HRAN(m.config, m.tokenizer, weights={}), ValueError, "missing: bridge"),
        (lambda m: hran.HRAN(hran.Config(), m.tokenizer, weights=m.weights), ValueError, "shape"),
        (lambda m: hran.HRAN(m.config, m.tokenizer, precision="half"), ValueError, "precision"),
        (lambda m: random_model(precision="int8").fit([["w3", "w4"]]), ValueError, "inference"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(random_model())
