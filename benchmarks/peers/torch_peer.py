"""HRAN in PyTorch, written for speed: packed encoder, hoisted products, bucketed batches."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

import workload
from workload import BOS, EOS, Dialogue, Pair

Utterance = tuple[Tensor, ...]  # the leading arguments of `padded_read` or of `ragged_read`


def gru_step(x: Tensor, s: Tensor, gates: Tensor, candidate: Tensor) -> Tensor:
    """`x` is the input's product with its bias, made beforehand."""
    x_gates, x_candidate = x.split(gates.shape[0], -1)
    z, r = torch.sigmoid(x_gates + F.linear(s, gates)).chunk(2, -1)
    return torch.lerp(torch.tanh(x_candidate + F.linear(s * r, candidate)), s, z)


def padded_read(words: Tensor, keys: Tensor, mask: Tensor, query: Tensor, score: Tensor) -> Tensor:
    """Word attention for a search, where the beams of one context share its words."""
    hidden = torch.tanh(keys[:, None] + query[:, :, None])
    return ((hidden * score).sum(-1) + mask).softmax(-1) @ words


def ragged_read(words: Tensor, keys: Tensor, where: Tensor, query: Tensor, score: Tensor) -> Tensor:
    """Word attention for known responses. Only the weighted sum sees padding."""
    scores = (torch.tanh(keys + F.embedding(where[0], query[:, 0])) * score).sum(-1)
    alpha = scores.new_full(words.shape[:2], -1e9).index_put((where[0], where[1]), scores)
    return alpha.softmax(-1)[:, None] @ words


def utterance_step(level: Tensor, query: Tensor, utterance: Utterance, *w: Tensor) -> Tensor:
    """Word attention, then one step of the utterance encoder. States are [batch, beam, H]."""
    level_weight, score, input_weight, bias, gates, candidate = w
    read = padded_read if utterance[1].dim() == 3 else ragged_read
    r = read(*utterance, query + F.linear(level, level_weight), score)
    return gru_step(F.linear(r, input_weight, bias), level, gates, candidate)


def gather(table: Tensor, indices: list[np.ndarray]) -> list[Tensor]:
    """`table[index]` for each index, with one scatter in the backward pass."""
    rows = F.embedding(torch.tensor(np.concatenate([index.ravel() for index in indices])), table)
    parts = rows.split([index.size for index in indices])
    return [part.view(*index.shape, -1) for part, index in zip(parts, indices)]


