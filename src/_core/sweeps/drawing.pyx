"""Many random replies to each context, as a tree: draws that agree so far share one row.

A row's k draws come from k equal parts of its distribution, so their counts are close to the
probabilities, and vary less than independent draws would.
"""

from libc.stdint cimport uint64_t

from ..layers.job cimport mix
from ..layers.output cimport Distribution
from ..networks.decoder cimport Decoder
from ..vector.rows cimport Index
from .rules cimport EOS, Hypothesis, Rules, Token, chosen
from .search cimport CLOSED, Beam, Row, Search, append, cut_short, finish
from .selection cimport Candidate, Sampling, sample

cdef enum:
    STRAGGLERS = 16  # the last draws are cut short once they are one in so many


cdef class Drawing(Search):
    """Takes no forced tokens and no penalty. `seeds` has one for each context."""

    def __init__(self, Decoder decoder, Rules rules, Index draws, starts, seeds, float temperature):
        cdef Index c
        Search.__init__(self, decoder, rules, draws, starts, seeds=seeds, temperature=temperature)
        for c in range(decoder.contexts):
            self.beams[c].live.draws = draws

    cdef void propose(self, Row* out, Distribution p, uint64_t seed, float* memory) noexcept nogil:
        """A candidate for each draw, so equal ones mostly lie together."""
        cdef const Hypothesis* reply = out.reply
        cdef Sampling how = self.sampling
        cdef Candidate* found
        cdef Index n
        for n in range(reply.length):
            seed = mix(seed) + reply.tokens[n].id
        self.rules.steer(reply, p, memory)
        out.count, how.strata = 0, reply.draws
        for n in range(reply.draws):
            how.stratum, found = n, out.candidates + out.count
            out.count += sample(found, how, mix(mix(seed) + n), p, self.rules, reply, memory)
            found.log_prob = found.logit - p.log_total

    cdef void choose(self, Beam* beam, Row* offers, Index first_node) noexcept nogil:
        """Each different token that a row drew continues it, with all the draws that took it."""
        cdef Index n, i, draws, kept = 0, going = 0
        cdef Token token
        cdef Hypothesis* longer
        for n in range(beam.live_count):
            for i in range(offers[n].count):
                token = Token(offers[n].candidates[i].token, offers[n].candidates[i].log_prob)
                if token.id < 0:
                    continue
                draws = take_all(offers + n, token.id)
                if token.id == EOS:
                    longer = finish(beam, beam.live + n, CLOSED)
                    append(longer, token)
                else:
                    longer = beam.next_live + kept
                    self.rules.extend(longer, beam.live + n, token)
                    longer.node, kept, going = first_node + n, kept + 1, going + draws
                longer.draws = draws
        beam.live, beam.next_live, beam.live_count = beam.next_live, beam.live, kept
        self.end_loops(beam)
        if going * STRAGGLERS <= self.beam_size or (
            beam.live_count and chosen(beam.live) == self.rules.max_length
        ):
            cut_short(beam)


cdef Index take_all(Row* row, Index token) noexcept nogil:
    """Strike a token from a row's candidates, and count how often it was there."""
    cdef Index n, count = 0
    for n in range(row.count):
        if row.candidates[n].token == token:
            row.candidates[n].token, count = -1, count + 1
    return count
