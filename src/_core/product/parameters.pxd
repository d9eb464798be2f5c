from ..runtime.arena cimport Arena
from ..vector.rows cimport Index, Rows
from .formats cimport Format
from .gemm cimport Encoded, Vector, Weight


cdef struct Parameter:
    Index offset   # in the flat buffers of training
    Index count
    Index width
    bint multiplied
    bint looked_up
    Weight weight  # if multiplied; any matrix has its gradient here
    Encoded table  # if looked up
    Vector vector  # if neither


cdef class Parameters:
    cdef Arena arena, training_arena
    cdef dict numbers
    cdef Parameter* entries
    cdef const Format* format
    cdef Index size
    cdef Index widest, vocabulary
    cdef float* values
    cdef float* gradient

    cdef bint has(self, str name) noexcept
    cdef Parameter* find(self, str name) except NULL
    cdef Weight weight(self, str name) except *
    cdef Vector vector(self, str name) except *


cdef void refresh(Parameter* entry, Index first, Rows block, float* scratch) noexcept nogil
