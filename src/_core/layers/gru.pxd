from ..product.formats cimport Format
from ..product.gemm cimport Encoded, Packed, Vector, Weight
from ..runtime.schedule cimport Tick
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows, Span

cdef enum:
    UPDATE, RESET, CANDIDATE  # the order of z, r and h in a row of gates


cdef class Gru:
    cdef Index size
    cdef const Format* format
    cdef Weight input_weight, state_weight
    cdef Vector bias
    cdef Rows initial, d_initial
    cdef Rows opening         # [1, 2H] Wz s and Wr s for the initial state, if the owner makes it
    cdef const Index* parent  # [nodes] the node before, or -1 - k to start from initial[k]
    cdef Rows state, d_state  # [nodes, H]
    cdef Rows previous        # [slots, H] s
    cdef Rows reset_state     # [slots, H] s * r
    cdef Rows gates           # [slots, 3H] U x + b, then z, r and h, then the gradient of U x + b

    cdef void recall(self, Team* team, Tick tick) noexcept nogil
    cdef void add_input(self, Team* team, Span slots, Encoded x, Packed weight,
                        Rows addend) noexcept nogil
    cdef void copy_input(self, Team* team, Tick tick, Rows made, const Index* which) noexcept nogil
    cdef void advance(self, Team* team, Tick tick, Encoded previous) noexcept nogil
    cdef void retreat(self, Team* team, Tick tick) noexcept nogil
    cdef void hand_back(self, Team* team, Tick tick) noexcept nogil
    cdef void add_gradients(self, Team* team) noexcept nogil
