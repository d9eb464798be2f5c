"""Dialogues as compact token ids."""

import zlib
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from hran.common.arrays import Flags, Ints, ranges
from hran.data.windows import windows
from hran.text.tokenizer import Tokenizer, TooLongError, encode_utterance


@dataclass(frozen=True)
class Corpus:
    """Utterance u is tokens[offsets[u]:offsets[u + 1]], closed by `</s>`.

    Response r is utterance `responses[r]`, and its context is the `depths[r]` utterances before it.
    It is learnt as utterance `targets[r]`, which has blanks for the details that it cannot copy.
    """

    tokens: Ints
    offsets: Ints
    responses: Ints
    targets: Ints
    depths: Ints
    opens: Flags  # whether a response is the first of its dialogue
    too_long: int = 0  # utterances that were left out

    @classmethod
    def build(
        cls,
        tokenizer: Tokenizer,
        dialogues: Iterable[tuple[Sequence[str], Sequence[bool]]],
        max_context: int,
        copies: bool = False,
        skip_long: bool = False,
    ) -> Corpus:
        """Each dialogue is its hidden turns, and whether each is a response.

        With `max_context` 0 the responses need no context. With `skip_long`, a dialogue starts
        afresh after an utterance that is past the limit; otherwise one that is only context is
        shortened.
        """
        tokens = array("H" if len(tokenizer) <= 1 << 16 and not tokenizer.details else "i")
        offsets, responses, depths, opens = array("q", [0]), array("q"), array("h"), array("b")
        targets, too_long = array("q"), 0
        for turns, wanted in dialogues:
            places = []  # of each turn among the utterances, or -1 if it is left out
            for n, turn in enumerate(turns):
                only_context = not wanted[n] or (n == 0 and max_context > 0)
                try:
                    tokens.extend(encode_utterance(tokenizer, turn, only_context and not skip_long))
                    places.append(len(offsets) - 1)
                    offsets.append(len(tokens))
                except TooLongError:
                    if not skip_long:
                        raise
                    places.append(-1)
            too_long += places.count(-1)
            for n, context in enumerate(windows(wanted, (p >= 0 for p in places), max_context)):
                responses.append(places[context.stop])
                depths.append(context.stop - context.start)
                opens.append(n == 0)
                place = places[context.stop]
                if tokenizer.details is not None:
                    ids = tokens[offsets[place] : offsets[place + 1]].tolist()
                    seen = tokens[offsets[place - depths[-1]] : offsets[place]] if copies else ()
                    if (target := tokenizer.as_response(ids, seen)) != ids:
                        place = len(offsets) - 1
                        tokens.extend(target)
                        offsets.append(len(tokens))
                targets.append(place)
        return cls(
            np.asarray(tokens),
            np.asarray(offsets),
            np.asarray(responses),
            np.asarray(targets),
            np.asarray(depths),
            np.asarray(opens).view(bool),
            too_long,
        )

    def checked(self) -> Corpus:
        if not len(self.responses):
            raise ValueError(
                "there is no response to learn or to score: no sentence, and no dialogue of "
                "two turns or more"
            )
        return self

    @cached_property
    def lengths(self) -> Ints:
        """Of each response, with its `</s>`."""
        lengths: Ints = self.offsets[self.targets + 1] - self.offsets[self.targets]
        return lengths

    def count_tokens(self, vocabulary: int) -> Ints:
        """How often each id occurs. In pieces, since counting widens the ids to 64 bits."""
        pieces = np.array_split(self.tokens, 1 + len(self.tokens) // (1 << 22))
        counts = [np.bincount(piece, minlength=vocabulary)[:vocabulary] for piece in pieces]
        return sum(counts[1:], counts[0])

    def fingerprint(self) -> int:
        parts = (self.tokens, self.responses, self.depths, self.opens)
        return zlib.crc32(repr([zlib.crc32(part.data) for part in parts]).encode())

    def context(self, response: int) -> list[list[int]]:
        place = self.responses[response]
        edges = self.offsets[place - self.depths[response] : place + 1]
        return [self.tokens[start:stop].tolist() for start, stop in pairwise(edges)]

    def gather_targets(self, batch: Ints) -> tuple[Ints, Ints]:
        return self.gather(self.targets[batch], self.targets[batch] + 1)

    def gather(self, first: Ints, stop: Ints) -> tuple[Ints, Ints]:
        """The tokens and offsets of sequences that each run from one utterance up to another."""
        places, offsets = ranges(self.offsets[first], self.offsets[stop])
        return self.tokens[places], offsets
