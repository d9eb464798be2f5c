"""Drives the compiled search, and turns what it finds into replies."""

from __future__ import annotations

import math
import os
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hran._core.decoder import Decoder
from hran._core.rules import Rules
from hran._core.search import Search
from hran.arrays import common_length
from hran.decoding.automata import whole_text
from hran.decoding.bad_words import bans_on
from hran.decoding.options import SearchOptions
from hran.decoding.spelling import Spelling, Start
from hran.text.tokenizer import gist

WORK_BETWEEN_SIGNALS = 4e9  # multiply-adds: a small part of a second
# A reply that was given lately yields to one that has this share of its probability,
# and to a less likely one if it was given more than once.
LIKELY_BESIDE_A_REPEAT = (0.2, 0.02)


@dataclass(frozen=True)
class Reply:
    """`ids` has no `</s>`. `log_prob` is the model's own, and `alternatives` are the next best.

    `finish_reason` is "stop" if the model ended the reply, and "length" if it was cut: at
    `max_length`, in a loop, or where the options allowed no further token.
    """

    text: str
    ids: tuple[int, ...]
    log_prob: float
    alternatives: tuple[Reply, ...] = ()
    finish_reason: Literal["stop", "length"] = "stop"

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Request:
    """One reply to search for. With the seed, `context` decides its draws.

    `said` is what the replying side has lately said.
    """

    context: object
    start: Start
    said: Sequence[str] = ()


class Searcher:
    """The searches of one call."""

    def __init__(self, spelling: Spelling, options: SearchOptions) -> None:
        self.spelling, self.options = spelling, options
        self.start = spelling.start(options.prefix)
        self._seed = int.from_bytes(os.urandom(8), "big") if options.seed is None else options.seed
        self._occurrences: Counter[int] = Counter()
        self._guarded = options.no_repeat_ngram_size is None
        self._rules = Rules(
            min_length=options.min_length,
            max_length=options.max_length,
            ngram_size=options.no_repeat_ngram_size or 0,
            repetition_penalty=options.repetition_penalty,
            guarded=self._guarded,
            spellings=spelling.bytes,
            spelling_offsets=spelling.offsets,
            automaton=whole_text(),
            bans=bans_on(tuple(options.bad_words)) if options.bad_words else None,
        )

    def begin(self, decoder: Decoder, requests: Sequence[Request]) -> Search:
        options, openings = self.options, [(r.start.forced, r.start.stem) for r in requests]
        if not options.do_sample:
            return Search(decoder, self._rules, options.beams, openings)
        return Search(
            decoder,
            self._rules,
            1,
            openings,
            seeds=[self._seed_for(request.context) for request in requests],
            temperature=options.temperature,
            top_k=options.top_k,
            top_p=options.top_p,
        )

    def _seed_for(self, context: object) -> int:
        """Depends on no other context of the batch, yet differs between copies of this one."""
        key = zlib.crc32(repr(context).encode())
        self._occurrences[key] += 1
        return hash((self._seed, key, self._occurrences[key])) % (1 << 64)

    def finish(self, decoder: Decoder, requests: Sequence[Request]) -> list[Reply]:
        search = self.begin(decoder, requests)
        while search.advance(1 + int(WORK_BETWEEN_SIGNALS / search.work)):
            pass
        return self._replies(search, requests)

    def stream(self, decoder: Decoder, request: Request) -> Iterator[str]:
        """Yields text once every hypothesis agrees on it, unless it may be the start of a loop."""
        search, sent = self.begin(decoder, [request]), 0
        while search.advance(1):
            facts = search.live(0) + [ended[:3] for ended in search.ended(0)]
            safe = [ids[:fresh] for ids, _, fresh in facts]
            text = self.spelling.text(request.start, safe[0][: common_length(safe)])
            if len(text) > sent:
                yield text[sent:]
                sent = len(text)
        if rest := self._replies(search, [request])[0].text[sent:]:
            yield rest

    def _replies(self, search: Search, requests: Sequence[Request]) -> list[Reply]:
        beams = [self._ended(search, n, request.start) for n, request in enumerate(requests)]
        usual: dict[str, float] = {}  # the language model's log-probability of each text
        if (language_model := self.options.language_model) is not None:
            texts = list({reply.text: None for beam in beams for reply in beam})
            scores = language_model.score_batch(texts)
            usual = {text: score.log_prob for text, score in zip(texts, scores, strict=True)}
        return [self._best(beam, usual, r.said) for beam, r in zip(beams, requests, strict=True)]

    def _ended(self, search: Search, context: int, start: Start) -> list[Reply]:
        beam: dict[tuple[int, ...], Reply] = {}  # loops that differ may be cut to the same
        for ids, log_probs, fresh, ending in search.ended(context):
            if ending == "looping":
                least = max(fresh, len(start.forced) + self.options.min_length)
                length = self.spelling.place_to_stop(ids, least)
                ids, log_probs = ids[:length], log_probs[:length]
            closed = ending == "closed"
            ids = ids[: len(ids) - closed]
            if (text := self.spelling.text(start, ids)).strip() and (closed or ids not in beam):
                beam[ids] = Reply(text, ids, sum(log_probs), (), "stop" if closed else "length")
        if not beam:
            raise ValueError("bad_words and the other options leave no reply to give")
        return list(beam.values())

    def _best(self, beam: list[Reply], usual: dict[str, float], said: Sequence[str]) -> Reply:
        options = self.options

        def cost(reply: Reply) -> float:
            merit = reply.log_prob - options.diversity * usual.get(reply.text, 0)
            length = len(reply.ids) + (reply.finish_reason == "stop")
            return -merit / math.pow(max(1, length), options.length_penalty)

        best, *others = sorted(beam, key=cost)[: options.beams]
        if self._guarded and said and others:
            best, *others = self._with_news_first([best, *others], said)
        return replace(best, alternatives=tuple(others)) if others else best

    def _with_news_first(self, replies: list[Reply], said: Sequence[str]) -> list[Reply]:
        """If the best was given lately, a likely one that was not goes before it."""
        old = [gist(self.spelling.tokenizer.normalize(turn)) for turn in said]
        if times := old.count(gist(replies[0].text)):
            least = replies[0].log_prob + math.log(LIKELY_BESIDE_A_REPEAT[times > 1])
            for n, reply in enumerate(replies):
                whole = reply.finish_reason == "stop"
                if whole and reply.log_prob >= least and gist(reply.text) not in old:
                    return [reply, *replies[:n], *replies[n + 1 :]]
        return replies
