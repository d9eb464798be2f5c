from ..product.gemm cimport Encoded
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows, Span
from .job cimport Dropout


cdef class Embedding:
    cdef Encoded table
    cdef Rows gradient
    cdef Index size, width
    cdef Dropout dropout

    cdef int check(self, const Index* tokens, Index count) except -1
    cdef void look_up(self, Team* team, Rows out, const Index* token, const Index* item,
                      Span nodes) noexcept nogil
    cdef void backward(self, Team* team, Rows d_out, const Index* token,
                       const Index* item) noexcept nogil
