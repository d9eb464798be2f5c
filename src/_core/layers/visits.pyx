"""Lays out the inner loop: at every response step, each row visits each utterance i = m..1.

All rows reach i = 1 together, and the deeper ones start earlier. So the beams of one context, and
the responses of one dialogue, visit the same utterance side by side and share the reading of it.
"""

from ..runtime.arena cimport Arena
from ..runtime.schedule cimport make_tick
from ..vector.rows cimport round_up
from ..vector.simd cimport STRIP
from .memory cimport words_of


cdef class Visits:
    """Context c is the `depth[c]` utterances of the memory from `oldest[c]`."""

    def __init__(self, Arena arena, Memory memory, oldest, depth, bint oldest_first):
        self.memory, self.oldest_first = memory, oldest_first
        self.oldest, self.depth = arena.borrow_indices(oldest), arena.borrow_indices(depth)
        self.contexts = len(depth)
        cdef Index c
        for c in range(self.contexts):
            if not 0 <= self.oldest[c] < self.oldest[c] + self.depth[c] <= memory.utterances:
                raise ValueError(f"context {c} is not within the encoded utterances")
            self.deepest = max(self.deepest, self.depth[c])

    cdef int reserve(self, Arena arena, Index slots) except -1:
        """In a recording each slot is a node; otherwise it must have room for any context."""
        cdef Index* weights = arena.indices(self.contexts)
        cdef Index c, u, slot, most = 0
        for c in range(self.contexts):
            weights[c] = 0
            for u in range(self.oldest[c], self.oldest[c] + self.depth[c]):
                weights[c] += round_up(words_of(self.memory, u).count, STRIP)
            most = max(most, weights[c])
        self.first_visit, self.first_weight = arena.indices(slots), arena.indices(slots)
        for slot in range(slots):
            self.first_visit[slot], self.first_weight[slot] = self.count, self.weight_count
            self.count += self.depth[self.context[slot]] if self.recording else self.deepest
            self.weight_count += weights[self.context[slot]] if self.recording else most
        self.last_visit = arena.indices(slots)
        self.slot, self.utterance = arena.indices(self.count), arena.indices(self.count)
        self.parent, self.weight_at = arena.indices(self.count), arena.indices(self.count)
        return 0

    cdef Index deepest_in(self, Tick step) noexcept nogil:
        cdef Index node, found = 0
        for node in range(step.first, step.first + step.count):
            found = max(found, self.depth[self.context[node]])
        return found

    cdef Tick of_step(self, Tick step) noexcept nogil:
        """All the visits of a response step."""
        cdef Index node, count = 0
        for node in range(step.first, step.first + step.count):
            count += self.depth[self.context[node]]
        return make_tick(self.first_visit[step.slot], count, self.first_visit[step.slot])

    cdef Tick level(self, Tick step, Index i, Index first) noexcept nogil:
        """The visits, numbered from `first`, of the rows that have more than i utterances."""
        cdef Index node, count = 0
        for node in range(step.first, step.first + step.count):
            count += self.depth[self.context[node]] > i
        return make_tick(first, count, first if self.recording else step.slot)

    cdef void plan(self, Tick step) noexcept nogil:
        cdef Index visit = self.first_visit[step.slot], weight = self.first_weight[step.slot]
        cdef Index i, n, c, u
        for n in range(step.count):
            self.last_visit[step.slot + n] = -1
        for i in reversed(range(self.deepest_in(step))):
            for n in range(step.count):
                c = self.context[step.first + n]
                if self.depth[c] > i:
                    u = self.oldest[c] + (self.depth[c] - 1 - i if self.oldest_first else i)
                    self.slot[visit], self.utterance[visit] = step.slot + n, u
                    self.parent[visit] = self.last_visit[step.slot + n]
                    self.last_visit[step.slot + n] = visit
                    self.weight_at[visit] = weight
                    weight += round_up(words_of(self.memory, u).count, STRIP)
                    visit += 1

    cdef Index run_length(self, Index visit, Index stop) noexcept nogil:
        """How many visits from this one, before `stop`, are to the same utterance."""
        cdef Index after = visit + 1
        while after < stop and self.utterance[after] == self.utterance[visit]:
            after += 1
        return after - visit

    cdef Index chain(self, Index slot, Index* out) noexcept nogil:
        """List the visits that made a row's l[1] to l[m], and return m."""
        cdef Index m = 0, visit = self.last_visit[slot]
        while visit >= 0:
            out[m], visit = visit, self.parent[visit]
            m += 1
        return m
