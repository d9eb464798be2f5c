"""HRAN in JAX: each job is one XLA program, compiled for the exact shape of its batch."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

import workload
from workload import BOS, EOS, Dialogue, Pair

Weights = dict[str, Array]
OPTIMIZER = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(1e-3))


def lay_out(weights: dict[str, np.ndarray]) -> Weights:
    """Transpose and split the matrices beforehand, so that no step has to."""
    w = {name: value.T if name.endswith("weight") else value for name, value in weights.items()}
    hidden, embedding = len(w["bridge.bias"]), len(w["readout.bias"])
    for name in ("word_forward", "word_backward", "utterance_encoder", "decoder"):
        parts = np.split(w.pop(f"{name}.state_weight"), [2 * hidden], 1)
        w[f"{name}.gates"], w[f"{name}.candidate"] = parts
    w["from_token"], w["from_context"] = np.split(w.pop("decoder.input_weight"), [embedding])
    return {name: jnp.array(value) for name, value in w.items()}


def drop(x: Array, key: Array | None, site: int) -> Array:
    if key is None:
        return x
    kept = jax.random.bernoulli(jax.random.fold_in(key, site), 1 - workload.DROPOUT, x.shape)
    return x * kept / (1 - workload.DROPOUT)


def gru_step(w: Weights, name: str, x: Array, s: Array) -> Array:
    split = 2 * s.shape[-1]
    z, r = jnp.split(jax.nn.sigmoid(x[..., :split] + s @ w[f"{name}.gates"]), 2, -1)
    h = jnp.tanh(x[..., split:] + (s * r) @ w[f"{name}.candidate"])
    return h + z * (s - h)


def encode(w: Weights, ids: Array, lengths: Array, key: Array | None) -> tuple[Any, Array]:
    depth, batch, width = ids.shape
    mask = jnp.arange(width) < lengths[..., None]
    x = drop(w["embedding"][ids.reshape(-1, width).T], key, 0)

    def unroll(name: str, reverse: bool) -> tuple[Array, Array]:
        def one(s: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
            s = jnp.where(inputs[1][:, None], gru_step(w, name, inputs[0], s), s)
            return s, s

        start = jnp.tile(w[f"{name}.initial_state"], (depth * batch, 1))
        inputs = x @ w[f"{name}.input_weight"] + w[f"{name}.bias"], mask.reshape(-1, width).T
        return lax.scan(one, start, inputs, reverse=reverse)

    ends, states = zip(unroll("word_forward", False), unroll("word_backward", True))
    words = jnp.concatenate(states, -1).swapaxes(0, 1).reshape(depth, batch, width, -1)
    keys = words @ w["word_attention.word_weight"] + w["word_attention.bias"]
    s = jnp.tanh(jnp.concatenate(ends, -1)[:batch] @ w["bridge.weight"] + w["bridge.bias"])
    bias = jnp.where(mask, 0, -1e9).astype(s.dtype)[:, :, None]
    return list(zip(words, keys, bias)), s[:, None]


def step(w: Weights, utterances: Any, s: Array, x: Array) -> Array:
    query = s @ w["word_attention.decoder_weight"]
    level, levels = jnp.broadcast_to(w["utterance_encoder.initial_state"], s.shape), []
    for words, keys, mask in utterances:
        full = query + level @ w["word_attention.utterance_weight"]
        scores = (jnp.tanh(keys[:, None] + full[:, :, None]) * w["word_attention.score"]).sum(-1)
        r = jax.nn.softmax(scores + mask) @ words
        inputs = r @ w["utterance_encoder.input_weight"] + w["utterance_encoder.bias"]
        level = gru_step(w, "utterance_encoder", inputs, level)
        levels.append(level)
    if len(levels) > 1:
        stacked = jnp.stack(levels)
        query = s @ w["utterance_attention.decoder_weight"] + w["utterance_attention.bias"]
        hidden = jnp.tanh(stacked @ w["utterance_attention.utterance_weight"] + query)
        beta = jax.nn.softmax((hidden * w["utterance_attention.score"]).sum(-1), 0)
        level = (beta[..., None] * stacked).sum(0)
    return gru_step(w, "decoder", x + level @ w["from_context"], s)


def log_probs(w: Weights, s: Array, e: Array, key: Array | None) -> Array:
    features = jnp.tanh(jnp.concatenate([s, e], -1) @ w["readout.weight"] + w["readout.bias"])
    logits = jnp.einsum("...e,ve->...v", drop(features, key, 3), w["embedding"])
    return jax.nn.log_softmax((logits + w["output.bias"]).astype(jnp.float32))


@partial(jax.jit, static_argnums=1)
def loss(w: Weights, dtype: str, batch: tuple[Array, ...], key: Array | None) -> Array:
    w = {name: value.astype(dtype) for name, value in w.items()}
    ids, lengths, previous, target, mask = batch
    utterances, s = encode(w, ids, lengths, key)
    e = drop(w["embedding"][previous], key, 1)
    inputs = (e @ w["from_token"] + w["decoder.bias"])[:, :, None]
    _, states = lax.scan(lambda s, x: (step(w, utterances, s, x),) * 2, s, inputs)
    found = log_probs(w, drop(states[:, :, 0], key, 2), e, key)
    return -(jnp.take_along_axis(found, target[..., None], -1)[..., 0] * mask).sum()


@partial(jax.jit, static_argnums=2, donate_argnums=(0, 1))
def update(w: Weights, state: Any, dtype: str, batch: tuple[Array, ...], key: Array) -> Any:
    value, gradients = jax.value_and_grad(loss)(w, dtype, batch, key)
    gradients = jax.tree.map(lambda g: g / batch[-1].sum(), gradients)
    changes, state = OPTIMIZER.update(gradients, state, w)
    return optax.apply_updates(w, changes), state, value


@partial(jax.jit, static_argnums=3)
def search(w: Weights, ids: Array, lengths: Array, beam: int) -> tuple[Array, Array]:
    utterances, s = encode(w, ids, lengths, None)
    rows, size = jnp.arange(len(s))[:, None], len(w["output.bias"])

    def one(carry: tuple[Array, Array, Array], _: None) -> Any:
        s, token, totals = carry
        e = w["embedding"][token]
        s = step(w, utterances, s, e @ w["from_token"] + w["decoder.bias"])
        found = jnp.where(jnp.arange(size) > EOS, log_probs(w, s, e, None), -jnp.inf)
        totals, flat = lax.top_k((found + totals[..., None]).reshape(len(s), -1), beam)
        return (s[rows, flat // size], flat % size, totals), (flat // size, flat % size)

    totals = jnp.tile(jnp.where(jnp.arange(beam) == 0, 0.0, -1e9), (len(s), 1))
    start = jnp.tile(s, (1, beam, 1)), jnp.full(totals.shape, BOS), totals
    return lax.scan(one, start, length=workload.REPLY_LENGTH)[1]


class JaxPeer:
    """Variants: float32, bfloat16. XLA takes its threads from the process's CPU affinity."""

    def __init__(self, weights: dict[str, np.ndarray], variant: str, threads: int) -> None:
        self.dtype, self.master = variant, lay_out(weights)
        self.w = {name: jnp.array(value, variant) for name, value in self.master.items()}
        self.state, self.key = OPTIMIZER.init(self.master), jax.random.key(0, impl="rbg")

    @staticmethod
    def arrays(batch: list[Pair]) -> tuple[np.ndarray, ...]:
        contexts, responses = map(list, zip(*batch))
        return *workload.pad_contexts(contexts), *workload.pad_responses(responses)

    def train(self, batch: list[Pair]) -> float:
        self.key, key = jax.random.split(self.key)
        arrays = self.arrays(batch)
        self.master, self.state, value = update(self.master, self.state, self.dtype, arrays, key)
        return float(value)

    def score(self, batch: list[Pair]) -> float:
        return float(loss(self.w, self.dtype, self.arrays(batch), None))

    def decode(self, contexts: list[Dialogue], beam: int) -> list[list[int]]:
        parents, tokens = map(np.asarray, search(self.w, *workload.pad_contexts(contexts), beam))
        rows, best, found = np.arange(len(contexts)), np.zeros(len(contexts), int), []
        for parent, token in zip(parents[::-1], tokens[::-1], strict=True):
            found.append(token[rows, best])
            best = parent[rows, best]
        return np.array(found[::-1]).T.tolist()
