"""Matrix products with pre-packed weights, in each number format.

`multiply` and `project` are one thread's work on the columns that it names. `linear`,
`add_gradient` and `add_rows` divide their work among a team. None of them waits.
"""

from libc.stdint cimport uint32_t

from ..runtime.team cimport TICK_ROWS, Cell, grid_share, own_columns
from ..vector.rows cimport copy_row, end, nothing, round_up, row, span, view
from ..vector.simd cimport Product, simd
from .formats cimport float32

# Block sizes, so that both operands of a block stay in an L2 cache of 1 MiB.
cdef enum:
    DEPTH_BLOCK = 640        # words of the sum in one pass
    WIDEST_INPUT = 2048      # columns that `project` encodes at once
    GRADIENT_DEPTH = 192     # words of the sum over rows, in one pass of `add_gradient`
    GRADIENT_INPUTS = 640
    GRADIENT_OUTPUTS = 128


cdef inline Packed packed_at(void* memory, Index depth, Index width,
                             const Format* format) noexcept nogil:
    cdef Packed w
    w.operand.words, w.operand.step = <uint32_t*>memory, STRIP
    w.operand.stride = round_up(depth, 1 << format.shift) * STRIP >> format.shift
    w.operand.scales = <float*>(w.operand.words + width // STRIP * w.operand.stride)
    w.operand.starts, w.gains = NULL, NULL
    w.depth, w.width, w.format, w.streamed = depth, width, format, False
    return w


cdef Packed new_packed(Arena arena, Index depth, Index width, const Format* format) except *:
    return packed_at(arena.floats((depth * width >> format.shift) + width), depth, width, format)


cdef Packed new_backward(Arena arena, Packed forward) except *:
    """The same whole numbers as `forward`, if it has scales, which then lie along the sum."""
    cdef Packed w = new_packed(arena, forward.width, forward.depth, forward.format)
    cdef Index j
    if w.format.scaled:
        w.gains = forward.operand.scales
        for j in range(w.width):
            w.operand.scales[j] = 1
    return w


cdef Encoded new_encoded(Arena arena, Index count, Index width, const Format* format) except *:
    """For weights, which have no starts."""
    return encoded_at(arena.floats(count * ((width >> format.shift) + 1)), count, width, format)


cdef void encode_weights(Encoded out, Rows w) noexcept nogil:
    cdef Index i
    for i in range(w.count):
        out.format.encode_weights(line(out, i), row(w, i), w.width)


cdef void pack_transposed(Packed out, Encoded w) noexcept nogil:
    """Make one strip of columns from STRIP encoded rows."""
    simd.transpose(
        out.operand.words, w.operand.words, w.operand.stride, out.depth >> out.format.shift
    )
    if out.format.scaled:
        copy_row(out.operand.scales, w.operand.scales, STRIP)


cdef inline void pack(Packed out, Rows x) noexcept nogil:
    simd.pack(out.format.number, out.operand, x.data, x.stride, x.count, x.width)


cdef void pack_backward(Weight w, Rows strip, float* scratch) noexcept nogil:
    """After `pack_transposed` of the same rows."""
    cdef Index i
    if w.backward.gains == NULL:
        pack(w.backward, strip)
        return
    for i in range(strip.count):
        simd.scale(scratch + i * strip.width, row(strip, i), 1 / w.backward.gains[i], strip.width)
    pack(w.backward, view(scratch, strip.count, strip.width))


cdef Packed pack_activations(void* memory, Rows x, const Format* format, bint left) noexcept nogil:
    """For a gradient, whose sum runs over the rows of both sides."""
    cdef Packed out = packed_at(memory, x.count, x.width, format)
    if format.scaled:
        simd.column_scales(
            left, out.operand.scales, <float*>memory, x.data, x.stride, x.count, x.width
        )
    pack(out, x)
    return out


cdef Encoded encode(Team* team, Rows x, const Format* format) noexcept nogil:
    """At most TICK_ROWS rows in `format`, valid until this thread encodes or projects again."""
    cdef Encoded found = encoded_at(team.operand, x.count, x.width, format)
    cdef Index i
    if format.plain:
        found.operand.words, found.operand.stride = <uint32_t*>x.data, x.stride
    else:
        for i in range(x.count):
            format.encode_activations(line(found, i), row(x, i), x.width)
    return found


cdef Encoded encode_for(Team* team, Rows x, Packed w) noexcept nogil:
    if w.gains == NULL:
        return encode(team, x, w.format)
    cdef Encoded found = encoded_at(team.operand, x.count, x.width, w.format)
    cdef float[WIDEST_INPUT] gained
    cdef Index i
    for i in range(x.count):
        simd.times(gained, row(x, i), w.gains, x.width)
        w.format.encode_activations(line(found, i), gained, x.width)
    return found


cdef Packed unpacked(Rows x) noexcept nogil:
    """A plain matrix as the right side of a product, for one that is used too little to pack."""
    cdef Packed found = packed_at(x.data, x.count, x.width, float32())
    found.operand.stride, found.operand.step = STRIP, x.stride
    return found


cdef void multiply(Rows out, Encoded x, Packed w, Rows addend, Span which) noexcept nogil:
    """out[:, which] = x w[:, which] + addend[:, which]"""
    if which.count == 0:  # as for a weight that an ablation lacks
        return
    cdef Index depth = (w.depth + (1 << w.format.shift) - 1) >> w.format.shift, block = depth
    if depth > DEPTH_BLOCK and not w.format.scaled:
        block = round_up(depth // ((depth + DEPTH_BLOCK - 1) // DEPTH_BLOCK), STRIP)
    cdef Product product
    product.left, product.right = x.operand, packed_columns(w, which).operand
    product.rows, product.columns = x.count, which.count
    product.fetchable = w.width - which.first if w.streamed else which.count
    product.out, product.out_stride = out.data + which.first, out.stride
    product.addend, product.addend_stride = columns(addend, which).data, addend.stride
    while True:
        product.depth = min(block, depth)
        simd.multiply[w.format.number](&product)
        depth -= block
        if depth <= 0:
            return
        product.left.words += block * product.left.step
        product.right.words += block * product.right.step
        product.addend, product.addend_stride = product.out, product.out_stride


cdef void project(Team* team, Rows out, Rows x, Packed w, Rows addend, Span which) noexcept nogil:
    """`multiply` for float32 rows of any number and width."""
    cdef Span block = span(0, 0), depth
    while end(block) < x.count and which.count:
        block = span(end(block), min(TICK_ROWS, x.count - end(block)))
        depth = span(0, 0)
        while end(depth) < x.width:
            depth = span(end(depth), min(WIDEST_INPUT, x.width - end(depth)))
            multiply(
                rows(out, block),
                encode_for(team, columns(rows(x, block), depth), packed_depth(w, depth)),
                packed_depth(w, depth),
                rows(out if depth.first else addend, block),
                which,
            )


cdef void linear(Team* team, Rows out, Rows x, Packed w, Rows addend) noexcept nogil:
    """out = x w + addend"""
    cdef Cell own = grid_share(team, x.count, w.width, 1, STRIP)
    project(team, rows(out, own.rows), rows(x, own.rows), w, rows(addend, own.rows), own.columns)


cdef void add_gradient(Team* team, Weight w, Rows d_bias, Rows d_y, Rows x) noexcept nogil:
    """For y = x W^T + b: add d_y^T x to W's gradient, and d_y's rows to `d_bias` if given."""
    cdef Cell own = grid_share(team, d_y.width, x.width, STRIP, STRIP)
    cdef Rows gradient = columns(rows(w.gradient, own.rows), own.columns)
    cdef const Format* format = w.backward.format
    cdef Span block = span(0, 0), reading
    cdef Packed packed_x
    d_y, x = columns(d_y, own.rows), columns(x, own.columns)
    d_bias = nothing() if own.columns.first else columns(d_bias, own.rows)
    while end(block) < x.count and d_y.width:
        block = span(end(block), min(GRADIENT_DEPTH << format.shift, x.count - end(block)))
        reading = span(0, 0)
        while end(reading) < x.width:
            reading = span(end(reading), min(GRADIENT_INPUTS, x.width - end(reading)))
            packed_x = pack_activations(team.spare, columns(rows(x, block), reading), format, False)
            add_outer_products(
                team, columns(gradient, reading), nothing() if reading.first else d_bias,
                rows(d_y, block), packed_x,
            )


cdef void add_outer_products(Team* team, Rows gradient, Rows d_bias, Rows d_y,
                             Packed x) noexcept nogil:
    cdef Span block = span(0, 0), strip
    cdef Packed packed
    cdef Encoded transposed  # a packed strip, read across, is STRIP rows of d_y^T
    transposed.count, transposed.format = STRIP, x.format
    cdef Rows out
    cdef Index n
    while end(block) < d_y.width:
        block = span(end(block), min(GRADIENT_OUTPUTS, d_y.width - end(block)))
        packed = pack_activations(team.operand, columns(d_y, block), x.format, True)
        if d_bias.data != NULL:
            sum_into(d_bias.data + block.first, columns(d_y, block))
        for n in range(block.count // STRIP):
            strip = span(n * STRIP, STRIP)
            transposed.operand = packed_columns(packed, strip).operand
            transposed.operand.stride = 1
            out = rows(rows(gradient, block), strip)
            multiply(out, transposed, x, out, span(0, x.width))


cdef inline void sum_into(float* total, Rows x) noexcept nogil:
    cdef Index i
    for i in range(x.count):
        simd.add_scaled(total, row(x, i), 1, x.width)


cdef void add_rows(Team* team, Rows total, Rows x) noexcept nogil:
    """Add every row of x to the one row of `total`."""
    cdef Span own = own_columns(team, x.width)
    sum_into(total.data + own.first, columns(x, own))
