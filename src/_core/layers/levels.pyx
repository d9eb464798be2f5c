"""The inner loop, which makes the utterances' levels for the rows of a response step.

    for i = m down to 1:
        l[i] = utterance_encoder(word_attention(s[t-1], l[i+1], utterance i), l[i+1])
"""

from ..product.gemm cimport Encoded, encode, multiply
from ..runtime.schedule cimport make_tick, nodes_of
from ..runtime.team cimport TICK_ROWS, own_columns, own_rows, wait
from ..vector.rows cimport Span, clear, copy_row, end, nothing, row, rows
from ..vector.simd cimport simd
from .job cimport Job


cdef class Levels:
    def __init__(self, Job job, Visits visits, Index slots):
        cdef Index visit_slots = visits.count if visits.recording else slots
        self.visits, self.gru = visits, Gru(job, "utterance_encoder", visits.count, visit_slots)
        self.gru.parent, self.gru.opening = visits.parent, job.arena.matrix(1, 2 * self.gru.size)
        self.words = WordAttention(job, visits, self.gru, slots)
        self.state, self.d_state = self.gru.state, self.gru.d_state

    cdef void begin(self, Team* team) noexcept nogil:
        """Before any step: the products of l[m+1], which is a constant. It waits."""
        cdef Encoded initial = encode(team, self.gru.initial, self.gru.format)
        multiply(
            self.gru.opening, initial, self.gru.state_weight.forward, nothing(),
            own_columns(team, self.gru.opening.width),
        )
        if self.words.feedback:
            multiply(
                self.words.opening, initial, self.words.utterance_weight.forward, nothing(),
                own_columns(team, self.words.opening.width),
            )
        wait(team)

    cdef void forward(self, Team* team, Tick step) noexcept nogil:
        cdef Index i
        cdef Tick tick = make_tick(self.visits.first_visit[step.slot], 0, 0)
        cdef Span begun
        cdef Encoded level
        for i in reversed(range(self.visits.deepest_in(step))):
            begun.count = tick.count
            tick = self.visits.level(step, i, end(nodes_of(tick)))
            begun.first = tick.slot
            self.gru.recall(team, tick)
            level = encode(team, rows(self.gru.previous, begun), self.gru.format)
            self.words.attend(team, tick, level)
            self.words.read(team, tick)
            self.gru.advance(team, tick, level)

    cdef void backward(self, Team* team, Tick step) noexcept nogil:
        cdef Index i, stop = end(nodes_of(self.visits.of_step(step)))
        cdef Tick tick
        for i in range(self.visits.deepest_in(step)):
            tick = self.visits.level(step, i, 0)
            tick.first = tick.slot = stop = stop - tick.count
            self.gru.retreat(team, tick)
            self.words.backward(team, tick)
            self.gru.hand_back(team, tick)

    cdef void add_gradients(self, Team* team) noexcept nogil:
        self.gru.add_gradients(team)
        self.words.add_gradients(team)


cdef class FixedLevels(Levels):
    """Without word attention they do not depend on the step, so each context's are made once."""

    def __init__(self, Job job, Visits asked):
        cdef Index c, contexts = asked.contexts
        cdef Visits once = Visits(
            job, asked.memory, [asked.oldest[c] for c in range(contexts)],
            [asked.length[c] for c in range(contexts)],
        )
        once.context, once.recording = job.arena.borrow_indices(range(contexts)), True
        once.reserve(job.arena, contexts)
        Levels.__init__(self, job, once, contexts)
        self.asked, self.state = asked, job.arena.matrix(asked.count, self.gru.size)
        self.d_state = job.gradient_for(self.state)

    cdef Index count_ticks(self) noexcept nogil:
        return (self.visits.contexts + TICK_ROWS - 1) // TICK_ROWS

    cdef Tick some_contexts(self, Index number) noexcept nogil:
        cdef Index first = number * TICK_ROWS
        return make_tick(first, min(<Index>TICK_ROWS, self.visits.contexts - first), first)

    cdef void begin(self, Team* team) noexcept nogil:
        cdef Index n, ticks = self.count_ticks()
        for n in range(ticks if team.rank == 0 else 0):
            self.visits.plan(self.some_contexts(n))
        clear(rows(self.gru.d_state, own_rows(team, self.gru.d_state.count)))
        Levels.begin(self, team)
        for n in range(ticks):
            Levels.forward(self, team, self.some_contexts(n))
        wait(team)

    cdef void forward(self, Team* team, Tick step) noexcept nogil:
        self.share(team, step, False)

    cdef void backward(self, Team* team, Tick step) noexcept nogil:
        self.share(team, step, True)

    cdef void share(self, Team* team, Tick step, bint backward) noexcept nogil:
        """Give each row its context's levels, or add up their gradients there."""
        cdef Span own = own_columns(team, self.gru.size)
        cdef Index n, visit, made
        for n in range(step.count):
            visit = self.asked.last_visit[step.slot + n]
            made = self.visits.last_visit[self.asked.context[step.first + n]]
            while visit >= 0:
                if backward:
                    simd.add_scaled(
                        row(self.gru.d_state, made) + own.first,
                        row(self.d_state, visit) + own.first, 1, own.count,
                    )
                else:
                    copy_row(
                        row(self.state, visit) + own.first, row(self.gru.state, made) + own.first,
                        own.count,
                    )
                visit, made = self.asked.parent[visit], self.visits.parent[made]

    cdef void add_gradients(self, Team* team) noexcept nogil:
        cdef Index n
        for n in range(self.count_ticks()):
            Levels.backward(self, team, self.some_contexts(n))
        wait(team)
        Levels.add_gradients(self, team)
