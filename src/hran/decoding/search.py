"""Drives the compiled search, and turns what it finds into replies."""

from __future__ import annotations

import os
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hran._core.decoder import Decoder
from hran._core.rules import Rules
from hran._core.search import Search
from hran.arrays import common_length
from hran.decoding import automata
from hran.decoding.options import SearchOptions
from hran.decoding.spelling import Spelling

LOOP_GUARD_SIZE = 3  # the n-gram, of words, that the default guard does not let repeat
WORK_BETWEEN_SIGNALS = 4e9  # multiply-adds: a small part of a second


@dataclass(frozen=True)
class Reply:
    """`ids` has no `</s>`. `log_prob` is the model's own, and `alternatives` are the next best."""

    text: str
    ids: tuple[int, ...]
    log_prob: float
    alternatives: tuple[Reply, ...] = ()

    def __str__(self) -> str:
        return self.text


class Searcher:
    """The searches of one call."""

    def __init__(self, spelling: Spelling, options: SearchOptions) -> None:
        self.spelling, self.options = spelling, options
        self.start = spelling.start(options.prefix)
        self._seed = int.from_bytes(os.urandom(8), "big") if options.seed is None else options.seed
        self._occurrences: Counter[int] = Counter()
        guard = options.no_repeat_ngram_size is None
        bans = [automata.without_words(tuple(options.bad_words))] if options.bad_words else []
        self._rules = Rules(
            min_length=options.min_length,
            max_length=options.max_length,
            ngram_size=LOOP_GUARD_SIZE if guard else options.no_repeat_ngram_size or 0,
            repetition_penalty=options.repetition_penalty,
            forced=self.start.forced,
            opening=self.start.opening,
            spellings=spelling.bytes,
            spelling_offsets=spelling.offsets,
            hooks=spelling.hooks,
            eyes=spelling.eyes,
            guarded=guard,
            automata=[automata.whole_text(), *bans],
        )

    def begin(self, decoder: Decoder, contexts: Sequence[object]) -> Search:
        options = self.options
        if not options.do_sample:
            return Search(decoder, self._rules, options.beams)
        return Search(
            decoder,
            self._rules,
            1,
            seeds=[self._seed_for(context) for context in contexts],
            temperature=options.temperature,
            top_k=options.top_k,
            top_p=options.top_p,
        )

    def _seed_for(self, context: object) -> int:
        """Depends on no other context of the batch, yet differs between copies of this one."""
        key = zlib.crc32(repr(context).encode())
        self._occurrences[key] += 1
        return hash((self._seed, key, self._occurrences[key])) % (1 << 64)

    def finish(self, decoder: Decoder, contexts: Sequence[object]) -> list[Reply]:
        search = self.begin(decoder, contexts)
        while search.advance(1 + int(WORK_BETWEEN_SIGNALS / search.work)):
            pass
        return [self.reply(search, n) for n in range(len(contexts))]

    def stream(self, decoder: Decoder, context: object) -> Iterator[str]:
        """Yields text as soon as every hypothesis that could still win agrees on it."""
        search, sent = self.begin(decoder, [context]), 0
        while search.advance(1):
            hypotheses = search.live(0) + [ids for ids, _, _ in search.ended(0)]
            text = self.spelling.text(self.start, hypotheses[0][: common_length(hypotheses)])
            if len(text) > sent:
                yield text[sent:]
                sent = len(text)
        if rest := self.reply(search, 0).text[sent:]:
            yield rest

    def reply(self, search: Search, context: int) -> Reply:
        options, ranked = self.options, []
        for ids, log_prob, closed in search.ended(context):
            text = self.spelling.text(self.start, ids)
            if text.strip():
                ranked.append((Reply(text, ids, log_prob), len(ids) + closed))
        if not ranked:
            raise ValueError("bad_words and the other options leave no reply to give")
        merits = [reply.log_prob for reply, _ in ranked]
        if options.language_model is not None:
            scores = options.language_model.score_batch([reply.text for reply, _ in ranked])
            merits = [
                m - options.diversity * s.log_prob for m, s in zip(merits, scores, strict=True)
            ]
        order = sorted(
            range(len(ranked)),
            key=lambda n: -merits[n] / max(1, ranked[n][1]) ** options.length_penalty,
        )
        best, *others = (ranked[n][0] for n in order[: options.beams])
        return replace(best, alternatives=tuple(others)) if others else best
