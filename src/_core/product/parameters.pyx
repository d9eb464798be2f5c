"""A model's weights in the forms that the kernels read."""

from libc.string cimport memset

from ..vector.rows cimport copy_row, rows, span, view
from ..vector.simd cimport STRIP
from .formats cimport format_named
from .gemm cimport (
    encode_weights, encoded_at, encoded_rows, new_backward, new_encoded, new_packed, outputs,
    pack_backward, pack_transposed,
)

PADDING = STRIP


cdef class Parameters:
    """Holds each weight packed for products, encoded for look-ups, or as a plain vector.

    `shapes` maps names to (rows, columns), padded to multiples of PADDING; a vector has one row.
    The flat buffers of training hold the weights in that order.
    """

    def __init__(self, dict shapes, multiplied, looked_up, Index vocabulary, str precision):
        self.format, self.vocabulary = format_named(precision), vocabulary
        self.numbers = {name: n for n, name in enumerate(shapes)}
        self.arena = Arena(sum(  # one block, for the sake of huge pages
            (count * (width + 16) * 4 >> self.format.shift)
            * ((name in multiplied) + (name in looked_up)) + 8 * width + 1024
            for name, (count, width) in shapes.items()
        ))
        self.entries = <Parameter*>self.arena.take(len(shapes) * sizeof(Parameter))
        memset(self.entries, 0, len(shapes) * sizeof(Parameter))
        cdef Parameter* entry
        for name, (count, width) in shapes.items():
            entry = self.find(name)
            entry.offset, entry.count, entry.width = self.size, count, width
            entry.multiplied, entry.looked_up = name in multiplied, name in looked_up
            if entry.multiplied:
                entry.weight.forward = new_packed(self.arena, width, count, self.format)
            if entry.looked_up:
                entry.table = new_encoded(self.arena, count, width, self.format)
            if count == 1:
                entry.vector.value = self.arena.matrix(1, width)
                entry.vector.value.stride = 0
            if name != "output.bias":
                self.widest = max(self.widest, width)
            self.size += count * width

    cdef bint has(self, str name) noexcept:
        return name in self.numbers

    cdef Parameter* find(self, str name) except NULL:
        return self.entries + <Index>self.numbers[name]

    cdef Weight weight(self, str name) except *:
        return self.find(name).weight

    cdef Vector vector(self, str name) except *:
        return self.find(name).vector

    def store(self, str name, Index first, block):
        """Set a vector, or the rows of a matrix from `first`, from a padded float32 array."""
        cdef Parameter* entry = self.find(name)
        cdef Arena arena = Arena()
        cdef Rows values = arena.borrow_matrix(block)
        if values.width != entry.width or not 0 <= first <= entry.count - values.count:
            raise ValueError(f"a block of shape {block.shape} does not fit {name}")
        refresh(entry, first, values, arena.floats(STRIP * (entry.width + 2)))

    def begin_training(self, values, gradient):
        """Adopt flat float32 buffers of `size`: the weights, and where their gradient adds up.

        The weights take effect once they are stored or loaded.
        """
        if not len(values) == len(gradient) == self.size:
            raise ValueError(f"the flat buffers must hold {self.size} numbers")
        cdef Arena arena = Arena((4 * self.size >> self.format.shift) + (1 << 20))
        self.training_arena = arena
        self.values = arena.borrow_matrix(values.reshape(1, -1)).data
        self.gradient = arena.borrow_matrix(gradient.reshape(1, -1)).data
        cdef Parameter* entry
        for name in self.numbers:
            entry = self.find(name)
            entry.weight.gradient = view(self.gradient + entry.offset, entry.count, entry.width)
            entry.vector.gradient = entry.weight.gradient
            entry.vector.gradient.stride = 0
            if entry.multiplied:
                entry.weight.backward = new_backward(arena, entry.weight.forward)

    def end_training(self):
        cdef Parameter* entry
        for name in self.numbers:
            entry = self.find(name)
            entry.weight.backward.operand.words = NULL
            entry.weight.gradient.data = entry.vector.gradient.data = NULL
        self.values = self.gradient = NULL
        self.training_arena = None


cdef void refresh(Parameter* entry, Index first, Rows block, float* scratch) noexcept nogil:
    """Bring every form of a weight up to date with its float32 rows from `first`."""
    if entry.count == 1:
        copy_row(entry.vector.value.data, block.data, block.width)
        return
    cdef Encoded encoded
    cdef Weight weight
    cdef Rows strip
    cdef Index n
    for n in range(block.count // STRIP):
        strip = rows(block, span(n * STRIP, STRIP))
        weight = outputs(entry.weight, span(first + n * STRIP, STRIP))
        if entry.looked_up:
            encoded = encoded_rows(entry.table, span(first + n * STRIP, STRIP))
        else:
            encoded = encoded_at(scratch, STRIP, entry.width, weight.forward.format)
        encode_weights(encoded, strip)
        if entry.multiplied:
            pack_transposed(weight.forward, encoded)
        if weight.backward.operand.words != NULL:
            pack_backward(weight, strip, scratch)
