"""What every contestant is given: the model sizes, seeded weights and dialogues."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import hran

UNK, BOS, EOS = range(3)
MAX_CONTEXT = 10  # utterances
BATCH_PAIRS = 64
REPLY_LENGTH = 16  # forced, so that untrained weights do the same work everywhere
DROPOUT = 0.2

Dialogue = list[list[int]]
Pair = tuple[Dialogue, list[int]]


@dataclass(frozen=True)
class Size:
    vocabulary: int
    embedding: int
    hidden: int
    attention: int

    @classmethod
    def parse(cls, text: str) -> Size:
        """Read a name of SIZES, or four numbers such as `8000,200,300,150`."""
        return SIZES.get(text) or cls(*map(int, text.split(",")))


SIZES = {"base": Size(10_000, 256, 256, 256), "paper": Size(40_000, 620, 1000, 1000)}


def config(size: Size) -> hran.Config:
    return hran.Config(size.embedding, size.hidden, size.attention, MAX_CONTEXT)


def tokenizer(size: int) -> hran.WordTokenizer:
    """The word for id n is `w<n>`."""
    return hran.WordTokenizer(["<unk>", "<s>", "</s>", *(f"w{n}" for n in range(3, size))])


def text(utterances: Dialogue) -> list[str]:
    return [" ".join(f"w{n}" for n in utterance) for utterance in utterances]


def random_weights(size: Size) -> dict[str, np.ndarray]:
    rng, weights = np.random.default_rng(0), {}
    for name, segments in config(size).shapes(size.vocabulary).items():
        shape = [sum(axis) for axis in segments]
        weights[name] = rng.standard_normal(shape, np.float32) * np.float32(shape[-1] ** -0.5)
    return weights


def read_dialogues(path: Path, vocabulary: int, characters: bool = False) -> list[Dialogue]:
    """As the ids of lower-cased words, or of characters."""
    found = [[" ".join(u) if characters else u for u in d] for d in hran.read_dialogues(path)]
    words = hran.WordTokenizer.train((u for d in found for u in d), vocabulary, lowercase=True)
    return [[words.encode(utterance) for utterance in dialogue] for dialogue in found]


def made_dialogues(vocabulary: int, turns: int = 8, words: int = 13) -> list[Dialogue]:
    """Random words, in dialogues and utterances of about these mean lengths."""
    rng = np.random.default_rng(0)

    def utterance() -> list[int]:
        length = int(np.clip(rng.lognormal(np.log(words) - 0.18, 0.6), 1, 2048))
        return (2 + (vocabulary - 3) ** rng.random(length)).astype(int).tolist()

    counts = 2 + rng.gamma(3, (turns - 1.5) / 3, max(4, 12_000 // turns)).astype(int)
    return [[utterance() for _ in range(count)] for count in counts]


def pairs(dialogues: list[Dialogue]) -> list[Pair]:
    return [(d[max(0, n - MAX_CONTEXT) : n], d[n]) for d in dialogues for n in range(1, len(d))]


def targets(batch: list[Pair]) -> int:
    return sum(len(response) + 1 for _, response in batch)


def buckets(all_pairs: list[Pair]) -> list[list[Pair]]:
    """Batches that need little padding: equal context depth, similar lengths."""
    groups: dict[tuple[int, int], list[Pair]] = {}
    for context, response in all_pairs:
        band = int(np.log(len(response) + 1) / np.log(1.25))
        groups.setdefault((len(context), band), []).append((context, response))
    found = []
    for group in groups.values():
        group.sort(key=lambda pair: max(map(len, pair[0])))
        found += [group[n : n + BATCH_PAIRS] for n in range(0, len(group), BATCH_PAIRS)]
    return found


def pad(rows: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows, each closed by </s>, as one array, and their lengths."""
    lengths = np.array([len(row) + 1 for row in rows])
    ids = np.full((len(rows), lengths.max()), EOS)
    for n, row in enumerate(rows):
        ids[n, : len(row)] = row
    return ids, lengths


def pad_contexts(contexts: list[Dialogue]) -> tuple[np.ndarray, np.ndarray]:
    """Contexts of one depth as ids [depth, batch, words] and lengths, newest utterance first."""
    depth = len(contexts[0])
    ids, lengths = pad([context[-1 - n] for n in range(depth) for context in contexts])
    return ids.reshape(depth, len(contexts), -1), lengths.reshape(depth, -1)


def pad_responses(responses: list[list[int]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Decoder inputs, targets and mask, each [steps, batch]."""
    ids, lengths = pad(responses)
    previous = np.hstack([np.full((len(ids), 1), BOS), ids[:, :-1]])
    return previous.T, ids.T, np.arange(ids.shape[1])[:, None] < lengths
