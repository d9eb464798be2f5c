"""A head that may also copy a word of the context: a pointer with a sentinel.

    [q ; sentinel ; match ; recency] = W [s[t] ; c] + b
    e[i,j]  = tanh(q) . key[i,j] + recency[m - i] + match[n]
    a, g    = softmax over every e[i,j] and the sentinel
    p[t](y) = g softmax(O features + bias)(y) + the sum of a[i,j] where word (i,j) is y

n is how many of the reply's last tokens also stand just before word (i,j). A stand-in, which is a
token past the vocabulary, has only the second term.
"""

from libc.math cimport INFINITY, expf, log1pf, logf

from ..product.formats cimport float32
from ..product.gemm cimport add_gradient, encoded_at, inputs, linear, multiply, project, unpacked
from ..runtime.schedule cimport nodes_of
from ..runtime.team cimport own_columns, own_rows
from ..vector.rows cimport clear, columns, end, nothing, round_up, row, rows, span
from ..vector.simd cimport STRIP, simd
from .job cimport Job
from .output cimport BLOCK, Distribution

cdef enum:
    # The gates, which follow q.
    SENTINEL = 0
    LONGEST_MATCH = 4  # match[n] is gate n, from 1
    RECENCY = 5
    GATES = 16         # the last serves every older utterance too

cdef float TINY = 1e-37  # stands for a probability that float32 cannot hold


