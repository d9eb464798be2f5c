from libc.stdint cimport int32_t, uint8_t

from ..layers.output cimport Distribution
from ..vector.rows cimport Index
from .bans cimport Bans, Scan

cdef enum:
    UNK, BOS, EOS


cdef struct Spellings:
    const uint8_t* text
    const Index* offsets  # [count + 1]
    Index count


cdef struct Text:
    const uint8_t* bytes
    Index length


cdef struct Start:
    # A reply begins with the forced tokens, and then with one whose spelling begins with the stem.
    const Index* forced
    Index length
    Text stem
    Spellings stand_ins  # of the tokens past the vocabulary


cdef struct Token:
    int32_t id
    float log_prob  # the model's own


cdef struct Hypothesis:
    const Start* start
    Token* tokens
    Index length
    double score  # what the search ranks by: with the penalties
    Index node    # the decoder's node that chose the last token
    Index echo    # how many of the last tokens repeat earlier ones
    Index stale   # and how many do so for the second time or more
    Index draws   # how many draws have come this way
    int32_t state  # of the automaton
    Scan scan


cdef class Rules:
    cdef Index min_length, max_length, ngram_size
    cdef float repetition_penalty
    cdef bint guarded
    cdef const uint8_t[::1] spellings
    cdef const Index[::1] spelling_offsets
    cdef const int32_t[:, ::1] moves  # [states, 256] the state after a byte, or -1 to refuse it
    cdef const int32_t[::1] needs     # [states] how many tokens must follow one that ends here
    cdef Bans bans

    cdef void steer(self, const Hypothesis* reply, Distribution p, float* unsteered) noexcept nogil
    cdef bint allows(self, const Hypothesis* reply, Index token) noexcept nogil
    cdef Text spelling(self, const Start* start, Index token) noexcept nogil
    cdef bint read(self, int32_t* state, Scan* scan, Text text) noexcept nogil
    cdef void extend(self, Hypothesis* longer, const Hypothesis* reply, Token token) noexcept nogil
    cdef bint loops(self, const Hypothesis* reply) noexcept nogil


cdef inline Index chosen(const Hypothesis* reply) noexcept nogil:
    """How many tokens it has after the forced ones. Below 0, some of those are still to come."""
    return reply.length - reply.start.length
