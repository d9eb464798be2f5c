"""The weights that training starts from."""

import numpy as np

from hran.common.arrays import Floats
from hran.networks.config import POINTER_GATES
from hran.runtime.weights import Layout

# The sentinel, and a match of 1 to 4 tokens: the pointer starts out finishing what it has begun.
_FIRST_GATES = (6, 2, 4, 5, 6)
_WORD_ENCODER_INPUTS = ("word_forward.input_weight", "word_backward.input_weight")


def initial_weights(layout: Layout, seed: int) -> dict[str, Floats]:
    """Gaussians of variance 1 / inputs, and biases of 0, except that words speak up.

    At that variance a word barely moves the encoder. On a small corpus the gates then saturate
    before the context is of any use, and the model never learns to read it.
    """
    rng, embedding_size = np.random.default_rng(seed), layout.shapes["embedding"][1]
    gains = dict.fromkeys(_WORD_ENCODER_INPUTS, embedding_size**0.5 / 4)
    gains["pointer.word_weight"] = 0.3
    if "readout.weight" in layout.shapes:
        gains |= {"embedding": 2, "readout.weight": 0.5}
    weights = {}
    for name, shape in layout.shapes.items():
        weights[name] = rng.standard_normal(shape, np.float32)
        weights[name] *= 0 if name.endswith("bias") else gains.get(name, 1) * shape[-1] ** -0.5
    if "pointer.bias" in weights:
        weights["pointer.bias"][-POINTER_GATES:][: len(_FIRST_GATES)] = _FIRST_GATES
    return weights
