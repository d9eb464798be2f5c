from ..vector.rows cimport Index, Span, span
from ..vector.simd cimport STRIP
from .arena cimport Arena

cdef enum:
    TICK_ROWS = 192  # the most rows of one recurrent step; wider steps are cut


cdef struct Arrivals:
    # How many barriers one thread has reached, as a member of one team.
    Index count
    double busy  # seconds that it ran in the sweep
    double lost  # and that it waited for a core
    char rest_of_the_cache_lines[104]


cdef struct Team:
    # One thread's view of the threads that run a kernel together. Each member calls the kernel
    # with the same arguments, and does its own share.
    Index rank
    Index size
    Index number  # of this team, among the `teams` that work side by side
    Index teams
    Arrivals* arrivals  # [size]
    Index threads       # in the sweep: so far on lie the arrivals of the teams within this one
    float* operand  # this thread's scratch for the operands of products
    float* spare    # and for anything else


cdef struct Cell:
    Span rows
    Span columns


cdef class Sweep:
    cdef object __weakref__
    cdef Index threads
    cdef Index scratch_size
    cdef float* scratch
    cdef Arrivals* arrivals

    cdef int enlist(self, Arena arena, Index threads, Index widest) except -1
    cdef void forward(self, Team* team) noexcept nogil
    cdef void backward(self, Team* team) noexcept nogil
    cdef void join(self, Index rank, Index size, bint backward) noexcept nogil
    cdef int run(self, bint backward) except -1


cdef void meet(Team* team) noexcept nogil
cdef Index claim(Index* counter) noexcept nogil
cdef Team divide(Team* team, Index teams) noexcept nogil
cdef Cell grid_share(Team* team, Index rows, Index columns, Index row_grain,
                     Index column_grain) noexcept nogil


cdef inline void wait(Team* team) noexcept nogil:
    """Return once every member has come this far."""
    if team.size > 1:
        meet(team)


cdef inline Span part(Index number, Index parts, Index total, Index grain) noexcept nogil:
    if parts == 1:
        return span(0, total)
    cdef Index units = (total + grain - 1) // grain
    cdef Index first = min(total, (units * number + parts - 1) // parts * grain)
    cdef Index stop = min(total, (units * (number + 1) + parts - 1) // parts * grain)
    return span(first, stop - first)


cdef inline Span own_rows(Team* team, Index count) noexcept nogil:
    return part(team.rank, team.size, count, 1)


cdef inline Span own_columns(Team* team, Index width) noexcept nogil:
    return part(team.rank, team.size, width, STRIP)


cdef inline Span own_lanes(Team* team, Index lanes) noexcept nogil:
    """The share of a whole team, among those that work side by side."""
    return part(team.number, team.teams, lanes, 1)
