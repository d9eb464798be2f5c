"""Type-ahead: the likeliest way on from what was typed, for as long as it stays likely."""

from libc.math cimport expf, logf
from libc.stdint cimport uint64_t

from ..layers.output cimport Distribution, block_columns
from ..networks.decoder cimport Decoder
from ..runtime.arena cimport copy_floats
from ..vector.rows cimport Index, Span, end
from ..vector.simd cimport simd
from .rules cimport Hypothesis, Rules, Text, chosen
from .search cimport Beam, Row, Search, cut_short

cdef float NEGLIGIBLE = 9  # below the best logit: tokens that are left out of a sum


cdef class Completion(Search):
    """One context, greedily, until the chosen tokens' probability falls under `least`.

    What was typed is certain: the forced tokens get no probabilities, and the first chosen one
    gets its share among those that begin with the stem.
    """

    cdef float floor
    cdef float* spaced  # [longest] at each step, the share of the tokens that begin with a space

    def __init__(self, Decoder decoder, Rules rules, start, float least):
        Search.__init__(self, decoder, rules, 1, [start])
        self.floor, self.spaced = logf(least), decoder.job.arena.floats(self.longest)

    def spaces(self):
        """`spaced`, for each token that was chosen."""
        cdef const Hypothesis* reply = self.beams.ended
        return copy_floats(self.spaced + reply.start.length, max(0, chosen(reply)))

    cdef bint needs_head(self, const Row* first) noexcept nogil:
        return chosen(first.reply) >= 0

    cdef void propose(self, Row* out, Distribution p, uint64_t seed, float* memory) noexcept nogil:
        cdef const Hypothesis* reply = out.reply
        Search.propose(self, out, p, seed, memory)
        if out.count == 0:
            return
        cdef float best = out.candidates.logit, allowed = 0, spaced = 0, weight
        cdef Index block, token
        cdef Span words
        cdef Text text
        for block in range(p.blocks):
            words = block_columns(block, p.width)
            token = words.first - 1
            while p.peaks[block * p.stride] > best - NEGLIGIBLE:
                token = simd.first_above(p.logits, token + 1, end(words), best - NEGLIGIBLE)
                if token == end(words):
                    break
                if self.rules.allows(reply, token):
                    weight = expf(p.logits[token] - best)
                    text = self.rules.spelling(reply.start, token)
                    allowed += weight
                    if text.length and text.bytes[0] == ord(" "):
                        spaced += weight
        if chosen(reply) == 0 and reply.start.stem.length:
            out.log_total = best + logf(allowed)
            out.candidates.log_prob = best - out.log_total
        self.spaced[reply.length] = spaced * expf(best - out.log_total)

    cdef void choose(self, Beam* beam, Row* offers, Index first_node) noexcept nogil:
        Search.choose(self, beam, offers, first_node)
        if beam.live_count and beam.live.score < self.floor:
            cut_short(beam)
