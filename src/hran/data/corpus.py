"""Dialogues as compact token ids, and their division into batches."""

from __future__ import annotations

import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hran import checks
from hran.arrays import Flags, Ints, ranges
from hran.text.tokenizer import EOS, Tokenizer

POOL = 8  # batches
CONTEXT_DISCOUNT = 4  # a batch may hold this many tokens of context for each one of response


def encode_utterance(tokenizer: Tokenizer, text: str) -> list[int]:
    """The ids of an utterance with its `</s>`, or a ValueError if it is past the limit."""
    if len(checks.text("an utterance", text)) > checks.MOST_CHARACTERS:
        raise TooLongError(f"{len(text):,} characters", f"{checks.MOST_CHARACTERS:,}")
    ids = tokenizer.encode(text)
    if len(ids) > checks.MOST_TOKENS:
        raise TooLongError(f"{len(ids):,} tokens", f"{checks.MOST_TOKENS:,}")
    ids.append(EOS)
    return ids


def is_readable(tokenizer: Tokenizer, text: str) -> bool:
    try:
        return bool(encode_utterance(tokenizer, text))
    except TooLongError:
        return False


class TooLongError(ValueError):
    def __str__(self) -> str:
        return "an utterance has {}, but the limit is {}".format(*self.args)


@dataclass(frozen=True)
class Corpus:
    """Utterance u is tokens[offsets[u]:offsets[u + 1]], closed by `</s>`.

    Response r is utterance `responses[r]`, and its context is the `depths[r]` utterances before it.
    """

    tokens: Ints
    offsets: Ints
    responses: Ints
    depths: Ints
    opens: Flags  # whether a response is the first of its dialogue
    too_long: int = 0  # utterances that were left out

    @classmethod
    def build(
        cls,
        tokenizer: Tokenizer,
        dialogues: Iterable[tuple[Sequence[str], Sequence[bool]]],
        max_context: int,
        skip_long: bool = False,
    ) -> Corpus:
        """Each dialogue is its turns, and whether each is a response.

        With `max_context` 0 the responses need no context. With `skip_long`, a dialogue starts
        afresh after an utterance that is past the limit.
        """
        tokens = array("H" if len(tokenizer) <= 1 << 16 else "i")
        offsets, responses, depths, opens = array("q", [0]), array("q"), array("h"), array("b")
        too_long = 0
        for turns, wanted in dialogues:
            depth, first = 0, True
            for turn, is_response in zip(turns, wanted, strict=True):
                try:
                    tokens.extend(encode_utterance(tokenizer, turn))
                except TooLongError:
                    if not skip_long:
                        raise
                    depth, too_long = 0, too_long + 1
                    continue
                if is_response and (depth or not max_context):
                    responses.append(len(offsets) - 1)
                    depths.append(depth)
                    opens.append(first)
                    first = False
                offsets.append(len(tokens))
                depth = min(depth + 1, max_context)
        return cls(
            np.asarray(tokens),
            np.asarray(offsets),
            np.asarray(responses),
            np.asarray(depths),
            np.asarray(opens).view(bool),
            too_long,
        )

    @cached_property
    def lengths(self) -> Ints:
        """Of each response, with its `</s>`."""
        return self.offsets[self.responses + 1] - self.offsets[self.responses]

    def count_tokens(self, vocabulary: int) -> Ints:
        """How often each id occurs. In pieces, since counting widens the ids to 64 bits."""
        pieces = np.array_split(self.tokens, 1 + len(self.tokens) // (1 << 22))
        return np.sum([np.bincount(piece, minlength=vocabulary) for piece in pieces], axis=0)  # type: ignore[no-any-return]

    def fingerprint(self) -> int:
        parts = (self.tokens, self.responses, self.depths, self.opens)
        return zlib.crc32(repr([zlib.crc32(part.data) for part in parts]).encode())

    def gather(self, first: Ints, stop: Ints) -> tuple[Ints, Ints]:
        """The tokens and offsets of sequences that each run from one utterance up to another."""
        places, offsets = ranges(self.offsets[first], self.offsets[stop])
        return self.tokens[places], offsets

    def batches(self, batch_tokens: int, rng: np.random.Generator | None = None) -> Batches:
        """Whole dialogues, or windows of longer ones, shuffled if there is an `rng`.

        Within each pool of batches, windows go together whose longest responses are alike. That
        spares most batches a long tail of steps on one or two rows.
        """
        loads = self._loads()
        bounds = self._windows(loads, batch_tokens)
        sizes = np.add.reduceat(loads, bounds[:-1])
        longest = np.maximum.reduceat(self.lengths, bounds[:-1])
        order = np.arange(len(sizes)) if rng is None else rng.permutation(len(sizes))
        pools = np.cumsum(sizes[order]) // (POOL * batch_tokens)
        order = order[np.lexsort((longest[order], pools))]
        cuts = _cut(sizes[order], batch_tokens)
        runs = np.column_stack([cuts[:-1], cuts[1:]])
        return Batches(
            bounds[order], bounds[order + 1], runs if rng is None else rng.permutation(runs)
        )

    def _loads(self) -> Ints:
        """A response's tokens, or more if it brings a great deal of new context."""
        oldest = self.responses - self.depths
        oldest[1:] = np.maximum(oldest[1:], self.responses[:-1])
        new_context = self.offsets[self.responses] - self.offsets[oldest]
        loads: Ints = np.maximum(self.lengths, new_context // CONTEXT_DISCOUNT)
        return loads

    def _windows(self, loads: Ints, batch_tokens: int) -> Ints:
        """The first response of each window, and the end of the last."""
        starts = np.append(self.opens, True)
        bounds = np.flatnonzero(starts)
        for n in np.flatnonzero(np.add.reduceat(loads, bounds[:-1]) > batch_tokens):
            starts[bounds[n] + _cut(loads[bounds[n] : bounds[n + 1]], batch_tokens)] = True
        return np.flatnonzero(starts)


def _cut(loads: Ints, most: int) -> Ints:
    """Bounds of runs that each hold at most `most`, or else a single item."""
    spent, cuts = np.concatenate([[0], np.cumsum(loads)]), [0]
    while cuts[-1] < len(loads):
        fitting = int(spent.searchsorted(spent[cuts[-1]] + most, "right")) - 1
        cuts.append(max(fitting, cuts[-1] + 1))
    return np.array(cuts)


@dataclass(frozen=True)
class Batches:
    """Batch n is the responses of the windows in range(*runs[n])."""

    starts: Ints
    stops: Ints
    runs: Ints

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, n: int) -> Ints:
        windows = slice(*self.runs[n])
        return ranges(self.starts[windows], self.stops[windows])[0]

    def __iter__(self) -> Iterator[Ints]:
        return (self[n] for n in range(len(self)))
