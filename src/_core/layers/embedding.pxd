from ..product.gemm cimport Encoded
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows, Span
from .job cimport Dropout

cdef enum:
    FIRST_BLANK = 3
    BLANKS = 5


cdef inline Index entry_of(Index token, Index vocabulary) noexcept nogil:
    """A token past the vocabulary stands in for a detail, and is read as the blank of its kind."""
    return token if token < vocabulary else FIRST_BLANK + (token - vocabulary) % BLANKS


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
