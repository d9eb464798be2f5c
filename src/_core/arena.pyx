"""Memory for the kernels: aligned, taken before a sweep begins, and used again by the next."""

import numpy as np

from libc.string cimport memcpy

from .rows cimport copy_row, round_up, row, view

cdef enum:
    CACHE_LINE = 64
    SMALLEST_BLOCK = 1 << 18


cdef class Arena:
    """Hands out uninitialised buffers, which stay valid until `reset`."""

    def __init__(self, Index size=0):
        self.held = []
        self.grow(size)

    def reset(self):
        """Forget every buffer. If they needed several blocks, keep one that holds them all."""
        self.held.clear()
        if self.taken > self.capacity:
            self.block = None
            self.grow(self.taken + self.taken // 4)
        self.used = self.taken = self.shared_count = 0

    @property
    def size(self):
        return max(self.capacity, self.taken)

    cdef int grow(self, Index size) except -1:
        size = max(size, SMALLEST_BLOCK)
        block = np.empty(size + CACHE_LINE, np.uint8)  # numpy asks for huge pages
        cdef unsigned char[::1] memory = block
        self.held.append(self.block)
        self.block, self.used, self.capacity = block, 0, size
        self.start = <char*>round_up(<Index>&memory[0], CACHE_LINE)
        return 0

    cdef void* take(self, Index size) except NULL:
        size = round_up(size, CACHE_LINE)
        if self.used + size > self.capacity:
            self.grow(max(size, self.taken // 2))
        self.used += size
        self.taken += size
        return self.start + self.used - size

    cdef Index* indices(self, Index count) except NULL:
        return <Index*>self.take(count * sizeof(Index))

    cdef float* floats(self, Index count) except NULL:
        return <float*>self.take(count * sizeof(float))

    cdef float* shared_floats(self, Index count) except NULL:
        """Scratch for a user that keeps nothing in it while another runs."""
        if count > self.shared_count:
            self.shared, self.shared_count = self.floats(count), count
        return self.shared

    cdef Rows matrix(self, Index count, Index width) except *:
        return view(self.floats(count * width), count, width)

    cdef Index* borrow_indices(self, array) except NULL:
        """The array's own memory where its type allows, kept alive until `reset`."""
        cdef const Index[::1] memory = np.ascontiguousarray(array, np.intp)
        self.held.append(memory)
        return <Index*>&memory[0]

    cdef Rows borrow_matrix(self, array) except *:
        cdef const float[:, ::1] memory = array
        self.held.append(array)
        return view(<float*>&memory[0, 0], memory.shape[0], memory.shape[1])

    cdef Rows stack(self, arrays) except *:
        """An aligned copy of some matrices, one under the other."""
        cdef Rows found = self.matrix(sum(map(len, arrays)), arrays[0].shape[1]), piece
        cdef float* at = found.data
        for array in arrays:
            piece = self.borrow_matrix(array)
            copy_row(at, piece.data, piece.count * piece.width)
            at += piece.count * piece.width
        return found


cdef object copy_indices(const Index* data, Index count):
    array = np.empty(count, np.intp)
    cdef Index[::1] memory = array
    memcpy(&memory[0], data, count * sizeof(Index))
    return array


cdef object copy_floats(const float* data, Index count):
    return copy_matrix(view(<float*>data, 1, count))[0]


cdef object copy_matrix(Rows x):
    array = np.empty((x.count, x.width), np.float32)
    cdef float[:, ::1] memory = array
    cdef Index i
    for i in range(x.count):
        copy_row(&memory[i, 0], row(x, i), x.width)
    return array
