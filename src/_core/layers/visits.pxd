from ..runtime.arena cimport Arena
from ..runtime.schedule cimport Tick
from ..vector.rows cimport Index, Span
from .memory cimport Memory


cdef class Visits:
    cdef Memory memory
    cdef bint oldest_first, recording
    cdef const Index* oldest   # [contexts] its first utterance
    cdef const Index* length   # [contexts] its utterances
    cdef Index* depth          # [contexts] m: so many of the newest are visited
    cdef const Index* context  # [nodes]
    cdef const Index* origin   # [nodes] the parent, whose state decides the node's attention
    cdef Index contexts, count, weight_count, deepest

    # For each slot of the decoder:
    cdef Index* first_visit   # where the visits of a tick that starts at this slot begin
    cdef Index* first_weight  # and their word weights
    cdef Index* last_visit    # the visit that made l[1]
    cdef Index* made          # how many visits it makes: m, or none if it is a twin
    cdef Index* twin          # the next slot of the tick with the same origin, or -1

    # For each visit:
    cdef Index* slot
    cdef Index* utterance
    cdef Index* parent     # the visit that made l[i+1], or -1
    cdef Index* weight_at  # where its word weights are

    cdef Span visited(self, Index context) noexcept nogil
    cdef int reserve(self, Arena arena, Index slots) except -1
    cdef Index deepest_in(self, Tick step) noexcept nogil
    cdef Tick of_step(self, Tick step) noexcept nogil
    cdef Tick level(self, Tick step, Index i, Index first) noexcept nogil
    cdef void find_twins(self, Tick step) noexcept nogil
    cdef void plan(self, Tick step) noexcept nogil
    cdef void add_visit(self, Index visit, Index slot, Index context, Index i) noexcept nogil
    cdef Index run_length(self, Index visit, Index stop) noexcept nogil
    cdef Index chain(self, Index slot, Index* out) noexcept nogil
