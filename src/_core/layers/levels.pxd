from ..runtime.schedule cimport Tick
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows
from .gru cimport Gru
from .visits cimport Visits
from .word_attention cimport WordAttention


cdef class Levels:
    cdef Visits visits
    cdef Gru gru
    cdef WordAttention words
    cdef Rows state, d_state  # [visits, H] l[i]

    cdef void begin(self, Team* team) noexcept nogil
    cdef void forward(self, Team* team, Tick step) noexcept nogil
    cdef void backward(self, Team* team, Tick step) noexcept nogil
    cdef void add_gradients(self, Team* team) noexcept nogil


cdef class FixedLevels(Levels):
    cdef Visits asked  # those of the response steps; `visits` has one row for each context

    cdef Index count_ticks(self) noexcept nogil
    cdef Tick some_contexts(self, Index number) noexcept nogil
    cdef void share(self, Team* team, Tick step, bint backward) noexcept nogil
