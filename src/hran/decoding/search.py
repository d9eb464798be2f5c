"""Drives the compiled search on a network: ids in, ids out."""

import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from hran._core.sweeps.rules import Rules
from hran._core.sweeps.search import Search
from hran.common.arrays import Ints, common_length
from hran.data.batches import runs
from hran.decoding.automata import whole_text
from hran.decoding.bad_words import bans_on
from hran.decoding.options import SearchOptions, beams_of
from hran.networks.network import ContextIds, Encodings, Ids, Network
from hran.runtime.engine import Workspace

WORK_BETWEEN_SIGNALS = 4e9  # multiply-adds: a small part of a second
FLOATS_A_THREAD, MOST_FLOATS = 32 << 20, 64 << 20  # of the contexts that are searched together


class Request(NamedTuple):
    """One reply to search for: the `forced` tokens, then one whose spelling begins with `stem`."""

    context: ContextIds
    forced: Ids = ()
    stem: bytes = b""
    stand_ins: Sequence[bytes] = ()  # the spelling of each id past the vocabulary

    @property
    def key(self) -> int:
        return zlib.crc32(repr(self.context or self[1:3]).encode())


class Found(NamedTuple):
    """A finished hypothesis. `fresh` of its tokens come before it began to repeat itself.

    `ending` is "closed", and then the ids end in `</s>`, or "too long" or "looping".
    """

    ids: Ids
    log_probs: list[float]
    fresh: int
    ending: str
    draws: int  # that came to it, if many were made at once


class Searcher:
    """The searches of one call. `spellings` is the tokens' bytes, and where each token's begin."""

    def __init__(
        self, network: Network[Any], spellings: tuple[Ints, Ints], options: SearchOptions
    ) -> None:
        self.network, self.options, self.beams = network, options, beams_of(options)
        self.guarded = options["no_repeat_ngram_size"] is None
        self._seed = int.from_bytes(os.urandom(8)) if options["seed"] is None else options["seed"]
        self.pause: Callable[[], None] = lambda: None  # between steps; it may raise, to give up
        self._occurrences: Counter[int] = Counter()
        self.rules = Rules(
            min_length=options["min_length"],
            max_length=options["max_length"],
            ngram_size=options["no_repeat_ngram_size"] or 0,
            repetition_penalty=options["repetition_penalty"],
            guarded=self.guarded,
            spellings=spellings[0],
            spelling_offsets=spellings[1],
            automaton=whole_text(),
            bans=bans_on(tuple(options["bad_words"])) if options["bad_words"] else None,
        )

    def finish(
        self, requests: Sequence[Request], known: Encodings | None = None
    ) -> Iterator[list[Found]]:
        """The beam of each request."""
        with self.network.workspace() as workspace:
            for group in self._groups(requests):
                self.run(search := self.begin(workspace, group, known))
                yield from (list(map(Found._make, search.ended(n))) for n in range(len(group)))

    def run(self, search: Search) -> None:
        while search.advance(1 + int(WORK_BETWEEN_SIGNALS / search.work)):
            self.pause()

    def stream(
        self, request: Request, beam: list[Found], known: Encodings | None = None
    ) -> Iterator[Ids]:
        """After each step, the ids that every hypothesis has and that no loop can take back.

        At the end, it fills `beam`.
        """
        with self.network.workspace() as workspace:
            search = self.begin(workspace, [request], known)
            while search.advance(1):
                facts = search.live(0) + [ended[:3] for ended in search.ended(0)]
                safe = [ids[:fresh] for ids, _, fresh in facts]
                yield safe[0][: common_length(safe)]
            beam += map(Found._make, search.ended(0))

    def _groups(self, requests: Sequence[Request]) -> Iterator[Sequence[Request]]:
        """Enough rows to fill the products, in a bounded amount of memory."""
        network, beams = self.network, self.beams
        rows = network.rows_a_thread * network.threads
        for some in runs(requests, [beams] * len(requests), rows):
            floats = [network.floats_to_search(request.context, beams) for request in some]
            yield from runs(some, floats, min(FLOATS_A_THREAD * network.threads, MOST_FLOATS))

    def begin(
        self, workspace: Workspace, requests: Sequence[Request], known: Encodings | None
    ) -> Search:
        decoder = self.network.decoder(workspace.job(), [r.context for r in requests], known)
        options, openings = self.options, [request[1:] for request in requests]
        if not options["do_sample"]:
            return Search(decoder, self.rules, self.beams, openings)
        return Search(
            decoder,
            self.rules,
            1,
            openings,
            seeds=list(map(self._seed_for, requests)),
            temperature=options["temperature"],
            top_k=options["top_k"],
            top_p=options["top_p"],
        )

    def _seed_for(self, request: Request) -> int:
        """Depends on no other request of the batch, yet differs between copies of this one."""
        key = request.key
        self._occurrences[key] += 1
        return hash((self._seed, key, self._occurrences[key])) % (1 << 64)