cdef class Pointer(Output):
    """With `whole`, its distributions have room for the stand-ins of the memory."""

    def __init__(self, Job job, Visits visits, Index nodes, Index slots, bint whole):
        self.visits, self.memory, self.recording = visits, visits.memory, job.recording
        cdef Memory memory = self.memory
        cdef Index n, size = job.parameters.vocabulary, most = 0, total = 0
        for n in range(memory.pointer_keys.count if whole else 0):
            size = max(size, memory.tokens[n] + 1)
        Output.__init__(self, job, slots, size)
        cdef Weight both = job.parameters.weight("pointer.weight")
        self.from_state = inputs(both, span(0, memory.starts.width))
        self.from_context = inputs(both, span(memory.starts.width, memory.starts.width))
        self.query_bias = job.parameters.vector("pointer.bias")
        self.queries = job.arena.matrix(nodes, both.forward.width)
        self.d_queries = job.gradient_for(self.queries)
        self.said = job.arena.indices(nodes * LONGEST_MATCH)
        for n in range(visits.contexts):
            most = max(most, words_in(memory, visits.oldest[n], visits.length[n]).count)
        self.scratch_size = 2 * round_up(most + 1, STRIP) + round_up(2 * self.blocks, STRIP)
        if job.recording:
            self.kept_at = job.arena.indices(nodes)
            for n in range(nodes):
                self.kept_at[n], total = total, total + self.context_words(n).count
            self.kept = job.arena.floats(total)

    cdef Span context_words(self, Index node) noexcept nogil:
        cdef Index c = self.visits.context[node]
        return words_in(self.memory, self.visits.oldest[c], self.visits.length[c])

    cdef Span aged_words(self, Index node, Index age) noexcept nogil:
        """Among the context's words, those of the utterances that recency[age] is for."""
        cdef Index c = self.visits.context[node], oldest = self.visits.oldest[c]
        cdef Index count = max(0, self.visits.length[c] - age)  # of that age or more
        cdef Index older = 0 if RECENCY + age == GATES - 1 else max(0, count - 1)
        return span(
            words_in(self.memory, oldest, older).count,
            words_in(self.memory, oldest + older, count - older).count,
        )

    cdef Index match(self, Index node, const Index* tokens, Index j) noexcept nogil:
        cdef const Index* said = self.said + node * LONGEST_MATCH
        cdef Index n = 0
        while n < min(j, <Index>LONGEST_MATCH) and tokens[j - 1 - n] == said[n]:
            n += 1
        return n

    cdef void ask(self, Team* team, Tick tick, Rows s, Rows c) noexcept nogil:
        """Make the queries of a tick's nodes. The caller waits."""
        cdef Rows queries = rows(self.queries, nodes_of(tick))
        cdef Span own = own_columns(team, queries.width)
        cdef Index n, node, parent, squashed = min(end(own), queries.width - GATES) - own.first
        project(team, queries, s, self.from_state.forward, self.query_bias.value, own)
        project(team, queries, c, self.from_context.forward, queries, own)
        for n in range(tick.count if squashed > 0 else 0):
            simd.tanh(row(queries, n) + own.first, squashed)
        for node in range(tick.first, end(nodes_of(tick)) if team.rank == 0 else 0):
            self.said[node * LONGEST_MATCH], parent = self.token[node], self.parent[node]
            for n in range(1, LONGEST_MATCH):
                self.said[node * LONGEST_MATCH + n] = (
                    self.said[parent * LONGEST_MATCH + n - 1] if parent >= 0 else -1
                )

    cdef Shares point(self, Index node, float* scratch) noexcept nogil:
        cdef Span aged, words = self.context_words(node)
        cdef Shares shares = Shares(scratch, self.memory.tokens + words.first, words, 0, 0)
        cdef Rows keys = rows(self.memory.pointer_keys, words)
        cdef const float* gates = row(self.queries, node) + keys.width
        cdef float* e = scratch
        cdef Index j, age, padded = round_up(words.count + 1, STRIP), last = self.token[node]
        simd.dots(e, row(self.queries, node), keys.data, keys.count, keys.stride, keys.width)
        for age in range(GATES - RECENCY):
            aged = self.aged_words(node, age)
            for j in range(aged.first, end(aged)):
                e[j] += gates[RECENCY + age]
        for j in range(1, words.count):
            if shares.tokens[j - 1] == last:
                e[j] += gates[self.match(node, shares.tokens, j)]
        for j in range(words.count, padded):
            e[j] = gates[SENTINEL] if j == words.count else -INFINITY
        cdef float peak = simd.largest(e, padded)
        shares.total = simd.exp(shares.a, e, padded, peak, 1)
        shares.log_g = gates[SENTINEL] - peak - logf(shares.total)
        return shares

    cdef Distribution distribution(self, Index slot, Index node, float* scratch) noexcept nogil:
        """Raises the logits of the context's tokens, and their blocks' summaries with them."""
        cdef Distribution p = Output.distribution(self, slot, node, scratch)
        cdef Shares shares = self.point(node, scratch)
        cdef Index j, block, count = shares.words.count, padded = round_up(count + 1, STRIP)
        cdef float* mixed = scratch + padded
        cdef float* peaks = mixed + padded
        cdef float* copied = peaks + p.blocks
        p.log_total -= shares.log_g
        for j in range(padded):
            mixed[j] = p.logits[shares.tokens[j]] if j < count else -INFINITY
        simd.exp(mixed, mixed, padded, p.log_total, 1)
        simd.scale(shares.a, shares.a, 1 / shares.total, padded)
        for j in range(count):  # a token may occur many times, so its sum gathers in its logit
            p.logits[shares.tokens[j]] = mixed[j]
        for j in range(count):
            p.logits[shares.tokens[j]] += shares.a[j]
        for j in range(count):
            mixed[j] = p.logits[shares.tokens[j]]
        for block in range(p.blocks):
            peaks[block], copied[block] = p.peaks[block * p.stride], 0
        for j in range(count):
            block = shares.tokens[j] // BLOCK
            p.logits[shares.tokens[j]] = logf(max(mixed[j], TINY)) + p.log_total
            peaks[block] = max(peaks[block], p.logits[shares.tokens[j]])
            copied[block] += shares.a[j]
        cdef float* summary
        for block in range(p.blocks):
            summary = <float*>p.peaks + block * p.stride
            if peaks[block] > summary[0]:
                summary[0], summary[1] = peaks[block], summary[1] * expf(summary[0] - peaks[block])
            if copied[block] > TINY:
                summary[1] += copied[block] * expf(p.log_total - summary[0])
        return p

    cdef float score(self, Index slot, Index node, Index token, float* scratch) noexcept nogil:
        cdef Shares shares = self.point(node, scratch)
        cdef Index j
        cdef float found = 0, log_made = -INFINITY
        for j in range(shares.words.count):
            if shares.tokens[j] == token:
                found += shares.a[j]
        cdef float log_copied = logf(max(found, TINY) / shares.total)
        cdef Distribution p = Output.distribution(self, slot, node, scratch)
        if token < self.vocabulary:
            log_made = shares.log_g + p.logits[self.column(token)] - p.log_total
        cdef float log_prob = log_made
        if found or token >= self.vocabulary:
            log_prob = max(log_made, log_copied) + log1pf(expf(-abs(log_made - log_copied)))
        if not self.recording:
            return log_prob

        cdef float made = expf(log_made - log_prob)  # the output layer's share of p[token]
        cdef float* kept = self.kept + self.kept_at[node]
        for j in range(shares.words.count):
            kept[j] = (1 - made) * shares.a[j] / max(found, TINY) * (shares.tokens[j] == token)
        if self.training:
            simd.exp(p.logits, p.logits, p.width, p.log_total + log_prob - log_made, 1)
            if token < self.vocabulary:
                p.logits[self.column(token)] -= made
            for j in range(shares.words.count):
                kept[j] = shares.a[j] / shares.total - kept[j]
            self.query_gradient(node, shares.words, expf(shares.log_g) - made)
        return log_prob

    cdef void query_gradient(self, Index node, Span words, float d_sentinel) noexcept nogil:
        """From the gradient of a node's e to those of its q and its gates."""
        cdef Rows keys = rows(self.memory.pointer_keys, words)
        cdef Rows d_query = rows(self.d_queries, span(node, 1))
        cdef float* d_e = self.kept + self.kept_at[node]
        cdef float* d_gates = d_query.data + keys.width
        cdef const Index* tokens = self.memory.tokens + words.first
        cdef Index j, age
        cdef Span aged
        multiply(
            d_query, encoded_at(d_e, 1, words.count, float32()), unpacked(keys), nothing(),
            span(0, keys.width),
        )
        simd.tanh_backward(d_query.data, row(self.queries, node), 1, keys.width)
        clear(columns(d_query, span(keys.width, GATES)))
        d_gates[SENTINEL] = d_sentinel
        for j in range(1, words.count):
            if tokens[j - 1] == self.token[node]:
                d_gates[self.match(node, tokens, j)] += d_e[j]
        for age in range(GATES - RECENCY):
            aged = self.aged_words(node, age)
            for j in range(aged.first, end(aged)):
                d_gates[RECENCY + age] += d_e[j]

    cdef void hand_back(self, Team* team, Rows s, Rows c, Rows d_s, Rows d_c) noexcept nogil:
        """The backward pass of `ask`, for every node: it adds to `d_s`, and sets `d_c`."""
        add_gradient(team, self.from_state, self.query_bias.gradient, self.d_queries, s)
        add_gradient(team, self.from_context, nothing(), self.d_queries, c)
        linear(team, d_s, self.d_queries, self.from_state.backward, d_s)
        linear(team, d_c, self.d_queries, self.from_context.backward, nothing())

    cdef void add_key_gradients(self, Team* team) noexcept nogil:
        """Each thread has its own words, so the sums come in one order."""
        cdef Rows d_keys = self.memory.d_pointer_keys
        cdef Span words, own = own_rows(team, d_keys.count)
        cdef Index node, j
        clear(rows(d_keys, own))
        for node in range(self.queries.count):
            words = self.context_words(node)
            for j in range(max(own.first, words.first), min(end(own), end(words))):
                simd.add_scaled(
                    row(d_keys, j), row(self.queries, node),
                    self.kept[self.kept_at[node] + j - words.first], d_keys.width,
                )


cdef inline Span words_in(Memory memory, Index first, Index utterances) noexcept nogil:
    cdef Index start = memory.token_offsets[first]
    return span(start, memory.token_offsets[first + utterances] - start)