class TorchPeer:
    """Variants: float32 or bfloat16, each with an optional `-compiled`."""

    def __init__(self, weights: dict[str, np.ndarray], variant: str, threads: int) -> None:
        torch.set_num_threads(threads)
        self.dtype = getattr(torch, variant.removesuffix("-compiled"))
        self.master = {name: torch.tensor(w, requires_grad=True) for name, w in weights.items()}
        self.optimizer = torch.optim.AdamW(self.master.values(), 1e-3, fused=True)
        self.gru_step, self.utterance_step = gru_step, utterance_step
        if variant.endswith("-compiled"):
            torch._dynamo.config.recompile_limit = 64
            self.gru_step = torch.compile(gru_step, dynamic=True)
            self.utterance_step = torch.compile(utterance_step, dynamic=True)
        with torch.no_grad():
            self.cast()

    def cast(self) -> None:
        """Make the working weights once for each update, in the variant's precision."""
        self.w = w = {name: value.to(self.dtype) for name, value in self.master.items()}
        hidden, embedding = len(w["bridge.bias"]), len(w["readout.bias"])
        self.recurrent = {
            name.removesuffix(".state_weight"): value.split(2 * hidden)
            for name, value in w.items()
            if name.endswith(".state_weight")
        }
        halves = w["decoder.input_weight"].split([embedding, hidden], 1)
        self.from_token, self.from_context = (half.contiguous() for half in halves)

    def encode(
        self, contexts: list[Dialogue], dropout: float, ragged: bool
    ) -> tuple[list[Utterance], Tensor]:
        w = self.w
        ids, lengths = workload.pad_contexts(contexts)
        depth, batch, width = ids.shape
        ids, flat = ids.reshape(-1, width), lengths.ravel()
        order = np.argsort(-flat, kind="stable")
        time, rank = np.nonzero(np.arange(width)[:, None] < flat[order])
        row, sizes = order[rank], np.bincount(time).tolist()
        packed = np.zeros((2, len(flat), width), int)
        halves = []
        for side, (name, position) in enumerate(
            [("word_forward", time), ("word_backward", flat[row] - 1 - time)]
        ):
            packed[side, row, position] = np.arange(len(row))
            x = F.dropout(F.embedding(torch.tensor(ids[row, position]), w["embedding"]), dropout)
            s, states = w[f"{name}.initial_state"].repeat(len(flat), 1), []
            for part in F.linear(x, w[f"{name}.input_weight"], w[f"{name}.bias"]).split(sizes):
                s = self.gru_step(part, s[: len(part)], *self.recurrent[name])
                states.append(s)
            halves.append(torch.cat(states))
        backward = F.embedding(torch.tensor(packed[1, row, time]), halves[1])
        words = torch.cat([halves[0], backward], -1)
        keys = F.linear(words, w["word_attention.word_weight"], w["word_attention.bias"])
        slots = [slot[:, : n.max()] for slot, n in zip(np.split(packed[0], depth), lengths)]
        masks = [np.arange(n.max()) < n[:, None] for n in lengths]
        if ragged:
            keys = gather(keys, [slot[mask] for slot, mask in zip(slots, masks)])
            extras = [torch.tensor(np.argwhere(mask).T.copy()) for mask in masks]
        else:
            keys = gather(keys, slots)
            extras = [
                torch.tensor(np.where(mask, 0, -1e9)[:, None]).to(self.dtype) for mask in masks
            ]
        utterances = list(zip(gather(words, slots), keys, extras))
        newest = np.arange(batch)
        ends = [halves[0][packed[0, newest, lengths[0] - 1]], halves[1][packed[1, newest, 0]]]
        s = torch.tanh(F.linear(torch.cat(ends, -1), w["bridge.weight"], w["bridge.bias"]))
        return utterances, s[:, None]

    def step(self, utterances: list[Utterance], s: Tensor, x: Tensor) -> Tensor:
        w = self.w
        query = F.linear(s, w["word_attention.decoder_weight"])
        level, levels = w["utterance_encoder.initial_state"].repeat(*s.shape[:2], 1), []
        used = (
            w["word_attention.utterance_weight"],
            w["word_attention.score"],
            w["utterance_encoder.input_weight"],
            w["utterance_encoder.bias"],
            *self.recurrent["utterance_encoder"],
        )
        for utterance in utterances:
            level = self.utterance_step(level, query, utterance, *used)
            levels.append(level)
        if len(levels) > 1:
            stacked = torch.stack(levels, 2)
            query = F.linear(s, w["utterance_attention.decoder_weight"])[:, :, None]
            keys = F.linear(
                stacked, w["utterance_attention.utterance_weight"], w["utterance_attention.bias"]
            )
            beta = (torch.tanh(keys + query) @ w["utterance_attention.score"]).softmax(-1)
            level = (beta[..., None] * stacked).sum(2)
        return self.gru_step(x + F.linear(level, self.from_context), s, *self.recurrent["decoder"])

    def logits(self, s: Tensor, e: Tensor, dropout: float) -> Tensor:
        w = self.w
        features = F.linear(torch.cat([s, e], -1), w["readout.weight"], w["readout.bias"])
        logits = F.linear(F.dropout(features.tanh(), dropout), w["embedding"], w["output.bias"])
        return logits.to(self.master["embedding"].dtype)

    def loss(self, batch: list[Pair], dropout: float) -> Tensor:
        """Summed negative log-likelihood."""
        utterances, s = self.encode([context for context, _ in batch], dropout, ragged=True)
        previous, target, mask = map(torch.tensor, workload.pad_responses([y for _, y in batch]))
        e, states = F.dropout(F.embedding(previous, self.w["embedding"]), dropout), []
        for x in F.linear(e, self.from_token, self.w["decoder.bias"])[:, :, None]:
            s = self.step(utterances, s, x)
            states.append(s[:, 0])
        logits = self.logits(F.dropout(torch.stack(states)[mask], dropout), e[mask], dropout)
        return F.cross_entropy(logits, target[mask], reduction="sum")

    def train(self, batch: list[Pair], dropout: float = workload.DROPOUT) -> float:
        self.cast()
        loss = self.loss(batch, dropout)
        self.optimizer.zero_grad()
        (loss / workload.targets(batch)).backward()
        torch.nn.utils.clip_grad_norm_(self.master.values(), 1.0)
        self.optimizer.step()
        return loss.item()

    @torch.no_grad()
    def score(self, batch: list[Pair]) -> float:
        return self.loss(batch, 0.0).item()

    @torch.no_grad()
    def decode(self, contexts: list[Dialogue], beam: int) -> list[list[int]]:
        utterances, s = self.encode(contexts, 0.0, ragged=False)
        rows = torch.arange(len(contexts))[:, None]
        ids, totals = torch.full((len(contexts), 1, 1), BOS), torch.zeros(len(contexts), 1)
        for _ in range(workload.REPLY_LENGTH):
            e = F.embedding(ids[..., -1], self.w["embedding"])
            s = self.step(utterances, s, F.linear(e, self.from_token, self.w["decoder.bias"]))
            log_probs = self.logits(s, e, 0.0).log_softmax(-1)
            log_probs[..., : EOS + 1] = -torch.inf
            totals, flat = (log_probs + totals[..., None]).flatten(1).topk(beam)
            parent, token = flat // log_probs.shape[-1], flat % log_probs.shape[-1]
            s, ids = s[rows, parent], torch.cat([ids[rows, parent], token[..., None]], -1)
        return ids[:, 0, 1:].tolist()
