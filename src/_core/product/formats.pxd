from libc.stdint cimport int32_t, uint32_t

from ..vector.rows cimport Index


cdef struct Line:
    # One encoded row. Only a scaled format has the last two.
    uint32_t* words
    float* scale
    int32_t* starts  # for activations: see vector/int8.h


cdef struct Format:
    int number   # which picks the C primitives
    int shift    # a word of 32 bits holds 1 << shift numbers
    bint scaled  # whether rows have scales, so that a product cannot be cut along them
    bint plain   # whether float32 rows serve as they are
    void (*encode_weights)(Line out, const float* x, Index n) noexcept nogil
    void (*encode_activations)(Line out, const float* x, Index n) noexcept nogil
    void (*decode_weights)(float* out, Line w, Index n) noexcept nogil


cdef const Format* format_named(str name) except NULL
cdef const Format* float32() noexcept nogil
