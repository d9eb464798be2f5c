from ..vector.rows cimport Index, Rows


cdef class Arena:
    cdef list held
    cdef object block
    cdef char* start
    cdef Index used, capacity
    cdef Index taken
    cdef readonly Index peak  # the most bytes that were ever taken at once
    cdef float* shared
    cdef Index shared_count

    cdef int grow(self, Index size) except -1
    cdef void* take(self, Index size) except NULL
    cdef Index* indices(self, Index count) except NULL
    cdef float* floats(self, Index count) except NULL
    cdef float* shared_floats(self, Index count) except NULL
    cdef Rows matrix(self, Index count, Index width) except *
    cdef Index* borrow_indices(self, array) except NULL
    cdef Rows borrow_matrix(self, array) except *
    cdef Rows stack(self, arrays) except *


cdef object copy_floats(const float* data, Index count)
cdef object copy_matrix(Rows x)
