from ..vector.rows cimport Index, Span, span
from .arena cimport Arena
from .team cimport Team


cdef struct Tick:
    # Nodes that take one recurrent step together.
    Index first
    Index count
    Index slot  # their first row in the buffers that only a recording keeps for every node


cdef class Schedule:
    cdef Index lanes, nodes, slots
    cdef Index* sequence  # [nodes]
    cdef Index* position  # [nodes] within the sequence
    cdef Index* parent    # [nodes] the node before, or -1
    cdef Index* node_at   # [tokens]
    cdef Tick* ticks
    cdef Index* lane_ticks  # [lanes + 1]

    cdef int plan(self, Arena arena, const Index* offsets, Index sequences, const float* costs,
                  const Index* shared) except -1
    cdef int fill_lane(self, Index lane, const Index* offsets, Span members, const Index* shared,
                       Index* live) except -1
    cdef void share_slots(self) noexcept
    cdef Span own_ticks(self, Team* team) noexcept nogil


cdef Span* balance(Arena arena, const float* costs, Index count, Index lanes) except NULL


cdef inline Span nodes_of(Tick tick) noexcept nogil:
    return span(tick.first, tick.count)


cdef inline Span slots_of(Tick tick) noexcept nogil:
    return span(tick.slot, tick.count)


cdef inline Tick make_tick(Index first, Index count, Index slot) noexcept nogil:
    cdef Tick tick
    tick.first, tick.count, tick.slot = first, count, slot
    return tick
