"""The GRU, over a forest of nodes in which each continues from its parent's state.

    z  = sigmoid(Uz x + Wz s + bz)
    r  = sigmoid(Ur x + Wr s + br)
    h  = tanh(Uh x + Wh (s * r) + bh)
    s' = (1 - z) * h + z * s

A step is `recall`, `add_input` and `advance`; its backward pass is `retreat` and `hand_back`.
Each member of the team owns the same columns of s, z, r and h throughout.
"""

from ..product.gemm cimport add_gradient, encode, multiply, outputs, project
from ..runtime.schedule cimport nodes_of, slots_of
from ..runtime.team cimport own_columns, wait
from ..vector.rows cimport columns, copy_row, end, nothing, row, rows, span, view
from ..vector.simd cimport simd
from .job cimport Job


cdef inline Span gate_columns(Index size, Index gate, Span own) noexcept nogil:
    return span(gate * size + own.first, own.count)


cdef class Gru:
    """The owner sets `parent`, and `initial` too if the weights have no initial state."""

    def __init__(self, Job job, str name, Index nodes, Index slots):
        self.input_weight = job.parameters.weight(name + ".input_weight")
        self.state_weight = job.parameters.weight(name + ".state_weight")
        self.bias = job.parameters.vector(name + ".bias")
        self.size, self.format = self.state_weight.forward.depth, job.parameters.format
        cdef Vector initial
        if job.parameters.has(name + ".initial_state"):
            initial = job.parameters.vector(name + ".initial_state")
            self.initial, self.d_initial = initial.value, initial.gradient
        self.state = job.arena.matrix(nodes, self.size)
        self.d_state = job.gradient_for(self.state)
        self.previous = job.arena.matrix(slots, self.size)
        self.reset_state = job.arena.matrix(slots, self.size)
        self.gates = job.arena.matrix(slots, 3 * self.size)

    cdef void recall(self, Team* team, Tick tick) noexcept nogil:
        """Gather the parents' states into `previous`, and wait."""
        cdef Span own = own_columns(team, self.size)
        cdef Index i, parent
        cdef float* s
        for i in range(tick.count):
            parent = self.parent[tick.first + i]
            s = row(self.state, parent) if parent >= 0 else row(self.initial, -1 - parent)
            copy_row(row(self.previous, tick.slot + i) + own.first, s + own.first, own.count)
        wait(team)

    cdef void add_input(self, Team* team, Span slots, Encoded x, Packed weight,
                        Rows addend) noexcept nogil:
        """gates = x weight + addend"""
        cdef Span own = own_columns(team, self.size)
        cdef Index gate
        for gate in range(3):
            multiply(rows(self.gates, slots), x, weight, addend, gate_columns(self.size, gate, own))

    cdef void copy_input(self, Team* team, Tick tick, Rows made, const Index* which) noexcept nogil:
        """gates = made[which[node]], where U x + b was made beforehand."""
        cdef Span own = own_columns(team, self.size)
        cdef Index i, gate, at
        for i in range(tick.count):
            for gate in range(3):
                at = gate_columns(self.size, gate, own).first
                copy_row(
                    row(self.gates, tick.slot + i) + at, row(made, which[tick.first + i]) + at,
                    own.count,
                )

    cdef void advance(self, Team* team, Tick tick, Encoded previous) noexcept nogil:
        """`previous` may leave out the last rows, if they start from the `opening` state."""
        cdef Span own = own_columns(team, self.size)
        cdef Span z = gate_columns(self.size, UPDATE, own), r = gate_columns(self.size, RESET, own)
        cdef Span h = gate_columns(self.size, CANDIDATE, own)
        cdef Rows gates = rows(self.gates, slots_of(tick))
        cdef Rows s = columns(rows(self.previous, slots_of(tick)), own)
        cdef Rows reset_state = rows(self.reset_state, slots_of(tick))
        cdef Packed w = self.state_weight.forward
        cdef Index i, n = own.count
        cdef float* g

        multiply(gates, previous, w, gates, z)
        multiply(gates, previous, w, gates, r)
        for i in range(tick.count):
            g = row(gates, i)
            if i >= previous.count:
                simd.add_scaled(g + z.first, self.opening.data + z.first, 1, n)
                simd.add_scaled(g + r.first, self.opening.data + r.first, 1, n)
            simd.sigmoid(g + r.first, n)
            simd.sigmoid(g + z.first, n)
            simd.times(row(reset_state, i) + own.first, row(s, i), g + r.first, n)
        wait(team)
        multiply(gates, encode(team, reset_state, self.format), w, gates, h)
        for i in range(tick.count):
            g = row(gates, i)
            simd.tanh(g + h.first, n)
            simd.blend(
                row(self.state, tick.first + i) + own.first, g + h.first, row(s, i), g + z.first, n
            )

    cdef void retreat(self, Team* team, Tick tick) noexcept nogil:
        """Turn `gates` into their gradient, for all to read, and `d_state` into that of s."""
        cdef Span own = own_columns(team, self.size), both = span(0, 2 * self.size)
        cdef Span h = span(CANDIDATE * self.size, self.size)
        cdef Rows gates = rows(self.gates, nodes_of(tick))
        cdef Rows d_state = rows(self.d_state, nodes_of(tick))
        cdef Rows s = columns(rows(self.previous, nodes_of(tick)), own)
        cdef Rows d_reset_state = view(team.spare, tick.count, self.size)
        cdef Index i
        cdef float* g

        for i in range(tick.count):
            g = row(gates, i) + own.first
            simd.blend_backward(g, g + h.first, row(d_state, i) + own.first, row(s, i), own.count)
        wait(team)
        project(
            team, d_reset_state, columns(gates, h), outputs(self.state_weight, h).backward,
            nothing(), own,
        )
        for i in range(tick.count):
            simd.gate_backward(
                row(gates, i) + RESET * self.size + own.first, row(d_state, i) + own.first,
                row(d_reset_state, i) + own.first, row(s, i), own.count,
            )
        wait(team)
        project(
            team, d_state, columns(gates, both), outputs(self.state_weight, both).backward,
            d_state, own,
        )

    cdef void hand_back(self, Team* team, Tick tick) noexcept nogil:
        """Add the gradient of s to the parents. That of the first nodes waits for the end."""
        cdef Span own = own_columns(team, self.size)
        cdef Rows d_state = columns(self.d_state, own)
        cdef Index node
        for node in range(tick.first, end(nodes_of(tick))):
            if self.parent[node] >= 0:
                simd.add_scaled(row(d_state, self.parent[node]), row(d_state, node), 1, own.count)

    cdef void add_gradients(self, Team* team) noexcept nogil:
        """After the sweep: the gradients of W and of the initial states."""
        cdef Span own = own_columns(team, self.size), both = span(0, 2 * self.size)
        cdef Span h = span(CANDIDATE * self.size, self.size)
        cdef Weight w = self.state_weight
        add_gradient(team, outputs(w, both), nothing(), columns(self.gates, both), self.previous)
        add_gradient(team, outputs(w, h), nothing(), columns(self.gates, h), self.reset_state)
        cdef Index node
        for node in range(self.state.count):
            if self.parent[node] < 0:
                simd.add_scaled(
                    row(self.d_initial, -1 - self.parent[node]) + own.first,
                    row(self.d_state, node) + own.first, 1, own.count,
                )
