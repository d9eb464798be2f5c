"""Lays out the inner loop: at every response step, each row visits each utterance i = m..1.

All rows reach i = 1 together, and the deeper ones start earlier. So the beams of one context, and
the responses of one dialogue, visit the same utterance side by side and share the reading of it.
Attention depends on s[t-1] but not on y[t-1], so of beams with one parent only the first attends.
"""

from ..runtime.arena cimport Arena
from ..runtime.schedule cimport make_tick
from ..vector.rows cimport end, round_up, span
from ..vector.simd cimport STRIP
from .job cimport Job
from .memory cimport words_of


cdef class Visits:
    """Context c is the `length[c]` utterances of the memory from `oldest[c]`."""

    def __init__(self, Job job, Memory memory, oldest, length):
        self.memory, self.contexts = memory, len(length)
        self.oldest_first = not (  # HRED
            job.parameters.has("word_attention.score")
            or job.parameters.has("utterance_attention.score")
        )
        self.oldest = job.arena.borrow_indices(oldest)
        self.length = job.arena.borrow_indices(length)
        self.depth = job.arena.indices(self.contexts)
        cdef Index c
        for c in range(self.contexts):
            if not 0 <= self.oldest[c] < self.oldest[c] + self.length[c] <= memory.utterances:
                raise ValueError(f"context {c} is not within the encoded utterances")
            self.depth[c] = min(self.length[c], job.attended or self.length[c])
            self.deepest = max(self.deepest, self.depth[c])

    cdef Span visited(self, Index context) noexcept nogil:
        cdef Index depth = self.depth[context]
        return span(self.oldest[context] + self.length[context] - depth, depth)

    cdef int reserve(self, Arena arena, Index slots) except -1:
        """In a recording each slot is a node; otherwise it must have room for any context."""
        cdef Index* weights = arena.indices(self.contexts)
        cdef Index c, u, slot, most = 0
        for c in range(self.contexts):
            weights[c] = 0
            for u in range(self.visited(c).first, end(self.visited(c))):
                weights[c] += round_up(words_of(self.memory, u).count, STRIP)
            most = max(most, weights[c])
        self.first_visit, self.first_weight = arena.indices(slots), arena.indices(slots)
        for slot in range(slots):
            self.first_visit[slot], self.first_weight[slot] = self.count, self.weight_count
            self.count += self.depth[self.context[slot]] if self.recording else self.deepest
            self.weight_count += weights[self.context[slot]] if self.recording else most
        self.last_visit = arena.indices(slots)
        self.made, self.twin = arena.indices(slots), arena.indices(slots)
        self.slot, self.utterance = arena.indices(self.count), arena.indices(self.count)
        self.parent, self.weight_at = arena.indices(self.count), arena.indices(self.count)
        return 0

    cdef Index deepest_in(self, Tick step) noexcept nogil:
        cdef Index slot, found = 0
        for slot in range(step.slot, step.slot + step.count):
            found = max(found, self.made[slot])
        return found

    cdef Tick of_step(self, Tick step) noexcept nogil:
        """All the visits of a response step."""
        cdef Index slot, count = 0
        for slot in range(step.slot, step.slot + step.count):
            count += self.made[slot]
        return make_tick(self.first_visit[step.slot], count, self.first_visit[step.slot])

    cdef Tick level(self, Tick step, Index i, Index first) noexcept nogil:
        """The visits, numbered from `first`, of the rows that have more than i utterances."""
        cdef Index slot, count = 0
        for slot in range(step.slot, step.slot + step.count):
            count += self.made[slot] > i
        return make_tick(first, count, first if self.recording else step.slot)

    cdef void find_twins(self, Tick step) noexcept nogil:
        """A context's rows lie together. A recording keeps every row's own visits."""
        cdef const Index* context = self.context + step.first
        cdef Index n, earlier
        for n in range(step.count):
            self.made[step.slot + n], self.twin[step.slot + n] = self.depth[context[n]], -1
            for earlier in reversed(range(0 if self.recording else n)):
                if context[earlier] != context[n]:
                    break
                if self.origin[step.first + earlier] == self.origin[step.first + n]:
                    self.made[step.slot + n], self.twin[step.slot + earlier] = 0, step.slot + n
                    break

    cdef void plan(self, Tick step) noexcept nogil:
        """In each level, the rows that begin there come last."""
        cdef Index visit = self.first_visit[step.slot], weight = self.first_weight[step.slot]
        cdef Index i, n, m, begins
        self.find_twins(step)
        for n in range(step.count):
            self.last_visit[step.slot + n] = -1
        for i in reversed(range(self.deepest_in(step))):
            for begins in range(2):
                for n in range(step.count):
                    m = self.made[step.slot + n]
                    if m == i + 1 if begins else m > i + 1:
                        self.add_visit(visit, step.slot + n, self.context[step.first + n], i)
                        self.weight_at[visit] = weight
                        weight += round_up(
                            words_of(self.memory, self.utterance[visit]).count, STRIP
                        )
                        visit += 1

    cdef void add_visit(self, Index visit, Index slot, Index context, Index i) noexcept nogil:
        cdef Span visited = self.visited(context)
        self.utterance[visit] = end(visited) - 1 - i if self.oldest_first else visited.first + i
        self.slot[visit], self.parent[visit] = slot, self.last_visit[slot]
        self.last_visit[slot] = visit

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
