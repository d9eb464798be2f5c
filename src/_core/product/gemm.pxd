from libc.stdint cimport int32_t, uint32_t

from ..runtime.arena cimport Arena
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows, Span, columns, rows
from ..vector.simd cimport GROUP, STRIP, Operand
from .formats cimport Format, Line


cdef struct Packed:
    # The right side of a product, [depth, width], laid out once in strips of STRIP columns.
    Operand operand
    Index depth
    Index width
    const Format* format
    bint streamed  # whether a product on some columns is followed by one on the next
    const float* gains  # [depth] or NULL: its rows' scales, which `project` moves to the left


cdef struct Encoded:
    # The left side of a product: rows in a number format.
    Operand operand
    Index count
    const Format* format


cdef struct Weight:
    # A matrix W [outputs, inputs]. The last two fields are set only for training.
    Packed forward   # for x W^T
    Packed backward  # for d_y W
    Rows gradient


cdef struct Vector:
    # Both have stride 0, so that they repeat for any number of rows.
    Rows value
    Rows gradient


cdef Packed new_packed(Arena arena, Index depth, Index width, const Format* format) except *
cdef Packed new_backward(Arena arena, Packed forward) except *
cdef Encoded new_encoded(Arena arena, Index count, Index width, const Format* format) except *
cdef void encode_weights(Encoded out, Rows w) noexcept nogil
cdef void pack_transposed(Packed out, Encoded w) noexcept nogil
cdef void pack_backward(Weight w, Rows strip, float* scratch) noexcept nogil

cdef Encoded encode(Team* team, Rows x, const Format* format) noexcept nogil
cdef Packed unpacked(Rows x) noexcept nogil
cdef void multiply(Rows out, Encoded x, Packed w, Rows addend, Span which) noexcept nogil
cdef void project(Team* team, Rows out, Rows x, Packed w, Rows addend, Span which) noexcept nogil
cdef void linear(Team* team, Rows out, Rows x, Packed w, Rows addend) noexcept nogil
cdef void add_gradient(Team* team, Weight w, Rows d_bias, Rows d_y, Rows x) noexcept nogil
cdef void add_rows(Team* team, Rows total, Rows x) noexcept nogil


cdef inline Packed packed_columns(Packed w, Span which) noexcept nogil:
    if w.operand.words != NULL:
        w.operand.words += which.first // STRIP * w.operand.stride
        if w.format.scaled:
            w.operand.scales += which.first
    w.width = which.count
    return w


cdef inline Packed packed_depth(Packed w, Span which) noexcept nogil:
    if w.operand.words != NULL:
        w.operand.words += (which.first >> w.format.shift) * w.operand.step
        if w.gains != NULL:
            w.gains += which.first
    w.depth = which.count
    return w


cdef inline Encoded encoded_at(void* memory, Index count, Index width,
                               const Format* format) noexcept nogil:
    """Needs each row's words, and then any scale and starts."""
    cdef Encoded x
    x.operand.words, x.operand.stride, x.operand.step = <uint32_t*>memory, width >> format.shift, 1
    x.operand.scales = <float*>(x.operand.words + count * x.operand.stride)
    x.operand.starts = <int32_t*>(x.operand.scales + count)
    x.count, x.format = count, format
    return x


cdef inline Encoded encoded_rows(Encoded x, Span which) noexcept nogil:
    x.operand.words += which.first * x.operand.stride
    if x.format.scaled:
        x.operand.scales += which.first
        x.operand.starts += which.first * ((x.operand.stride + GROUP - 1) // GROUP)
    x.count = which.count
    return x


cdef inline Line line(Encoded x, Index i) noexcept nogil:
    x = encoded_rows(x, Span(i, 1))
    return Line(x.operand.words, x.operand.scales, x.operand.starts)


cdef inline Weight outputs(Weight w, Span which) noexcept nogil:
    """The rows of W that make these outputs."""
    w.forward = packed_columns(w.forward, which)
    w.backward = packed_depth(w.backward, which)
    w.gradient = rows(w.gradient, which)
    return w


cdef inline Weight inputs(Weight w, Span which) noexcept nogil:
    """The columns of W that read these inputs."""
    w.forward = packed_depth(w.forward, which)
    w.backward = packed_columns(w.backward, which)
    w.gradient = columns(w.gradient, which)
    return w
