"""Memory for the kernels: aligned, taken before a sweep begins, and used again by the next."""

import mmap
from contextlib import suppress

import numpy as np

from ..vector.rows cimport copy_row, round_up, row, view


cdef extern from "vector/cpu.h":
    const bint SANITIZED


cdef enum:
    CACHE_LINE = 64
    SMALLEST_BLOCK = 1 << 16
    HUGE_PAGE = 1 << 21


def allocate(Index size):
    """Zeroed and aligned bytes. Large blocks get huge pages, and go back to the system if freed."""
    cdef Index alignment = HUGE_PAGE if size >= HUGE_PAGE // 2 and not SANITIZED else CACHE_LINE
    if alignment == CACHE_LINE:
        block = np.zeros(size + alignment, np.uint8)
    else:
        try:
            pages = mmap.mmap(-1, round_up(size, alignment) + alignment, mmap.MAP_PRIVATE)
        except OSError:
            raise MemoryError(f"cannot allocate {size >> 20:,} MiB") from None
        with suppress(AttributeError, OSError):  # only Linux has them, and it may have them off
            pages.madvise(mmap.MADV_HUGEPAGE)
        block = np.frombuffer(pages, np.uint8)
    cdef unsigned char[::1] memory = block
    cdef Index start = round_up(<Index>&memory[0], alignment) - <Index>&memory[0]
    return block[start:start + size]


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
            self.grow(2 * self.taken)  # the pages that are never touched cost nothing
        self.used = self.taken = self.shared_count = 0

    cdef int grow(self, Index size) except -1:
        block = allocate(size if SANITIZED else max(size, SMALLEST_BLOCK))
        cdef unsigned char[::1] memory = block
        self.held.append(self.block)
        self.block, self.start, self.used, self.capacity = block, <char*>&memory[0], 0, len(block)
        return 0

    cdef void* take(self, Index size) except NULL:
        size = round_up(size, CACHE_LINE)
        if SANITIZED:  # a block each, so that AddressSanitizer sees where one ends
            self.grow(size)
        elif self.used + size > self.capacity:
            self.grow(max(size, self.taken))
        self.used += size
        self.taken += size
        self.peak = max(self.peak, self.taken)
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


cdef object copy_floats(const float* data, Index count):
    return copy_matrix(view(<float*>data, 1, count))[0]


cdef object copy_matrix(Rows x):
    array = np.empty((x.count, x.width), np.float32)
    cdef float[:, ::1] memory = array
    cdef Index i
    for i in range(x.count):
        copy_row(&memory[i, 0], row(x, i), x.width)
    return array
