from ..layers.job cimport Job
from ..layers.output cimport Output
from ..runtime.schedule cimport Tick
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows


cdef class Decoder:
    cdef Job job
    cdef Index contexts
    cdef Index size          # of its state
    cdef Index loop_weights  # how many weights its innermost loop reads

    # For each node, filled in by the sweep before the node's step:
    cdef Index* token    # y[t-1]
    cdef Index* parent   # the node of step t - 1, or `root(context)`
    cdef Index* context

    cdef Rows features, d_features  # [nodes, width] what the head reads
    cdef Output head

    cdef float cost(self, Index context) noexcept
    cdef Index root(self, Index context) noexcept nogil
    cdef int reserve_nodes(self, Index nodes) except -1
    cdef int reserve(self, Index nodes, Index slots) except -1
    cdef int reserve_head(self, Index slots, bint whole) except -1
    cdef Output new_head(self, Index slots, bint whole)
    cdef void begin(self, Team* team) noexcept nogil
    cdef void attend(self, Team* team, Tick tick) noexcept nogil
    cdef void step(self, Team* team, Tick tick) noexcept nogil
    cdef void begin_backward(self, Team* team) noexcept nogil
    cdef void step_backward(self, Team* team, Tick tick) noexcept nogil
    cdef void add_gradients(self, Team* team) noexcept nogil
