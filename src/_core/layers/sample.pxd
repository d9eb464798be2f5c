from ..product.parameters cimport Parameter
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows


cdef class Sample:
    cdef Index count
    cdef const Index* tokens  # [count]
    cdef const float* lift    # [count] -log of the chance that it had to be among them
    cdef Index* place         # [V] among the tokens, for those that are
    cdef Rows values, d_values, whole_bias, d_whole_bias  # of the whole layer
    cdef Parameter rows, bias

    cdef void gather(self, Team* team) noexcept nogil
    cdef void scatter(self, Team* team) noexcept nogil
