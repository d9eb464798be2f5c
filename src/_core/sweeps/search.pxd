from libc.stdint cimport uint64_t

from ..layers.output cimport Distribution
from ..networks.decoder cimport Decoder
from ..runtime.arena cimport Arena
from ..runtime.schedule cimport Tick
from ..runtime.team cimport Sweep, Team
from ..vector.rows cimport Index, Rows, Span
from .rules cimport Hypothesis, Rules, Start, Token
from .selection cimport Candidate, Sampling

cdef enum:
    CLOSED, TOO_LONG, LOOPING


cdef struct Beam:
    # The search of one context.
    Start start
    Hypothesis* live
    Hypothesis* next_live
    Hypothesis* ended  # their `node` is one of ENDINGS
    Index live_count
    Index ended_count
    double best_ended  # score
    uint64_t seed


cdef struct Lane:
    # Contexts that take their steps together. Each live hypothesis is a row.
    Span contexts
    Index first_node  # steps take turns in two runs of nodes, so that the parents stay whole
    Index rows
    bint attended     # whether the next step's attention is done
    Index claimed     # for `forward_helping`
    char rest_of_the_cache_line[64]


cdef struct Row:
    const Hypothesis* reply
    Candidate* candidates  # best first
    Index count
    float log_total


cdef class Search(Sweep):
    cdef Decoder decoder
    cdef Rules rules
    cdef bint samples, begun
    cdef Sampling sampling
    cdef Index beam_size, lane_count, lane_slots, steps
    cdef Index taken, room  # steps so far, and the tokens that a hypothesis has room for
    cdef Index longest  # the most tokens of any reply
    cdef Index members  # threads that share the decoder's step on a row
    cdef readonly double work  # multiply-adds of a step
    cdef Beam* beams
    cdef Lane* lanes
    cdef Row* rows  # [contexts * beam_size]
    cdef Candidate* candidates
    cdef Rows thread_memory

    cdef int open_beam(self, Arena arena, Index context, start, uint64_t seed) except -1
    cdef int make_room(self, Beam* beam) except -1
    cdef void step(self, Team* team, Index number, float* memory) noexcept nogil
    cdef bint attends_ahead(self, Team* team, const Lane* lane) noexcept nogil
    cdef void attend_ahead(self, Team* team, const Lane* lane, Tick tick) noexcept nogil
    cdef Index next_run(self, const Lane* lane) noexcept nogil
    cdef void list_rows(self, Lane* lane) noexcept nogil
    cdef bint needs_head(self, const Row* first) noexcept nogil
    cdef void propose(self, Row* out, Distribution p, uint64_t seed, float* memory) noexcept nogil
    cdef void choose(self, Beam* beam, Row* offers, Index first_node) noexcept nogil
    cdef void end_loops(self, Beam* beam) noexcept nogil
    cdef bint would_cut_off(self, Beam* beam) noexcept nogil


cdef void force(Row* out, float log_prob) noexcept nogil
cdef Hypothesis* finish(Beam* beam, const Hypothesis* reply, Index ending) noexcept nogil
cdef void cut_short(Beam* beam) noexcept nogil


cdef inline void append(Hypothesis* reply, Token token) noexcept nogil:
    reply.tokens[reply.length] = token
    reply.length += 1
