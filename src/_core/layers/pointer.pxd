from ..product.gemm cimport Vector, Weight
from ..runtime.schedule cimport Tick
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows, Span
from .memory cimport Memory
from .output cimport Output
from .visits cimport Visits


cdef struct Shares:
    # softmax(e, sentinel) for one node: word j has a[j] / total, and the output layer has g.
    float* a
    const Index* tokens  # of those words
    Span words
    float total
    float log_g


cdef class Pointer(Output):
    cdef Visits visits
    cdef Memory memory
    cdef bint recording
    cdef Weight from_state, from_context
    cdef Vector query_bias
    cdef const Index* token   # [nodes] y[t-1]
    cdef const Index* parent  # [nodes]
    cdef Index* said          # [nodes, LONGEST_MATCH] y[t-1], y[t-2] and so on
    cdef Rows queries, d_queries  # [nodes, P + GATES] q, and then the gates
    # In a recording, a number for each node and word of its context: in training the gradient of e,
    # and otherwise the share of the node's token that was copied from there.
    cdef float* kept
    cdef Index* kept_at  # [nodes]

    cdef Span context_words(self, Index node) noexcept nogil
    cdef void ask(self, Team* team, Tick tick, Rows s, Rows c) noexcept nogil
    cdef Span aged_words(self, Index node, Index age) noexcept nogil
    cdef Index match(self, Index node, const Index* tokens, Index j) noexcept nogil
    cdef Shares point(self, Index node, float* scratch) noexcept nogil
    cdef void query_gradient(self, Index node, Span words, float d_sentinel) noexcept nogil
    cdef void hand_back(self, Team* team, Rows s, Rows c, Rows d_s, Rows d_c) noexcept nogil
    cdef void add_key_gradients(self, Team* team) noexcept nogil
