"""A short `fit` beside a plain loop. `gradients` is held to the float64 reference elsewhere."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hran
from helpers import random_model, texts
from hran.training.learner import Learner

# Each dialogue has 12 response tokens, so it is one update.
DATA = list(map(texts, np.random.default_rng(0).integers(3, 40, (60, 4, 3)).tolist()))
TOKENS, EPOCHS, DECAY, CLIP = 12, 2, 0.3, 0.6
UPDATES = EPOCHS * len(DATA)


@pytest.fixture
def order(monkeypatch):
    """The dialogue of each update, as `fit` goes."""
    seen, add_gradient = [], Learner.add_gradient

    def watched(learner, corpus, batch, *more):
        if more:  # which `gradients` does not give
            seen.append(int(batch[0]) // 3)
        return add_gradient(learner, corpus, batch, *more)

    monkeypatch.setattr(Learner, "add_gradient", watched)
    return seen


def adam(gradient, moments, number):
    moments[0] = 0.9 * moments[0] + 0.1 * gradient
    moments[1] = 0.999 * moments[1] + 0.001 * gradient**2
    return moments[0] / (1 - 0.9**number) / (np.sqrt(moments[1] / (1 - 0.999**number)) + 1e-8)


def adadelta(gradient, moments, number):
    moments[1] = 0.95 * moments[1] + 0.05 * gradient**2
    move = gradient * np.sqrt((moments[0] + 1e-6) / (moments[1] + 1e-6))
    moments[0] = 0.95 * moments[0] + 0.05 * move**2
    return move


def plain_loop(model, order, step, peak):
    """The last weights, their moving average, the mean loss of each epoch, and the norms."""
    weights = {name: array.astype(float) for name, array in model.weights.items()}
    average, moments, losses, norms = dict(weights), {name: [0, 0] for name in weights}, [], []
    for number, dialogue in enumerate(order, 1):
        now = type(model)(model.config, model.tokenizer, weights=weights, precision="float32")
        loss, gradients = now.gradients([DATA[dialogue]])
        losses.append(loss / TOKENS)
        norms.append(np.sqrt(sum(np.vdot(g, g) for g in gradients.values())) / TOKENS)
        rate = peak * min(1, number / UPDATES / 0.03) * (1 - (number - 1) / UPDATES)
        share = 1 if number <= 40 else 40 / number * (number % 4 == 0)
        for name, gradient in gradients.items():
            move = step(gradient / TOKENS * min(1, CLIP / norms[-1]), moments[name], number)
            weights[name] = weights[name] * (1 - rate * DECAY * (gradient.ndim == 2)) - rate * move
            average[name] = average[name] + share * (weights[name] - average[name])
    return weights, average, np.reshape(losses, (EPOCHS, -1)).mean(1), norms


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize(("step", "peak"), [(adam, 0.01), (adadelta, 0.3)])
def test_fit_is_the_plain_loop(order, step, peak, average):
    first, model = (random_model(hran.Config(6, 7, 5), gain=1) for _ in range(2))
    options = {"optimizer": step.__name__, "learning_rate": peak, "average": average}
    options |= {"weight_decay": DECAY, "max_grad_norm": CLIP, "batch_tokens": TOKENS}
    history = model.fit(DATA, epochs=EPOCHS, dropout=0, progress=False, **options)
    last, averaged, losses, norms = plain_loop(first, order, step, peak)
    assert min(norms) < CLIP < max(norms)
    assert_allclose([epoch.loss for epoch in history], losses, 1e-5)
    for name, wanted in (averaged if average else last).items():
        assert_allclose(model.weights[name], wanted, 0, 1e-4, err_msg=name)


def test_each_epoch_has_every_dialogue_once_in_a_new_order(order):
    random_model().fit(DATA, epochs=3, batch_tokens=TOKENS, progress=False)
    epochs = np.reshape(order, (3, -1))
    assert (np.sort(epochs) == np.arange(len(DATA))).all()
    assert len({tuple(epoch) for epoch in [*epochs, range(len(DATA))]}) == 4


@pytest.mark.parametrize("place", ["embedding", "words", "context", "state", "output"])
def test_each_update_has_new_dropout_masks(place):
    def losses(rate):
        options = {"epochs": 5, "learning_rate": 1e-30, "dropout": {place: rate}, "progress": False}
        return {epoch.loss for epoch in random_model().fit(DATA[:1], **options)}

    assert (len(losses(0.0)), len(losses(0.5))) == (1, 5)
