"""The equations of docs/equations.md in float64, for one example and one step at a time."""

import numpy as np
from scipy.special import expit, log_softmax, softmax

UNK, BOS, EOS = range(3)


def embed(w, ids):
    """An id past the vocabulary is read as the blank of its kind."""
    ids, size = np.asarray(ids), len(w["embedding"])
    return w["embedding"][np.where(ids < size, ids, 3 + (ids - size) % 5)]


def in_float64(weights):
    return {name: np.asarray(array, np.float64) for name, array in weights.items()}


def gru_gates(w, name, x, s):
    """z, r and the next state."""
    from_input = np.split(w[f"{name}.input_weight"] @ x + w[f"{name}.bias"], 3)
    wz, wr, wh = np.split(w[f"{name}.state_weight"], 3)
    z, r = expit(from_input[0] + wz @ s), expit(from_input[1] + wr @ s)
    return z, r, (1 - z) * np.tanh(from_input[2] + wh @ (s * r)) + z * s


def gru(w, name, x, s):
    return gru_gates(w, name, x, s)[2]


def states(w, name, inputs):
    s = w[f"{name}.initial_state"]
    return np.array([s := gru(w, name, x, s) for x in inputs])


class Reference:
    """A model with `start` and `step(state, token) -> (state, features)`."""

    def distribution(self, features):
        matrix = self.w.get("output.weight", self.w["embedding"])
        return log_softmax(matrix @ features + self.w["output.bias"])

    def distributions(self, ids):
        """The log-probabilities of every token, at each step of `ids` and after the last."""
        state, found = self.start, []
        for token in [BOS, *ids]:
            state, features = self.step(state, token)
            found.append(self.distribution(features))
        return np.array(found)

    def log_probs(self, ids):
        return self.distributions(ids)[np.arange(len(ids) + 1), [*ids, EOS]]

    def search(self, beam_size, min_length, max_length, length_penalty, steer=None):
        """(ids, log_prob) of each reply, best first. `steer` changes a copy of a distribution."""
        live, ended = [((), 0.0, 0.0, self.start)], []
        for length in range(max_length):
            extensions = []
            for ids, log_prob, score, state in live:
                state, features = self.step(state, ids[-1] if ids else BOS)
                own = self.distribution(features)
                steered = steer(ids, own.copy()) if steer else own
                extensions += [
                    ((*ids, token), log_prob + own[token], score + steered[token], state)
                    for token in range(EOS + (length < min_length), len(own))
                    if np.isfinite(steered[token])
                ]
            extensions.sort(key=lambda extension: -extension[2])
            ended += [e for e in extensions[:beam_size] if e[0][-1] == EOS]
            live = [e for e in extensions if e[0][-1] != EOS][:beam_size]
            if len(ended) >= beam_size:
                break
        else:
            ended += live
        ended.sort(key=lambda reply: -reply[1] / len(reply[0]) ** length_penalty)
        return [(tuple(t for t in ids if t != EOS), log_prob) for ids, log_prob, *_ in ended]


class LanguageReference(Reference):
    def __init__(self, weights):
        self.w = in_float64(weights)
        self.start = [w for name, w in sorted(self.w.items()) if name.endswith("initial_state")]

    def step(self, state, token):
        x = self.w["embedding"][token]
        return [x := gru(self.w, f"gru.{n}", x, s) for n, s in enumerate(state)], x


class HranReference(Reference):
    """On one context. `alphas`, `betas` and `pointers` collect the attention of each step."""

    def __init__(self, weights, config, context):
        self.w = w = in_float64(weights)
        self.config, self.alphas, self.betas = config, [], []
        utterances = [[*ids, EOS] for ids in context[-config.max_context :]]
        if config.flat_context:
            utterances = [[token for ids in utterances for token in ids]]
        self.words, self.summaries = [], []
        for ids in utterances:
            ahead = states(w, "word_forward", embed(w, ids))
            back = states(w, "word_backward", embed(w, ids[::-1]))
            self.words.append(np.hstack([ahead, back[::-1]]))
            self.summaries.append(np.hstack([ahead[-1], back[-1]]))
        self.start = np.tanh(w["bridge.weight"] @ self.summaries[-1] + w["bridge.bias"]), ()
        self.utterances, self.tokens, self.pointers = utterances, np.concatenate(utterances), []

    def attend(self, name, keys, s):
        query = self.w[f"{name}.decoder_weight"] @ s + self.w[f"{name}.bias"]
        return softmax(np.tanh(keys + query) @ self.w[f"{name}.score"])

    def context_vector(self, s):
        w, config, m = self.w, self.config, len(self.words)
        hred = not config.word_attention and not config.utterance_attention
        level, levels, alphas = w["utterance_encoder.initial_state"], [None] * m, [None] * m
        for i in range(m) if hred else reversed(range(m)):
            r = self.summaries[i]
            if config.word_attention:
                keys = self.words[i] @ w["word_attention.word_weight"].T
                if config.utterance_feedback:
                    keys = keys + w["word_attention.utterance_weight"] @ level
                alphas[i] = self.attend("word_attention", keys, s)
                r = alphas[i] @ self.words[i]
            levels[i] = level = gru(w, "utterance_encoder", r, level)
        self.alphas.append(alphas)
        if not config.utterance_attention:
            return level
        keys = np.array(levels) @ w["utterance_attention.utterance_weight"].T
        self.betas.append(self.attend("utterance_attention", keys, s))
        return self.betas[-1] @ np.array(levels)

    def step(self, state, token):
        """The state is s and the tokens so far."""
        w, e, said = self.w, embed(self.w, token), (*state[1], token)
        c = self.context_vector(state[0])
        s = gru(w, "decoder", np.hstack([e, c]), state[0])
        features = np.tanh(w["readout.weight"] @ np.hstack([s, e]) + w["readout.bias"])
        return (s, said), (features, np.hstack([s, c]), said)

    def distribution(self, parts):
        w, (features, both, said) = self.w, parts
        made = super().distribution(features)
        if not self.config.copy:
            return made
        q, sentinel, match, recency = np.split(
            w["pointer.weight"] @ both + w["pointer.bias"], [-16, -15, -11]
        )
        scores = []
        for i, ids in enumerate(self.utterances):
            for j, h in enumerate(self.words[i]):
                n = max(
                    n
                    for n in range(min(j, 4) + 1)
                    if tuple(ids[j - n : j]) == said[len(said) - n :]
                )
                age = min(10, len(self.utterances) - 1 - i)
                scores.append(
                    np.tanh(q) @ w["pointer.word_weight"] @ h + recency[age] + [0, *match][n]
                )
        *a, g = softmax([*scores, *sentinel])
        self.pointers.append(a)
        p = np.bincount(self.tokens, a, len(made))
        p[: len(made)] += g * np.exp(made)
        return np.log(p, where=p > 0, out=np.full(len(p), -np.inf))


def dialogue_log_probs(weights, config, dialogues):
    """Of each response of each dialogue."""
    return [
        HranReference(weights, config, dialogue[:n]).log_probs(dialogue[n])
        for dialogue in dialogues
        for n in range(1, len(dialogue))
    ]
