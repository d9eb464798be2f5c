"""Random models and made-up data for the tests."""

import itertools
import random
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import hran
from hran.training.learner import Learner
from reference import in_float64

ROOT = Path(__file__).parent.parent
FORMAT_1 = ROOT / "tests/format_1"
COLOURS = ["red", "green", "blue", "black", "white", "pink"]
ITEMS = ["lamp", "chair", "kettle", "coat", "clock", "bag", "mug", "desk", "rug"]


def numbered_tokenizer(size):
    """The word for id n is w<n>."""
    return hran.WordTokenizer(["<unk>", "<s>", "</s>", *(f"w{n}" for n in range(3, size))])


def text(ids):
    return " ".join(f"w{n}" for n in ids)


def texts(utterances):
    return [text(ids) for ids in utterances]


def random_weights(config, vocabulary, seed=0, gain=2.0):
    rng = np.random.default_rng(seed)
    shapes = {name: [sum(axis) for axis in s] for name, s in config.shapes(vocabulary).items()}
    return {n: rng.normal(0, gain / s[-1] ** 0.5, s).astype("f") for n, s in shapes.items()}


def random_model(config=None, tokenizer=40, seed=0, gain=2.0, change=None, **options):
    config = config or hran.Config(12, 20, 9)
    if isinstance(tokenizer, int):
        tokenizer = numbered_tokenizer(tokenizer)
    weights = random_weights(config, len(tokenizer), seed, gain)
    if change:
        change(weights)
    kind = hran.HRAN if isinstance(config, hran.Config) else hran.LanguageModel
    return kind(config, tokenizer, weights=weights, **{"precision": "float32"} | options)


def random_dialogues(vocabulary, turns=(2, 3, 6), longest=7, seed=0):
    rng = np.random.default_rng(seed)
    return [
        [rng.integers(3, vocabulary, rng.integers(1, longest + 1)).tolist() for _ in range(count)]
        for count in turns
    ]


def assert_gradients(gradients, weights, loss, step=1e-6, tolerance=1e-3):
    """Hold each gradient against a central difference along a random direction."""
    weights, rng = in_float64(weights), np.random.default_rng(0)
    assert gradients.keys() == weights.keys()
    for name, gradient in gradients.items():
        way = rng.standard_normal(gradient.shape)
        up, down = (loss(weights | {name: weights[name] + e * way}) for e in (step, -step))
        allowed = tolerance * (np.linalg.norm(gradient) + 0.01)
        assert_allclose(np.vdot(gradient, way), (up - down) / (2 * step), 0, allowed, err_msg=name)


def assert_same_weights(one, other):
    assert list(one.weights) == list(other.weights)
    for name, array in one.weights.items():
        np.testing.assert_array_equal(array, other.weights[name], name)


def at_update(monkeypatch, number, event):
    """Call `event` within one update. Anything that it returns stands for the update's loss."""
    calls, add_gradient = itertools.count(1), Learner.add_gradient

    def watched(*arguments):
        loss = add_gradient(*arguments)
        return (event() or loss) if next(calls) == number else loss

    monkeypatch.setattr(Learner, "add_gradient", watched)


def shop_dialogues():
    """54 dialogues, whose last turn depends on words three turns back."""
    found = [
        [f"i want a {colour} {item}", "anything else ?", "no thanks", f"one {colour} {item} then"]
        for colour, item in itertools.product(COLOURS, ITEMS)
    ]
    random.Random(0).shuffle(found)
    return found


def write_eou(path, dialogues):
    path.write_text("".join(" __eou__ ".join([*d, "\n"]) for d in dialogues), "utf-8")
    return path


def run_python(code, *arguments, timeout=60, **options):
    """Run a script in a process of its own, and return what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout
