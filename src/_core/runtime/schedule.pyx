"""Orders the tokens of ragged sequences for a recurrence, without padding.

The sequences are divided into lanes, which run side by side. In a lane, the tokens are numbered
as nodes, position by position, so each step is a run of rows that shrinks as sequences end.
"""

from ..vector.rows cimport end
from .team cimport TICK_ROWS, own_lanes, part


cdef Span* balance(Arena arena, const float* costs, Index count, Index lanes) except NULL:
    """Cut `count` items into runs of about equal cost, one for each lane."""
    cdef Span* runs = <Span*>arena.take(lanes * sizeof(Span))
    cdef double total = 0, spent = 0
    cdef Index lane, n
    for n in range(count):
        total += costs[n]
    n = 0
    for lane in range(lanes):
        runs[lane].first = n
        while n < count and spent + costs[n] / 2 <= total * (lane + 1) / lanes:
            spent += costs[n]
            n += 1
        runs[lane].count = n - runs[lane].first
    return runs


cdef class Schedule:
    def __init__(self, Index lanes):
        self.lanes = lanes

    cdef int plan(self, Arena arena, const Index* offsets, Index sequences, const float* costs,
                  const Index* shared) except -1:
        """Sequence s has tokens offsets[s] to offsets[s + 1], and each costs costs[s].

        Its first shared[s] tokens have the same nodes as those of sequence s - 1.
        `costs` and `shared` may be NULL.
        """
        cdef Index tokens = offsets[sequences], lane, s
        self.sequence, self.position = arena.indices(tokens), arena.indices(tokens)
        self.parent, self.node_at = arena.indices(tokens), arena.indices(tokens)
        self.ticks = <Tick*>arena.take(tokens * sizeof(Tick))
        self.lane_ticks = arena.indices(self.lanes + 1)
        self.lane_ticks[0] = 0
        cdef float* totals = arena.floats(sequences)
        for s in range(sequences):
            totals[s] = (offsets[s + 1] - offsets[s]) * (costs[s] if costs else 1)
        cdef Span* members = balance(arena, totals, sequences, self.lanes)
        cdef Index* live = arena.indices(sequences)
        for lane in range(self.lanes):
            self.fill_lane(lane, offsets, members[lane], shared, live)
        self.slots = self.nodes
        return 0

    cdef int fill_lane(self, Index lane, const Index* offsets, Span members, const Index* shared,
                       Index* live) except -1:
        cdef Index n, s, token, first, pieces, kept, position = 0, count = members.count
        cdef Index tick = self.lane_ticks[lane]
        cdef Span piece
        for n in range(count):
            live[n] = members.first + n
        while count:
            first, kept = self.nodes, 0
            for n in range(count):
                s = live[n]
                token = offsets[s] + position
                if shared and position < shared[s] and s > members.first:
                    self.node_at[token] = self.node_at[offsets[s - 1] + position]
                else:
                    self.sequence[self.nodes], self.position[self.nodes] = s, position
                    self.parent[self.nodes] = self.node_at[token - 1] if position else -1
                    self.node_at[token] = self.nodes
                    self.nodes += 1
                if token + 1 < offsets[s + 1]:
                    live[kept] = s
                    kept += 1
            pieces = (self.nodes - first + TICK_ROWS - 1) // TICK_ROWS
            for n in range(pieces):
                piece = part(n, pieces, self.nodes - first, 1)
                self.ticks[tick] = make_tick(first + piece.first, piece.count, first + piece.first)
                tick += 1
            count, position = kept, position + 1
        self.lane_ticks[lane + 1] = tick
        return 0

    cdef void share_slots(self) noexcept:
        """Let each lane's ticks take turns in the same slots, which then stay cached."""
        cdef Index lane, t, room
        self.slots = 0
        for lane in range(self.lanes):
            room = 0
            for t in range(self.lane_ticks[lane], self.lane_ticks[lane + 1]):
                self.ticks[t].slot, room = self.slots, max(room, self.ticks[t].count)
            self.slots += room

    cdef Span own_ticks(self, Team* team) noexcept nogil:
        """Those of a team's lanes, one lane after another."""
        cdef Span lanes = own_lanes(team, self.lanes)
        cdef Index first = self.lane_ticks[lanes.first]
        return span(first, self.lane_ticks[end(lanes)] - first)
