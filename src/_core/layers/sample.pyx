"""Some rows of the output layer, which stand for all of them in one update.

Each token's exp(logit) is divided by the chance that it had to be drawn, so their sum estimates the
whole softmax's without bias. The update's targets are always among them, with a chance of 1.
"""

from ..product.gemm cimport new_backward, new_packed
from ..product.parameters cimport refresh
from ..runtime.team cimport own_columns, own_rows
from ..vector.rows cimport Span, clear, copy_row, end, round_up, row, rows, span, view
from ..vector.simd cimport STRIP, simd
from .job cimport Job


cdef class Sample:
    def __init__(self, Job job, str name):
        tokens, lift = job.sample
        cdef Parameter* whole = job.parameters.find(name)
        self.count, self.tokens = len(tokens), job.arena.borrow_indices(tokens)
        self.lift = job.arena.borrow_matrix(lift.reshape(1, self.count)).data
        self.place = job.arena.indices(job.parameters.vocabulary)  # only partly written
        cdef Index n, count = round_up(self.count, STRIP), width = whole.width
        for n in range(self.count):
            if not 0 <= self.tokens[n] < job.parameters.vocabulary:
                raise ValueError(f"token id {self.tokens[n]} is not in the vocabulary")
            self.place[self.tokens[n]] = n
        self.values = view(job.parameters.values + whole.offset, whole.count, width)
        self.d_values = whole.weight.gradient
        self.whole_bias = job.parameters.vector("output.bias").value
        self.d_whole_bias = job.parameters.vector("output.bias").gradient

        self.rows.count, self.rows.width, self.rows.multiplied = count, width, True
        self.rows.weight.forward = new_packed(job.arena, width, count, job.parameters.format)
        self.rows.weight.backward = new_backward(job.arena, self.rows.weight.forward)
        self.rows.weight.gradient = job.arena.matrix(count, width)
        self.bias.vector.value = job.arena.matrix(1, count)
        self.bias.vector.gradient = job.arena.matrix(1, count)
        self.bias.vector.value.stride = self.bias.vector.gradient.stride = 0

    cdef void gather(self, Team* team) noexcept nogil:
        """Pack the rows, and clear their gradients. The caller waits."""
        cdef Span own = own_columns(team, self.rows.count)
        cdef Rows strip = view(team.spare, STRIP, self.rows.width)
        cdef float* bias = self.bias.vector.value.data
        cdef Index n
        clear(rows(self.rows.weight.gradient, own))
        for n in range(own.first, end(own)):
            self.bias.vector.gradient.data[n] = bias[n] = 0
            if n < self.count:
                copy_row(row(strip, n % STRIP), row(self.values, self.tokens[n]), strip.width)
                bias[n] = self.whole_bias.data[self.tokens[n]] + self.lift[n]
            else:
                clear(rows(strip, span(n % STRIP, 1)))
            if (n + 1) % STRIP == 0:
                refresh(&self.rows, n + 1 - STRIP, strip, team.operand)

    cdef void scatter(self, Team* team) noexcept nogil:
        """Add their gradients to those of the whole layer."""
        cdef Span own = own_rows(team, self.count)
        cdef Index n
        for n in range(own.first, end(own)):
            simd.add_scaled(
                row(self.d_values, self.tokens[n]), row(self.rows.weight.gradient, n), 1,
                self.rows.width,
            )
            self.d_whole_bias.data[self.tokens[n]] += self.bias.vector.gradient.data[n]
