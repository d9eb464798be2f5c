"""The five jobs of the race, as calls on a contestant."""

from functools import partial
from typing import Any

import numpy as np

import hran
import workload
from timing import Call
from workload import Dialogue, Pair, Size, text

JOBS = ["train", "score", "greedy", "beam", "batch"]
SINGLE_CONTEXTS = 8
BATCH_CONTEXTS = 64


class Ours:
    """hran through its public API. It is given text, and whole dialogues to train on and score."""

    def __init__(self, weights: dict[str, np.ndarray], variant: str, threads: int) -> None:
        size = Size(
            *weights["embedding"].shape, *weights["word_attention.decoder_weight"].shape[::-1]
        )
        config, tokenizer = workload.config(size), workload.tokenizer(size.vocabulary)
        self.model = hran.HRAN(
            config, tokenizer, weights=weights, precision=variant, threads=threads
        )

    def train_dialogues(self, dialogues: list[list[str]]) -> None:
        self.model.fit(dialogues, batch_tokens=1000, dropout=workload.DROPOUT, progress=False)

    def score(self, batch: list[Pair]) -> float:
        scores = self.model.score_batch([text(c) for c, _ in batch], text([y for _, y in batch]))
        return -sum(score.log_prob for score in scores)

    def decode(self, contexts: list[Dialogue], beam: int) -> list[list[int]]:
        lengths = dict.fromkeys(["min_length", "max_length"], workload.REPLY_LENGTH)
        replies = self.model.generate_batch(
            map(text, contexts), beam_size=beam, no_repeat_ngram_size=0, **lengths
        )
        return [list(reply.ids) for reply in replies]


def profile(pairs: list[Pair]) -> np.ndarray:
    """What decides the cost of a target token: lengths and context depth."""
    steps = np.array([len(y) + 1 for _, y in pairs])
    depth = np.array([len(c) for c, _ in pairs])
    words = np.array([sum(map(len, c)) for c, _ in pairs])
    totals = [len(pairs), steps @ depth, steps @ words, words.sum()]
    return np.array(totals) / steps.sum()


def typical(groups: list[list[Pair]], count: int) -> list[int]:
    """Pick `count` groups whose profile is closest to that of the whole corpus."""
    rng, goal = np.random.default_rng(0), profile([p for group in groups for p in group])
    draws = [rng.permutation(len(groups))[: max(count, 1)].tolist() for _ in range(150)]
    return min(
        draws, key=lambda d: abs(profile([p for n in d for p in groups[n]]) / goal - 1).max()
    )


def prepare(
    job: str, model: Any, dialogues: list[Dialogue], batches: int, beam: int
) -> tuple[list[Call], int]:
    """The calls of one pass of a job, and the number of target tokens that they handle."""
    pairs = workload.pairs(dialogues)
    if job in ("greedy", "beam"):
        contexts = [pairs[n][0] for n in typical([[pair] for pair in pairs], SINGLE_CONTEXTS)]
        calls = [partial(model.decode, [c], 1 if job == "greedy" else beam) for c in contexts]
        return calls, len(contexts) * workload.REPLY_LENGTH
    if job == "batch":  # of one depth and like lengths, which suits the peers
        depth = sorted(len(context) for context, _ in pairs)[len(pairs) // 2]
        deep = sorted((c for c, _ in pairs if len(c) == depth), key=lambda c: max(map(len, c)))
        contexts = deep[len(deep) // 2 :][:BATCH_CONTEXTS]
        return [partial(model.decode, contexts, beam)], len(contexts) * workload.REPLY_LENGTH
    if not isinstance(model, Ours):
        groups = workload.buckets(pairs)
        chosen = [groups[n] for n in typical(groups, batches)]
        calls = [partial(getattr(model, job), batch) for batch in chosen]
        return calls, sum(map(workload.targets, chosen))
    groups = [workload.pairs([dialogue]) for dialogue in dialogues]
    picks = typical(groups, batches * workload.BATCH_PAIRS * len(groups) // len(pairs))
    run = model.train_dialogues if job == "train" else model.model.perplexity
    tokens = sum(workload.targets(groups[n]) for n in picks)
    return [partial(run, [text(dialogues[n]) for n in picks])], tokens
