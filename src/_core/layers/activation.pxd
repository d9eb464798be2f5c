# Small steps that several kernels share, each forward beside its backward.

from libc.math cimport INFINITY

from ..vector.rows cimport Index, round_up
from ..vector.simd cimport STRIP, simd


cdef inline void softmax(float* x, Index count) noexcept nogil:
    """In place, for any count. x has room up to the next multiple of STRIP."""
    cdef Index j, padded = round_up(count, STRIP)
    for j in range(count, padded):
        x[j] = -INFINITY
    simd.scale(x, x, 1 / simd.exp(x, x, padded, simd.largest(x, padded), 1), padded)


cdef inline void softmax_backward(float* d, const float* p, Index count) noexcept nogil:
    """Turn the gradient of p = softmax(x) into that of x."""
    cdef Index j
    cdef float mean = 0
    for j in range(count):
        mean += p[j] * d[j]
    for j in range(count):
        d[j] = p[j] * (d[j] - mean)
