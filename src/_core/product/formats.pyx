"""The number formats of the products: all that differs between them, outside the C primitives."""

import numpy as np

from libc.stdint cimport int16_t, uint8_t, uint16_t

from ..vector.rows cimport copy_row, round_up
from ..vector.simd cimport BFLOAT16, FLOAT32, INT8, INT16, STRIP, shift_of, simd


cdef void to_float32(Line out, const float* x, Index n) noexcept nogil:
    copy_row(<float*>out.words, x, n)


cdef void from_float32(float* out, Line w, Index n) noexcept nogil:
    copy_row(out, <const float*>w.words, n)


cdef void to_bfloat16(Line out, const float* x, Index n) noexcept nogil:
    simd.to_bfloat16(out.words, x, n)


cdef void from_bfloat16(float* out, Line w, Index n) noexcept nogil:
    cdef Index j
    for j in range(n):
        (<uint32_t*>out)[j] = <uint32_t>(<const uint16_t*>w.words)[j] << 16


cdef void weights_to_int16(Line out, const float* x, Index n) noexcept nogil:
    out.scale[0] = simd.to_int16(False, out.words, x, n)


cdef void activations_to_int16(Line out, const float* x, Index n) noexcept nogil:
    out.scale[0] = simd.to_int16(True, out.words, x, n)


cdef void from_int16(float* out, Line w, Index n) noexcept nogil:
    cdef float scale = w.scale[0]
    cdef Index j
    for j in range(n):
        out[j] = scale * (<const int16_t*>w.words)[j]


cdef void weights_to_int8(Line out, const float* x, Index n) noexcept nogil:
    out.scale[0] = simd.weights_to_int8(out.words, x, n)


cdef void activations_to_int8(Line out, const float* x, Index n) noexcept nogil:
    out.scale[0] = simd.activations_to_int8(out.words, out.starts, x, n)


cdef void from_int8(float* out, Line w, Index n) noexcept nogil:
    cdef uint8_t offset = simd.weight_offset
    cdef float scale = w.scale[0]
    cdef Index j
    for j in range(n):
        out[j] = scale * <signed char>((<const uint8_t*>w.words)[j] - offset)


FORMATS = ("float32", "bfloat16", "int16", "int8")
cdef Format[4] formats = [
    Format(FLOAT32, shift_of(FLOAT32), False, True, to_float32, to_float32, from_float32),
    Format(BFLOAT16, shift_of(BFLOAT16), False, False, to_bfloat16, to_bfloat16, from_bfloat16),
    Format(INT16, shift_of(INT16), True, False, weights_to_int16, activations_to_int16, from_int16),
    Format(INT8, shift_of(INT8), True, False, weights_to_int8, activations_to_int8, from_int8),
]


cdef const Format* format_named(str name) except NULL:
    return &formats[<Index>FORMATS.index(name)]


cdef const Format* float32() noexcept nogil:
    return &formats[0]


def round_to_int8(matrix):
    """The whole numbers and the scale of each row, as the int8 product rounds its weights."""
    cdef Index i, width = matrix.shape[1], padded = round_up(width, STRIP)
    cdef const float[:, ::1] x = np.pad(matrix, [(0, 0), (0, padded - width)])
    cdef signed char[:, ::1] numbers = np.empty((len(matrix), padded), np.int8)
    cdef float[::1] scales = np.empty(len(matrix), np.float32)
    for i in range(len(matrix)):
        scales[i] = simd.to_int8(&numbers[i, 0], &x[i, 0], padded)
    return np.asarray(numbers)[:, :width], np.asarray(scales)
