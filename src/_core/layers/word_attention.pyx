"""Word attention, which makes the utterance GRU's input.

    alpha[i,:] = softmax_j(v . tanh(Ws s[t-1] + Wl l[i+1] + key[i,j]))
    U r[i] + b = sum_j alpha[i,j] value[i,j]

tanh(q + k) = 1 - 2 / (1 + exp(2q) exp(2k)), so keys and queries are held as exp(2x), except for an
utterance whose keys are too large for that. When it is not `enabled`, an utterance's one value is
read with weight 1.
"""

from ..product.formats cimport float32
from ..product.gemm cimport add_gradient, add_rows, encode, multiply, project, unpacked
from ..runtime.schedule cimport nodes_of, slots_of
from ..runtime.team cimport own_columns, own_rows, wait
from ..vector.rows cimport Span, clear, copy_row, end, nothing, round_up, row, rows, span, view
from ..vector.simd cimport STRIP, simd
from .activation cimport softmax, softmax_backward
from .job cimport Job
from .memory cimport words_of

cdef enum:
    LARGEST_KEY = 32  # exp stops rising near 2 * 44, where a query saturates tanh for any such key
    GATHERED = 48     # visits to an utterance that the backward pass takes at once
    WORD_BLOCK = 256


cdef bint prepare_keys(Rows keys) noexcept nogil:
    """Replace one utterance's keys by exp(2k) if that is safe, and say whether it was."""
    cdef Index n = keys.count * keys.width
    if simd.largest_magnitude(keys.data, n) > LARGEST_KEY:
        return False
    simd.exp(keys.data, keys.data, n, 0, 2)
    return True


