from libc.stdint cimport uint64_t

from ..product.parameters cimport Parameters
from ..runtime.arena cimport Arena
from ..vector.rows cimport Index, Rows


cdef struct Dropout:
    float rate
    uint64_t seed


cdef class Job:
    cdef Parameters parameters
    cdef Arena arena
    cdef Index threads
    cdef bint training
    cdef bint recording
    cdef dict rates
    cdef uint64_t seed
    cdef tuple sample
    cdef Index attended

    cdef Dropout dropout(self, str place, Index site) except *
    cdef Rows gradient_for(self, Rows x) except *
    cdef Index count_threads(self, double multiply_adds) except -1
    cdef Index bytes_of(self, Index weights) noexcept
    cdef Index count_members(self, Index size, Index loop_weights) except -1
    cdef Index count_lanes(self, Index sequences, Index size, Index loop_weights) except -1


cdef void drop(Dropout dropout, float* x, Index item, Index column, Index n) noexcept nogil


cdef inline uint64_t mix(uint64_t x) noexcept nogil:
    """SplitMix64's output function."""
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL
    x = (x ^ x >> 27) * 0x94d049bb133111ebULL
    return x ^ x >> 31
