"""Utterance attention, which makes the decoder's context vector.

    beta = softmax_i(v' . tanh(Ws' s[t-1] + Wl' l[i] + b'))
    c    = sum_i beta[i] l[i]

When it is not `enabled`, c is the utterance GRU's last state.
"""

from ..product.gemm cimport add_gradient, add_rows, linear, project
from ..runtime.schedule cimport nodes_of, slots_of
from ..runtime.team cimport own_columns, own_rows, wait
from ..vector.rows cimport Span, clear, copy_row, end, nothing, round_up, row, rows
from ..vector.simd cimport STRIP, simd
from .activation cimport softmax, softmax_backward
from .job cimport Job
from .levels cimport Levels


cdef class UtteranceAttention:
    def __init__(self, Job job, Visits visits, Levels levels, Index slots):
        self.visits, self.levels, self.d_levels = visits, levels.state, levels.d_state
        self.enabled = job.parameters.has("utterance_attention.score")
        if self.enabled:
            self.decoder_weight = job.parameters.weight("utterance_attention.decoder_weight")
            self.utterance_weight = job.parameters.weight("utterance_attention.utterance_weight")
            self.bias = job.parameters.vector("utterance_attention.bias")
            self.score = job.parameters.vector("utterance_attention.score")
        self.decoder_query = job.arena.matrix(slots, self.score.value.width)
        self.hidden = job.arena.matrix(visits.count, self.score.value.width)
        self.beta = job.arena.matrix(slots, round_up(visits.deepest, STRIP))
        self.d_score_vector = job.gradient_for(self.decoder_query)

    cdef void attend(self, Team* team, Tick step, Rows context) noexcept nogil:
        """Write this thread's own rows of `context` [slots, H], and their twins'."""
        cdef Span visits = nodes_of(self.visits.of_step(step)), own = own_rows(team, step.count)
        cdef Index slot, twin
        wait(team)
        if self.enabled:
            linear(
                team, rows(self.hidden, visits), rows(self.levels, visits),
                self.utterance_weight.forward, nothing(),
            )
            wait(team)
        for slot in range(step.slot + own.first, step.slot + end(own)):
            if self.visits.made[slot] == 0:
                continue
            self.blend_levels(row(context, slot), slot, <Index*>team.spare)
            twin = self.visits.twin[slot]
            while twin >= 0:
                copy_row(row(context, twin), row(context, slot), context.width)
                twin = self.visits.twin[twin]

    cdef void blend_levels(self, float* c, Index slot, Index* chain) noexcept nogil:
        cdef Index i, m = self.visits.chain(slot, chain), width = self.hidden.width
        cdef float* beta = row(self.beta, slot)
        cdef float* hidden
        if not self.enabled:
            copy_row(c, row(self.levels, chain[0]), self.levels.width)
            return
        for i in range(m):
            hidden = row(self.hidden, chain[i])
            simd.add_scaled(hidden, row(self.decoder_query, slot), 1, width)
            simd.tanh(hidden, width)
            simd.dots(beta + i, self.score.value.data, hidden, 1, 0, width)
        softmax(beta, m)
        simd.scale(c, row(self.levels, chain[0]), beta[0], self.levels.width)
        for i in range(1, m):
            simd.add_scaled(c, row(self.levels, chain[i]), beta[i], self.levels.width)

    cdef void backward(self, Team* team, Tick step, Rows d_context) noexcept nogil:
        """From this thread's own rows of `d_context`, set the gradients of every l[i] and query."""
        cdef Span visits = nodes_of(self.visits.of_step(step)), own = own_rows(team, step.count)
        cdef Rows levels = self.levels, d_levels = self.d_levels
        cdef Index n, i, m, slot, width = self.hidden.width
        cdef Index* chain = <Index*>team.spare
        cdef float* d_score = team.operand
        cdef float* d_hidden = d_score + self.beta.width
        cdef float* hidden
        clear(rows(rows(self.decoder_query, slots_of(step)), own))
        clear(rows(rows(self.d_score_vector, slots_of(step)), own))
        for n in range(own.first, end(own)):
            slot = step.slot + n
            m = self.visits.chain(slot, chain)
            for i in range(m):
                simd.scale(
                    row(d_levels, chain[i]), row(d_context, n),
                    row(self.beta, slot)[i] if self.enabled else i == 0, levels.width,
                )
                simd.dots(d_score + i, row(d_context, n), row(levels, chain[i]), 1, 0, levels.width)
            if not self.enabled:
                continue
            softmax_backward(d_score, row(self.beta, slot), m)
            for i in range(m):
                hidden = row(self.hidden, chain[i])
                simd.add_scaled(row(self.d_score_vector, slot), hidden, d_score[i], width)
                simd.scale(d_hidden, self.score.value.data, d_score[i], width)
                simd.tanh_backward(d_hidden, hidden, 1, width)
                simd.add_scaled(row(self.decoder_query, slot), d_hidden, 1, width)
                copy_row(hidden, d_hidden, width)
        wait(team)
        if self.enabled:
            project(
                team, rows(d_levels, visits), rows(self.hidden, visits),
                self.utterance_weight.backward, rows(d_levels, visits),
                own_columns(team, levels.width),
            )

    cdef void add_gradients(self, Team* team) noexcept nogil:
        """After the sweep: the gradients of Wl' and v'."""
        if self.enabled:
            add_gradient(team, self.utterance_weight, nothing(), self.hidden, self.levels)
            add_rows(team, self.score.gradient, self.d_score_vector)
