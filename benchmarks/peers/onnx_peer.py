"""HRAN in ONNX Runtime: its fused GRU for the words, and one graph for a whole decoder step."""

from itertools import count
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import workload
from workload import BOS, EOS, Dialogue, Pair

NAMES = (f"t{n}" for n in count())
FLOAT, INT32, INT64 = TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64


class Graph:
    """Collects nodes. An array given as an input becomes a constant."""

    def __init__(self, weights: dict[str, np.ndarray], int8: bool) -> None:
        self.w, self.int8 = weights, int8
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, op: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        results = [next(NAMES) for _ in range(outputs)]
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self.nodes.append(helper.make_node(op, names, results, **attributes))
        return results[0] if outputs == 1 else results

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value, order="C"), next(NAMES)))
        return self.constants[-1].name

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray | None = None) -> str:
        if not self.int8:
            y = self("MatMul", x, weight.T)
            return y if bias is None else self("Add", y, bias)
        scale = np.abs(weight).max(1) / 127
        rest = [] if bias is None else ["", bias]
        packed = np.rint(weight.T / scale).astype(np.int8)
        return self("DynamicQuantizeMatMul", x, packed, scale, *rest, domain="com.microsoft")

    def gru_step(self, name: str, x: str, s: str) -> str:
        w, split = self.w, 2 * len(self.w["bridge.bias"])
        gates, candidate = np.split(w[f"{name}.state_weight"], [split])
        x = self.linear(x, w[f"{name}.input_weight"], w[f"{name}.bias"])
        x_gates, x_candidate = self("Split", x, [split, split // 2], axis=-1, outputs=2)
        both = self("Sigmoid", self("Add", x_gates, self.linear(s, gates)))
        z, r = self("Split", both, [split // 2] * 2, axis=-1, outputs=2)
        h = self("Tanh", self("Add", x_candidate, self.linear(self("Mul", s, r), candidate)))
        return self("Add", h, self("Mul", z, self("Sub", s, h)))

    def scores(self, name: str, keys: str, query: str) -> str:
        hidden = self("Tanh", self("Add", keys, query))
        return self("MatMul", hidden, self.w[f"{name}.score"])

    def close(self, inputs: dict[str, int], outputs: dict[str, int], shape: Any = None) -> Any:
        ports = [
            [helper.make_tensor_value_info(name, kind, known) for name, kind in side.items()]
            for side, known in [(inputs, None), (outputs, shape)]
        ]
        return helper.make_graph(self.nodes, next(NAMES), *ports, self.constants)


def encoder(g: Graph) -> Any:
    w, hidden = g.w, len(g.w["bridge.bias"])
    u, recurrent, bias, initial = (
        np.stack([w[f"word_forward.{part}"], w[f"word_backward.{part}"]])
        for part in ("input_weight", "state_weight", "bias", "initial_state")
    )
    start = g("Expand", initial[:, None], g("Concat", [2], g("Shape", "lengths"), [hidden], axis=0))
    inputs = g("Gather", w["embedding"], "ids"), u, recurrent, np.hstack([bias, 0 * bias])
    states, ends = g(
        "GRU", *inputs, "lengths", start, direction="bidirectional", hidden_size=hidden, outputs=2
    )
    words = g("Reshape", g("Transpose", states, perm=[2, 0, 1, 3]), [0, 0, -1])
    keys = g.linear(words, w["word_attention.word_weight"], w["word_attention.bias"])
    ends = g("Reshape", g("Transpose", ends, perm=[1, 0, 2]), [0, 1, -1])
    s = g("Tanh", g.linear(ends, w["bridge.weight"], w["bridge.bias"]))
    return g.close({"ids": INT64, "lengths": INT32}, {words: FLOAT, keys: FLOAT, s: FLOAT})


def decoder_step(g: Graph) -> Any:
    w, body = g.w, Graph(g.w, g.int8)
    query = g.linear("s", w["word_attention.decoder_weight"])
    full = body("Add", query, body.linear("level", w["word_attention.utterance_weight"]))
    scores = body.scores("word_attention", "keys_i", body("Unsqueeze", full, [2]))
    r = body("MatMul", body("Softmax", body("Add", scores, "mask_i")), "words_i")
    level = body.gru_step("utterance_encoder", r, "level")
    inputs = dict.fromkeys(["level", "words_i", "keys_i", "mask_i"], FLOAT)
    loop = body.close(inputs, {level: FLOAT, body("Identity", level): FLOAT}, [None] * 3)
    start = g("Expand", w["utterance_encoder.initial_state"], g("Shape", "s"))
    _, levels = g("Scan", start, "words", "keys", "mask", body=loop, num_scan_inputs=3, outputs=2)
    name = "utterance_attention"
    keys = g.linear(levels, w[f"{name}.utterance_weight"], w[f"{name}.bias"])
    beta = g("Softmax", g.scores(name, keys, g.linear("s", w[f"{name}.decoder_weight"])), axis=0)
    c = g("ReduceSum", g("Mul", g("Unsqueeze", beta, [3]), levels), [0], keepdims=0)
    e = g("Gather", w["embedding"], "token")
    s = g.gru_step("decoder", g("Concat", e, c, axis=-1), "s")
    return g, s, e


def log_probs(g: Graph, s: str, e: str) -> str:
    w = g.w
    features = g.linear(g("Concat", s, e, axis=-1), w["readout.weight"], w["readout.bias"])
    return g("LogSoftmax", g.linear(g("Tanh", features), w["embedding"], w["output.bias"]))


STEP_INPUTS = dict.fromkeys(["words", "keys", "mask", "s"], FLOAT) | {"token": INT64}


def search_step(g: Graph) -> Any:
    g, s, e = decoder_step(g)
    banned = np.where(np.arange(len(g.w["output.bias"])) > EOS, 0, -1e9).astype(np.float32)
    totals = g("Add", g("Add", log_probs(g, s, e), banned), "totals")
    best, flat = g("TopK", g("Reshape", totals, [0, -1]), "beam", outputs=2)
    inputs = STEP_INPUTS | {"totals": FLOAT, "beam": INT64}
    return g.close(inputs, {s: FLOAT, best: FLOAT, flat: INT64})


def forced_step(g: Graph) -> Any:
    g, s, _ = decoder_step(g)
    return g.close(STEP_INPUTS, {s: FLOAT})


def forced_output(g: Graph) -> Any:
    found = log_probs(g, "s", g("Gather", g.w["embedding"], "token"))
    picked = g("GatherElements", found, "target", axis=1)
    return g.close({"s": FLOAT, "token": INT64, "target": INT64}, {picked: FLOAT})


class OnnxPeer:
    """Variants: float32, and int8 (dynamic; ONNX Runtime has no int8 GRU). It cannot train."""

    def __init__(self, weights: dict[str, np.ndarray], variant: str, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.add_session_config_entry("session.force_spinning_stop", "1")
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self.size, self.run = len(weights["output.bias"]), {}
        self.attention, self.hidden = weights["word_attention.decoder_weight"].shape
        for build in (encoder, search_step, forced_step, forced_output):
            graph = build(Graph(weights, variant == "int8"))
            model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
            self.run[build] = onnxruntime.InferenceSession(model.SerializeToString(), options).run

    def encode(self, contexts: list[Dialogue]) -> tuple[dict[str, np.ndarray], np.ndarray]:
        ids, lengths = workload.pad_contexts(contexts)
        depth, batch, width = ids.shape
        ids, flat = ids.reshape(-1, width), lengths.ravel().astype(np.int32)
        words = np.zeros((len(flat), width, 2 * self.hidden), np.float32)
        keys = np.zeros((len(flat), width, self.attention), np.float32)
        s = np.empty((len(flat), 1, self.hidden), np.float32)
        for rows in np.array_split(np.argsort(flat), len(flat) // 48 + 1):  # of like length
            longest = flat[rows].max()
            feed = {"ids": ids[rows, :longest].T.copy(), "lengths": flat[rows]}
            words[rows, :longest], keys[rows, :longest], s[rows] = self.run[encoder](None, feed)
        mask = np.where(np.arange(width) < lengths[..., None, None], 0, -1e9)
        return {
            "words": words.reshape(depth, batch, width, -1),
            "keys": keys.reshape(depth, batch, 1, width, -1),
            "mask": mask.astype(np.float32),
        }, s[:batch]

    def score(self, batch: list[Pair]) -> float:
        memory, s = self.encode([context for context, _ in batch])
        previous, target, mask = workload.pad_responses([y for _, y in batch])
        states = []
        for token in previous:
            (s,) = self.run[forced_step](None, memory | {"s": s, "token": token[:, None].copy()})
            states.append(s[:, 0])
        feed = {"s": np.array(states)[mask], "token": previous[mask], "target": target[mask, None]}
        return -float(self.run[forced_output](None, feed)[0].sum())

    def decode(self, contexts: list[Dialogue], beam: int) -> list[list[int]]:
        memory, s = self.encode(contexts)
        memory["beam"], rows = np.array([beam]), np.arange(len(contexts))[:, None]
        ids, totals = np.full((len(contexts), 1, 1), BOS), np.zeros((len(contexts), 1), np.float32)
        for _ in range(workload.REPLY_LENGTH):
            feed = {"s": s, "token": ids[..., -1].copy(), "totals": totals[..., None]}
            s, totals, flat = self.run[search_step](None, memory | feed)
            parent, token = np.divmod(flat, self.size)
            s, ids = s[rows, parent], np.concatenate([ids[rows, parent], token[..., None]], -1)
        return ids[:, 0, 1:].tolist()
