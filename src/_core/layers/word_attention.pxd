from ..product.gemm cimport Encoded, Vector, Weight
from ..runtime.schedule cimport Tick
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows
from ..vector.simd cimport TanhSums
from .gru cimport Gru
from .memory cimport Memory
from .visits cimport Visits


cdef class WordAttention:
    cdef Visits visits
    cdef Memory memory
    cdef Gru gru  # the utterance GRU, whose state it sees and whose input it makes
    cdef bint enabled, feedback
    cdef Weight decoder_weight, utterance_weight
    cdef Vector score
    cdef Rows decoder_query, d_decoder_query  # [slots, A] Ws s
    cdef Rows query, d_query                  # [visits' slots, A] Ws s + Wl l
    cdef Rows opening                         # [1, A] Wl l[m+1]
    cdef float* alpha
    cdef float* d_score  # laid out like alpha
    cdef Rows d_score_vector  # [utterances, A] each one's part of the gradient of v
    cdef Index* latest_visit   # [utterances] the head of a list of its visits
    cdef Index* earlier_visit  # [visits]

    cdef TanhSums sums(self, Index utterance, const float* one, Rows many) noexcept nogil
    cdef void attend(self, Team* team, Tick tick, Encoded level) noexcept nogil
    cdef void read(self, Team* team, Tick tick) noexcept nogil
    cdef void backward(self, Team* team, Tick tick) noexcept nogil
    cdef void add_gradients(self, Team* team) noexcept nogil
    cdef void add_memory_gradient(self, Team* team, Index utterance) noexcept nogil


cdef bint prepare_keys(Rows keys) noexcept nogil
