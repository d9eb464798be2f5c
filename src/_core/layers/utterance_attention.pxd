from ..product.gemm cimport Vector, Weight
from ..runtime.schedule cimport Tick
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows
from .visits cimport Visits


cdef class UtteranceAttention:
    cdef Visits visits
    cdef Rows levels, d_levels  # [visits, H] l[i]
    cdef bint enabled
    cdef Weight decoder_weight, utterance_weight
    cdef Vector bias, score
    cdef Rows decoder_query   # [slots, A] Ws' s + b', then its gradient
    cdef Rows hidden          # [visits, A] the tanh, then the gradient of its argument
    cdef Rows beta            # [slots, deepest]
    cdef Rows d_score_vector  # [slots, A] each one's part of the gradient of v'

    cdef void attend(self, Team* team, Tick step, Rows context) noexcept nogil
    cdef void blend_levels(self, float* c, Index slot, Index* chain) noexcept nogil
    cdef void backward(self, Team* team, Tick step, Rows d_context) noexcept nogil
    cdef void add_gradients(self, Team* team) noexcept nogil
