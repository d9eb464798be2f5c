from libc.stdint cimport int32_t, int64_t, uint8_t

from ..vector.rows cimport Index


cdef struct Scan:
    # How far the bytes of a reply have been read. It starts as zeros.
    int32_t state
    int32_t code     # the bits so far of a character that is not whole yet
    uint8_t pending  # how many more bytes it needs
    uint8_t in_word


cdef class Bans:
    cdef const int32_t[::1] fold_offsets, folded
    cdef const int64_t[::1] edges  # [states] sorted: the parent and the symbol that lead to each
    cdef int32_t[::1] fallback     # [states] the longest proper suffix that is a state too
    cdef uint8_t[::1] matched      # [states] whether a phrase ends here

    cdef Index symbols_of(self, Scan* scan, uint8_t byte, int32_t* symbols) noexcept nogil
    cdef int32_t move(self, int32_t state, int32_t symbol) noexcept nogil
    cdef bint read(self, Scan* scan, const uint8_t* text, Index length) noexcept nogil
