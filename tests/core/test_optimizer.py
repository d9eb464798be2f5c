import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from helpers import random_model
from hran.runtime.weights import FlatWeights
from hran.training.learner import Learner

STEP = {"rate": 0.01, "weight_decay": 0.1, "clip": 2.0, "averaging": 0.25}


def adam(g, moments, number):
    moments[0] = 0.9 * moments[0] + 0.1 * g
    moments[1] = 0.999 * moments[1] + 0.001 * g**2
    return moments[0] / (1 - 0.9**number) / (np.sqrt(moments[1] / (1 - 0.999**number)) + 1e-8)


def adadelta(g, moments, number):
    moments[1] = 0.95 * moments[1] + 0.05 * g**2
    move = g * np.sqrt((moments[0] + 1e-6) / (moments[1] + 1e-6))
    moments[0] = 0.95 * moments[0] + 0.05 * move**2
    return move


@pytest.mark.parametrize("method", [adam, adadelta])
@pytest.mark.parametrize("count", [1, 3])
def test_ten_updates_follow_the_formulas(kernel_set, every_thread, method, count):
    model = random_model(threads=count)
    learner, rng = Learner(model.network, method.__name__, average=True), np.random.default_rng(0)
    flatten = learner.layout.flatten
    decays = flatten(
        {name: np.full(w.shape, w.ndim == 2, "f") for name, w in model.weights.items()}
    )
    weights = learner.weights.astype(float)
    average, moments = weights.copy(), np.zeros((2, len(weights)))
    for number in range(1, 11):
        scale = 10 if number % 2 else 0.01  # clipped, then not
        drawn = {name: scale * rng.standard_normal(w.shape) for name, w in model.weights.items()}
        learner.gradient[:] = flatten(drawn)
        g = learner.gradient.astype(float) / 5
        norm = learner.optimizer.update(number, 5, **STEP)
        assert_allclose(norm, np.linalg.norm(g), 1e-5)
        move = method(g * min(1, 2 / norm), moments, number)
        weights = weights * (1 - 0.001 * decays) - 0.01 * move
        average += 0.25 * (weights - average)
    assert_allclose(learner.weights, weights, 0, 5e-6)
    assert_allclose(learner.result, average, 0, 5e-6)
    assert not learner.gradient.any()


def test_a_gradient_that_is_not_finite_changes_nothing():
    learner = Learner(random_model().network)
    before = learner.weights.copy()
    learner.gradient[:3] = 1, np.inf, 2
    assert not np.isfinite(learner.optimizer.update(1, 1, **STEP))
    assert_array_equal(learner.weights, before)
    assert not learner.state.any()


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int16"])
def test_training_leaves_the_packed_weights_and_the_padding_right(kernel_set, precision):
    model, data = random_model(precision=precision), [["w3 w4", "w5", "w6 w7 w8"]]
    model.fit(data, epochs=3, progress=False)
    assert isinstance(model.weights, FlatWeights)
    assert_array_equal(model.weights.flat, model.weights.layout.flatten(dict(model.weights)))
    fresh = type(model)(model.config, model.tokenizer, weights=model.weights, precision=precision)
    assert model.perplexity(data) == fresh.perplexity(data)
