"""How an update does less: a sample of the output layer, and shallow attention."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hran
from helpers import assert_same_weights, random_dialogues, random_model, texts
from hran.runtime.weights import FlatWeights
from hran.training.learner import Learner
from hran.training.sampling import OutputSampler

DATA = list(map(texts, random_dialogues(30, (3, 6, 5))))
CONFIGS = [hran.Config(12, 20, 9, copy=True), hran.Config(12, 20, 9, tie_embeddings=False)]


def update(model, **shortcuts):
    learner, corpus = Learner(model.network), model.encode(DATA)
    loss = learner.add_gradient(corpus, np.arange(len(corpus.responses)), **shortcuts)
    return loss, FlatWeights(learner.layout, learner.gradient)


def assert_same_update(found, wanted):
    assert_allclose(found[0], wanted[0], 1e-5)
    for name, gradient in wanted[1].items():
        assert_allclose(found[1][name], gradient, 1e-3, 1e-4, err_msg=name)


@pytest.mark.parametrize("config", CONFIGS, ids=["copying", "untied"])
def test_a_sample_is_the_whole_layer_with_other_biases(kernel_set, threads, config):
    model = random_model(config, 1500, threads=threads)
    corpus = model.encode(DATA)
    sampler = OutputSampler(corpus, 1500, 600)
    tokens, lifts = sampler.draw(corpus.gather_targets(np.arange(len(corpus.responses)))[0], 5)
    assert 512 < len(tokens) < 700
    bias = np.full(1500, -1e4, np.float32)
    bias[tokens] = model.weights["output.bias"][tokens] + lifts
    twin = hran.HRAN(
        config, model.tokenizer, weights=model.weights | {"output.bias": bias}, precision="float32"
    )
    assert_same_update(update(model, sampler=sampler, seed=5), update(twin))


def test_a_sample_in_int16_stays_close(kernel_set, threads):
    exact, rounded = (
        random_model(CONFIGS[0], 1500, gain=1, precision=precision, threads=threads)
        for precision in ("float32", "int16")
    )
    sampler = OutputSampler(exact.encode(DATA), 1500, 600)
    found = update(rounded, sampler=sampler)[1]
    for name, wanted in update(exact, sampler=sampler)[1].items():
        assert np.linalg.norm(found[name] - wanted) < 0.01 * np.linalg.norm(wanted) + 1e-4, name


def test_a_sample_estimates_the_sum_without_bias():
    sampler = OutputSampler(random_model(tokenizer=300).encode(DATA * 50), 300, 60)
    assert_allclose(sampler.chances.sum(), 60)
    assert sampler.chances.max() == 1
    terms, targets = np.random.default_rng(0).random(300), np.array([250, 299, 305])
    draws = [sampler.draw(targets, seed) for seed in range(2000)]
    assert all(not lifts[np.isin(tokens, targets)].any() for tokens, lifts in draws)
    assert all({250, 299} <= set(tokens) for tokens, _ in draws)
    sums = [terms[tokens] @ np.exp(lifts) for tokens, lifts in draws]
    assert_allclose(np.mean(sums), terms.sum(), 0.02)


@pytest.mark.parametrize("word_attention", [True, False])
def test_shallow_attention_is_a_shorter_context(threads, word_attention):
    config = hran.Config(12, 20, 9, word_attention=word_attention)
    shorter = random_model(replace(config, max_context=2))
    assert_same_update(update(random_model(config, threads=threads), attended=2), update(shorter))


def test_the_pointer_still_sees_the_whole_context():
    def pointer_alone(weights):  # with nothing from the utterance GRU
        for name in weights:
            weights[name] *= not name.startswith("utterance_encoder")

    whole, shorter = (
        random_model(replace(CONFIGS[0], max_context=depth), change=pointer_alone)
        for depth in (10, 2)
    )
    assert update(whole, attended=2)[0] == pytest.approx(update(whole)[0], 1e-6)
    assert update(whole, attended=2)[0] != pytest.approx(update(shorter)[0], 1e-3)


def test_validation_is_exact_and_a_resumed_run_is_the_same(tmp_path):
    options = {"epochs": 4, "batch_tokens": 20, "output_sample": 9, "shallow_share": 0.7}
    whole, broken = (random_model(CONFIGS[0], 200) for _ in range(2))
    history = whole.fit(DATA, valid=DATA, progress=False, **options)
    assert history[-1].valid_perplexity == pytest.approx(whole.perplexity(DATA), 1e-6)

    def interrupt(_epoch):
        raise KeyboardInterrupt

    kept = {"valid": DATA, "progress": False, "checkpoint": tmp_path / "run"}
    with pytest.raises(KeyboardInterrupt):
        broken.fit(DATA, callback=interrupt, **kept, **options)
    broken.fit(DATA, resume=True, **kept)
    assert_same_weights(whole, broken)


def test_attention_is_shallow_early_but_for_some_updates(monkeypatch):
    depths, add_gradient = [], Learner.add_gradient
    monkeypatch.setattr(
        Learner, "add_gradient", lambda *given: depths.append(given[-1]) or add_gradient(*given)
    )
    dialogues = [["w3", "w4"]] * 20
    random_model().fit(dialogues, epochs=2, batch_tokens=2, shallow_share=0.49, progress=False)
    assert depths == [2 * (n < 20 and n % 8 > 0) for n in range(40)]
