from libc.stdint cimport uint64_t

from ..layers.output cimport Distribution
from ..vector.rows cimport Index
from .rules cimport Hypothesis, Rules


cdef struct Candidate:
    Index token
    float logit     # as the rules left it
    float log_prob  # the model's own


cdef struct Sampling:
    float temperature
    Index top_k  # 0 for no limit
    float top_p
    Index stratum, strata  # the draw comes from this one of so many equal parts of the mass


cdef Index best_tokens(Candidate* best, Index k, Distribution p, Rules rules,
                       const Hypothesis* reply) noexcept nogil
cdef Index sample(Candidate* drawn, Sampling how, uint64_t seed, Distribution p, Rules rules,
                  const Hypothesis* reply, void* scratch) noexcept nogil
