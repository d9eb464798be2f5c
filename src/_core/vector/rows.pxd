# Views of float32 matrices. Widths are multiples of STRIP, and the padding holds zeros.

from libc.string cimport memcpy, memset

ctypedef Py_ssize_t Index


cdef struct Span:
    Index first
    Index count


cdef struct Rows:
    float* data  # NULL for `nothing()`
    Index count
    Index width
    Index stride  # 0 repeats one row, as a bias does


cdef inline Span span(Index first, Index count) noexcept nogil:
    cdef Span found
    found.first, found.count = first, count
    return found


cdef inline Index end(Span of) noexcept nogil:
    return of.first + of.count


cdef inline Index round_up(Index n, Index multiple) noexcept nogil:
    return (n + multiple - 1) // multiple * multiple


cdef inline Rows view(float* data, Index count, Index width) noexcept nogil:
    cdef Rows found
    found.data, found.count, found.width, found.stride = data, count, width, width
    return found


cdef inline Rows nothing() noexcept nogil:
    return view(NULL, 0, 0)


cdef inline float* row(Rows x, Index i) noexcept nogil:
    return x.data + i * x.stride


cdef inline Rows rows(Rows x, Span which) noexcept nogil:
    if x.data != NULL:
        x.data += which.first * x.stride
    x.count = which.count
    return x


cdef inline Rows columns(Rows x, Span which) noexcept nogil:
    if x.data != NULL:
        x.data += which.first
    x.width = which.count
    return x


cdef inline void copy_row(float* out, const float* x, Index n) noexcept nogil:
    memcpy(out, x, n * sizeof(float))


cdef inline void clear(Rows x) noexcept nogil:
    cdef Index i
    for i in range(x.count):
        memset(row(x, i), 0, x.width * sizeof(float))
