"""Picks next tokens from one row of logits: the best few, or one at random.

Both return how many they found, which is fewer only if the rules allow no more.
"""

from libc.math cimport INFINITY, expf

from ..layers.job cimport mix
from ..layers.output cimport block_columns, block_mass
from ..vector.rows cimport Span, end
from ..vector.simd cimport simd

cdef enum:
    PATIENCE = 16  # refused draws, before a slower and surer way is taken


cdef inline bint worse(Candidate a, Candidate b) noexcept nogil:
    return a.logit < b.logit or (a.logit == b.logit and a.token > b.token)


cdef inline void sink(Candidate* heap, Index count, Candidate moving) noexcept nogil:
    """Replace the top of a heap that has its worst there."""
    cdef Index child, at = 0
    while 2 * at + 1 < count:
        child = 2 * at + 1
        child += child + 1 < count and worse(heap[child + 1], heap[child])
        if not worse(heap[child], moving):
            break
        heap[at], at = heap[child], child
    heap[at] = moving


cdef Index best_tokens(Candidate* best, Index k, Distribution p, Rules rules,
                       const Hypothesis* reply) noexcept nogil:
    """The k best allowed tokens, best first. `best` has room for one more."""
    cdef Index block, found = 0
    cdef Candidate peak = Candidate(0, 0, 0)
    if k < p.blocks:  # unless the rules refuse them, k tokens lie above the next highest peak
        fill(best, k + 1, -INFINITY)
        for block in range(p.blocks):
            if p.peaks[block * p.stride] > best[0].logit:
                peak.token, peak.logit = block, p.peaks[block * p.stride]
                sink(best, k + 1, peak)
        found = best_above(best, k, best[0].logit, p, rules, reply)
    return found if found == k else best_above(best, k, -INFINITY, p, rules, reply)


cdef inline void fill(Candidate* heap, Index count, float logit) noexcept nogil:
    cdef Index n
    for n in range(count):
        heap[n].token, heap[n].logit = -1, logit


cdef Index best_above(Candidate* best, Index k, float floor, Distribution p, Rules rules,
                      const Hypothesis* reply) noexcept nogil:
    cdef Candidate worst, candidate = Candidate(0, 0, 0)
    cdef Index n, block, found = 0
    cdef Span words
    fill(best, k, floor)
    for block in range(p.blocks):
        words = block_columns(block, p.width)
        n = words.first
        while p.peaks[block * p.stride] > best[0].logit:
            n = simd.first_above(p.logits, n, end(words), best[0].logit)
            if n == end(words):
                break
            if rules.allows(reply, n):
                candidate.token, candidate.logit = n, p.logits[n]
                sink(best, k, candidate)
                found += 1
            n += 1
    for n in range(k - 1, 0, -1):
        worst = best[0]
        sink(best, n, best[n])
        best[n] = worst
    return min(found, k)


cdef inline float uniform(Sampling how, uint64_t seed, Index attempt) noexcept nogil:
    """Within the stratum, unless a draw from there has been refused."""
    cdef float place = <float>(mix(seed + attempt) >> 40) / (1 << 24)
    return place if attempt else (how.stratum + place) / how.strata


cdef inline Index pick(const float* weights, Index count, float* mass) noexcept nogil:
    """Where `mass` falls among the weights, never on a zero. It is left as the part within."""
    cdef Index n, last = -1
    for n in range(count):
        if weights[n] > 0:
            if mass[0] < weights[n]:
                return n
            mass[0] -= weights[n]
            last = n
    return last


cdef Index sample(Candidate* drawn, Sampling how, uint64_t seed, Distribution p, Rules rules,
                  const Hypothesis* reply, void* scratch) noexcept nogil:
    """`scratch` has room for a Candidate and a float for each logit."""
    if not 0 < how.top_k < p.size:
        if how.temperature == how.top_p == 1:
            if sample_by_blocks(drawn, how, mix(seed), p, rules, reply, <float*>scratch):
                return 1
        return sample_from_all(drawn, how, seed, p, rules, reply, <float*>scratch)
    cdef Candidate* best = <Candidate*>scratch
    cdef float* weights = <float*>(best + how.top_k + 1)
    cdef Index n, count = best_tokens(best, how.top_k, p, rules, reply)
    cdef float total = 0, mass = 0
    if count == 0:
        return 0
    for n in range(count):
        weights[n] = expf((best[n].logit - best[0].logit) / how.temperature)
        total += weights[n]
    n = 0
    while n == 0 or (n < count and mass < how.top_p * total):
        mass += weights[n]
        n += 1
    mass *= uniform(how, seed, 0)
    drawn[0] = best[max(0, pick(weights, n, &mass))]
    return 1


cdef bint sample_by_blocks(Candidate* drawn, Sampling how, uint64_t seed, Distribution p,
                           Rules rules, const Hypothesis* reply, float* weights) noexcept nogil:
    """Draw a block by its sum in the softmax, so that only that block needs exp again.

    The rules have only lowered logits since. A draw on the mass that they took away is refused.
    """
    cdef float* sums = weights + p.width
    cdef float mass
    cdef Index attempt, block
    cdef Span words
    for block in range(p.blocks):
        sums[block] = block_mass(p, block, p.log_total)
    for attempt in range(PATIENCE):
        mass = uniform(how, seed, attempt)
        words = block_columns(max(0, pick(sums, p.blocks, &mass)), p.width)
        if mass < simd.exp(weights, p.logits + words.first, words.count, p.log_total, 1):
            drawn.token = words.first + pick(weights, words.count, &mass)
            drawn.logit = p.logits[drawn.token]
            if rules.allows(reply, drawn.token):
                return True
    return False


cdef Index sample_from_all(Candidate* drawn, Sampling how, uint64_t seed, Distribution p,
                           Rules rules, const Hypothesis* reply, float* weights) noexcept nogil:
    """Draw until a token is allowed and within the nucleus, which needs no sorting.

    A refused token is given no weight, and so are all those that `top_p` is seen to cut off.
    """
    if best_tokens(drawn, 1, p, rules, reply) == 0:
        return 0
    cdef float peak = drawn.logit, total, mass, nucleus = 0, floor = 0
    cdef float* sums = weights + p.width
    cdef Index attempt, block, token = simd.first_above(p.logits, 0, p.width, peak)
    cdef Span words
    while token < p.width:  # better than the best allowed token, so not allowed
        p.logits[token] = -INFINITY
        token = simd.first_above(p.logits, token, p.width, peak)
    simd.exp(weights, p.logits, p.width, peak, 1 / how.temperature)
    for attempt in range(p.size + PATIENCE):
        if attempt == PATIENCE:
            for token in range(p.size):
                weights[token] *= rules.allows(reply, token)
        total = 0
        for block in range(p.blocks):
            words = block_columns(block, p.width)
            sums[block] = simd.sum_above(weights + words.first, words.count, floor)
            total += sums[block]
        if attempt == 0:
            nucleus = how.top_p * total
        mass = total * uniform(how, seed, attempt)
        words = block_columns(max(0, pick(sums, p.blocks, &mass)), p.width)
        for token in range(words.first, end(words) if floor else 0):
            weights[token] *= weights[token] > floor
        token = words.first + pick(weights + words.first, words.count, &mass)
        if token < words.first:
            break
        if not rules.allows(reply, token):
            weights[token] = 0
        elif how.top_p < 1 and simd.sum_above(weights, p.width, weights[token]) > nucleus:
            floor = weights[token]
        else:
            drawn.token, drawn.logit = token, p.logits[token]
            break
    return 1