cdef class WordAttention:
    def __init__(self, Job job, Visits visits, Gru gru, Index slots):
        self.visits, self.memory, self.gru = visits, visits.memory, gru
        self.enabled = job.parameters.has("word_attention.score")
        self.feedback = job.parameters.has("word_attention.utterance_weight")
        if self.enabled:
            self.decoder_weight = job.parameters.weight("word_attention.decoder_weight")
            self.score = job.parameters.vector("word_attention.score")
        if self.feedback:
            self.utterance_weight = job.parameters.weight("word_attention.utterance_weight")
        cdef Index width = self.score.value.width
        self.decoder_query = job.arena.matrix(slots, width)
        self.opening = job.arena.matrix(1, width)
        self.query = job.arena.matrix(gru.gates.count, width)
        self.alpha = job.arena.floats(visits.weight_count)
        if job.training:
            self.d_decoder_query = job.gradient_for(self.decoder_query)
            self.d_query = job.gradient_for(self.query)
            self.d_score = job.arena.floats(visits.weight_count)
            self.d_score_vector = job.arena.matrix(self.memory.utterances, width)
            self.latest_visit = job.arena.indices(self.memory.utterances)
            self.earlier_visit = job.arena.indices(visits.count)

    cdef TanhSums sums(self, Index utterance, const float* one, Rows many) noexcept nogil:
        cdef TanhSums found
        found.one, found.v, found.n = one, self.score.value.data, many.width
        found.many, found.count, found.stride = many.data, many.count, many.stride
        found.exponentiated = self.memory.exponentiated[utterance]
        return found

    cdef void attend(self, Team* team, Tick tick, Encoded level) noexcept nogil:
        """alpha, for the visits of one tick. `level` is l[i+1], for those that have i < m."""
        cdef Rows query = rows(self.query, slots_of(tick))
        cdef Span own = own_columns(team, query.width)
        cdef Index n, visit, u
        if not self.enabled:
            for visit in range(tick.first, end(nodes_of(tick)) if team.rank == 0 else 0):
                self.alpha[self.visits.weight_at[visit]] = 1
            wait(team)
            return
        for n in range(tick.count):
            copy_row(
                row(query, n) + own.first,
                row(self.decoder_query, self.visits.slot[tick.first + n]) + own.first, own.count,
            )
        if self.feedback:
            multiply(query, level, self.utterance_weight.forward, query, own)
            for n in range(level.count, tick.count):
                simd.add_scaled(
                    row(query, n) + own.first, self.opening.data + own.first, 1, own.count
                )
        wait(team)

        cdef TanhSums sums
        cdef float* alpha
        own = own_rows(team, tick.count)
        for n in range(own.first, end(own)):
            visit = tick.first + n
            u, alpha = self.visits.utterance[visit], self.alpha + self.visits.weight_at[visit]
            sums = self.sums(u, row(query, n), rows(self.memory.keys, words_of(self.memory, u)))
            if sums.exponentiated:
                simd.exp(row(query, n), row(query, n), query.width, 0, 2)
            simd.tanh_scores(alpha, &sums)
            softmax(alpha, sums.count)
        wait(team)

    cdef void read(self, Team* team, Tick tick) noexcept nogil:
        """The GRU's input: for each run of visits to one utterance, alpha times its values."""
        cdef Span words, run = span(tick.first, 0)
        cdef Rows alpha
        while end(run) < end(nodes_of(tick)):
            run = span(end(run), self.visits.run_length(end(run), end(nodes_of(tick))))
            words = words_of(self.memory, self.visits.utterance[run.first])
            alpha = view(
                self.alpha + self.visits.weight_at[run.first], run.count,
                round_up(words.count, STRIP),
            )
            self.gru.add_input(
                team, span(tick.slot + run.first - tick.first, run.count),
                encode(team, alpha, float32()), unpacked(rows(self.memory.values, words)),
                nothing(),
            )

    cdef void backward(self, Team* team, Tick tick) noexcept nogil:
        """From the gradient of the GRU's input to those of the scores, Ws s and l[i+1]."""
        cdef Rows values, d_query = rows(self.d_query, nodes_of(tick))
        cdef Span words, own = own_rows(team, tick.count)
        cdef Index n, visit, u, at
        cdef TanhSums sums
        if not self.enabled:
            return
        clear(rows(d_query, own))
        for visit in range(tick.first + own.first, tick.first + end(own)):
            u, at = self.visits.utterance[visit], self.visits.weight_at[visit]
            words = words_of(self.memory, u)
            values = rows(self.memory.values, words)
            simd.dots(
                self.d_score + at, row(self.gru.gates, visit), values.data, words.count,
                values.stride, values.width,
            )
            softmax_backward(self.d_score + at, self.alpha + at, words.count)
            sums = self.sums(u, row(self.query, visit), rows(self.memory.keys, words))
            simd.tanh_slopes(row(self.d_query, visit), NULL, &sums, self.d_score + at)
        wait(team)

        own = own_columns(team, d_query.width)
        for n in range(tick.count):
            simd.add_scaled(
                row(self.d_decoder_query, self.visits.slot[tick.first + n]) + own.first,
                row(d_query, n) + own.first, 1, own.count,
            )
        cdef Rows d_level = rows(self.gru.d_state, nodes_of(tick))
        if self.feedback:
            project(
                team, d_level, d_query, self.utterance_weight.backward, d_level,
                own_columns(team, d_level.width),
            )

    cdef void add_gradients(self, Team* team) noexcept nogil:
        """After the sweep: the gradients of Wl, of v, and of the memory's keys and values."""
        cdef Index visit, u
        if team.rank == 0:
            for u in range(self.memory.utterances):
                self.latest_visit[u] = -1
            for visit in range(self.visits.count):
                u = self.visits.utterance[visit]
                self.earlier_visit[visit], self.latest_visit[u] = self.latest_visit[u], visit
        if self.feedback:
            add_gradient(team, self.utterance_weight, nothing(), self.d_query, self.gru.previous)
        wait(team)
        u = team.rank
        while u < self.memory.utterances:
            self.add_memory_gradient(team, u)
            u += team.size
        wait(team)
        if self.enabled:
            add_rows(team, self.score.gradient, self.d_score_vector)

    cdef void add_memory_gradient(self, Team* team, Index utterance) noexcept nogil:
        """Gather the visits to an utterance, so that each key and value is written few times."""
        cdef Span words = words_of(self.memory, utterance), block = span(0, 0)
        cdef Rows keys = rows(self.memory.keys, words), d_keys = rows(self.memory.d_keys, words)
        cdef Rows d_values = rows(self.memory.d_values, words), out
        cdef Rows d_gates = view(team.spare, 0, d_values.width)
        cdef Rows queries = view(row(d_gates, GATHERED), 0, keys.width)
        cdef Rows alpha = view(team.operand, 0, GATHERED)  # [words, visits]
        cdef Rows d_score = view(row(alpha, WORD_BLOCK), 0, GATHERED)
        cdef Index j, n, at, visit
        cdef TanhSums sums
        clear(d_keys)
        clear(d_values)
        clear(rows(self.d_score_vector, span(utterance, 1)))
        while end(block) < words.count:
            block = span(end(block), min(WORD_BLOCK, words.count - end(block)))
            visit, out = self.latest_visit[utterance], rows(d_values, block)
            while visit >= 0:
                n = 0
                while visit >= 0 and n < GATHERED:
                    copy_row(row(d_gates, n), row(self.gru.gates, visit), d_gates.width)
                    copy_row(row(queries, n), row(self.query, visit), queries.width)
                    at = self.visits.weight_at[visit] + block.first
                    for j in range(block.count):
                        row(alpha, j)[n] = self.alpha[at + j]
                        row(d_score, j)[n] = self.d_score[at + j]
                    visit, n = self.earlier_visit[visit], n + 1
                alpha.count, d_gates.count, queries.count = block.count, n, n
                multiply(
                    out, encode(team, alpha, float32()), unpacked(d_gates), out, span(0, out.width)
                )
                for j in range(block.count if self.enabled else 0):
                    sums = self.sums(utterance, row(keys, block.first + j), queries)
                    simd.tanh_slopes(
                        row(d_keys, block.first + j), row(self.d_score_vector, utterance), &sums,
                        row(d_score, j),
                    )
