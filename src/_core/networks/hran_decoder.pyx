"""One response step of HRAN.

    l        = levels(s[t-1], the context)
    c        = utterance_attention(s[t-1], l)
    s[t]     = decoder([e(y[t-1]) ; c], s[t-1])
    features = tanh(readout [s[t] ; e(y[t-1])])
"""

from ..layers.embedding cimport Embedding
from ..layers.gru cimport Gru
from ..layers.job cimport Dropout, Job, drop
from ..layers.levels cimport FixedLevels, Levels
from ..layers.memory cimport Memory, words_of
from ..layers.output cimport Output
from ..layers.pointer cimport Pointer
from ..layers.utterance_attention cimport UtteranceAttention
from ..layers.visits cimport Visits
from ..layers.word_attention cimport WordAttention
from ..product.formats cimport Format
from ..product.gemm cimport (
    Encoded, Vector, Weight, add_gradient, encode, inputs, linear, multiply, project,
)
from ..runtime.arena cimport copy_floats
from ..runtime.schedule cimport Tick, nodes_of, slots_of
from ..runtime.team cimport Team, own_columns, own_rows, wait
from ..vector.rows cimport Index, Rows, Span, clear, copy_row, end, nothing, row, rows, span
from ..vector.simd cimport simd
from .decoder cimport Decoder


cdef class HranDecoder(Decoder):
    """Context c is the `depth[c]` utterances of `memory` from `oldest[c]`."""

    cdef Memory memory
    cdef Visits visits
    cdef Embedding embedding
    cdef Gru gru
    cdef Levels levels
    cdef WordAttention words
    cdef UtteranceAttention utterances
    cdef Pointer pointer  # the head, if it copies
    cdef const Format* format
    cdef Weight from_token, from_context, readout_state, readout_token
    cdef Vector readout_bias
    cdef Dropout context_dropout, state_dropout, feature_dropout
    cdef Rows embedded, d_embedded  # [slots, E] e(y[t-1])
    cdef Rows attended, d_attended  # [slots, H] c
    cdef Rows dropped               # [slots, H] s[t], as the readout sees it

    def __init__(self, Job job, Memory memory, oldest, depth):
        self.job, self.memory, self.contexts = job, memory, len(depth)
        self.visits = Visits(job, memory, oldest, depth)
        self.embedding, self.format = Embedding(job, 2), job.parameters.format
        self.size = memory.starts.width
        self.loop_weights = (3 * self.size + memory.keys.width) * self.size
        cdef Index width = self.embedding.width
        cdef Weight both = job.parameters.weight("decoder.input_weight")
        self.from_token = inputs(both, span(0, width))
        self.from_context = inputs(both, span(width, self.size))
        both = job.parameters.weight("readout.weight")
        self.readout_state = inputs(both, span(0, self.size))
        self.readout_token = inputs(both, span(self.size, width))
        self.readout_bias = job.parameters.vector("readout.bias")
        self.context_dropout = job.dropout("context", 3)
        self.state_dropout = job.dropout("state", 4)
        self.feature_dropout = job.dropout("output", 5)

    cdef float cost(self, Index context) noexcept:
        return self.loop_weights * (1.5 * self.visits.depth[context] + 3)

    cdef Index root(self, Index context) noexcept nogil:
        """s[0] comes from the newest utterance."""
        return -(self.visits.oldest[context] + self.visits.length[context])

    cdef int reserve(self, Index nodes, Index slots) except -1:
        cdef Job job = self.job
        self.visits.context, self.visits.origin = self.context, self.parent
        self.visits.recording = job.recording
        self.visits.reserve(job.arena, slots)
        if job.parameters.has("word_attention.score"):
            self.levels = Levels(job, self.visits, slots)
        else:
            self.levels = FixedLevels(job, self.visits)
        self.words = self.levels.words
        self.utterances = UtteranceAttention(job, self.visits, self.levels, slots)
        self.gru = Gru(job, "decoder", nodes, slots)
        self.gru.parent = self.parent
        self.gru.initial, self.gru.d_initial = self.memory.starts, self.memory.d_starts
        self.embedded = job.arena.matrix(slots, self.embedding.width)
        self.attended = job.arena.matrix(slots, self.size)
        self.dropped = job.arena.matrix(slots, self.size)
        self.features = job.arena.matrix(nodes, self.embedding.width)
        self.d_embedded = job.gradient_for(self.embedded)
        self.d_attended = job.gradient_for(self.attended)
        self.d_features = job.gradient_for(self.features)
        return 0

    cdef Output new_head(self, Index slots, bint whole):
        if not self.job.parameters.has("pointer.weight"):
            return Decoder.new_head(self, slots, whole)
        self.pointer = Pointer(self.job, self.visits, self.features.count, slots, whole)
        self.pointer.token, self.pointer.parent = self.token, self.parent
        return self.pointer

    cdef void begin(self, Team* team) noexcept nogil:
        self.levels.begin(team)

    cdef void attend(self, Team* team, Tick tick) noexcept nogil:
        cdef Span slots = slots_of(tick)
        if team.rank == team.size - 1:
            self.visits.plan(tick)
        self.gru.recall(team, tick)
        self.make_queries(team, slots, encode(team, rows(self.gru.previous, slots), self.format))
        self.levels.forward(team, tick)
        self.utterances.attend(team, tick, self.attended)

    cdef void step(self, Team* team, Tick tick) noexcept nogil:
        cdef Span slots = slots_of(tick), own = own_rows(team, tick.count)
        cdef Rows s = rows(self.gru.previous, slots), c = rows(self.attended, slots)
        cdef Rows embedded = rows(self.embedded, slots)
        cdef Index n
        self.embedding.look_up(team, embedded, self.token, NULL, nodes_of(tick))
        for n in range(own.first, end(own)):
            drop(self.context_dropout, row(c, n), tick.first + n, 0, c.width)
        wait(team)

        cdef Encoded e = encode(team, embedded, self.format)
        cdef Rows features = rows(self.features, nodes_of(tick))
        multiply(
            features, e, self.readout_token.forward, self.readout_bias.value,
            own_columns(team, features.width),
        )
        self.gru.add_input(team, slots, e, self.from_token.forward, self.gru.bias.value)
        self.gru.add_input(
            team, slots, encode(team, c, self.format), self.from_context.forward,
            rows(self.gru.gates, slots),
        )
        self.gru.advance(team, tick, encode(team, s, self.format))
        self.read_out(team, tick)

    cdef void make_queries(self, Team* team, Span slots, Encoded s) noexcept nogil:
        """Ws s[t-1], and Ws' s[t-1] + b'."""
        multiply(
            rows(self.words.decoder_query, slots), s, self.words.decoder_weight.forward, nothing(),
            own_columns(team, self.words.decoder_query.width),
        )
        multiply(
            rows(self.utterances.decoder_query, slots), s, self.utterances.decoder_weight.forward,
            self.utterances.bias.value, own_columns(team, self.utterances.decoder_query.width),
        )

    cdef void read_out(self, Team* team, Tick tick) noexcept nogil:
        """Add the state's part to the features, and take the tanh."""
        cdef Rows features = rows(self.features, nodes_of(tick))
        cdef Rows s = rows(self.gru.state, nodes_of(tick))
        cdef Rows dropped = rows(self.dropped, slots_of(tick))
        cdef Span own = own_columns(team, self.size)
        cdef Index n
        for n in range(tick.count):
            copy_row(row(dropped, n) + own.first, row(s, n) + own.first, own.count)
            drop(self.state_dropout, row(dropped, n), tick.first + n, own.first, own.count)
        wait(team)
        own = own_columns(team, features.width)
        project(team, features, dropped, self.readout_state.forward, features, own)
        for n in range(tick.count):
            simd.tanh(row(features, n) + own.first, own.count)
            drop(self.feature_dropout, row(features, n), tick.first + n, own.first, own.count)
        if self.pointer is not None:
            self.pointer.ask(team, tick, dropped, rows(self.attended, slots_of(tick)))
        wait(team)

    cdef void begin_backward(self, Team* team) noexcept nogil:
        """The backward pass of the readout, and of the pointer's queries."""
        cdef Rows d = self.d_features
        cdef Span own = own_rows(team, d.count)
        cdef Index n
        for n in range(own.first, end(own)):
            drop(self.feature_dropout, row(d, n), n, 0, d.width)
            simd.tanh_backward(
                row(d, n), row(self.features, n), 1 - self.feature_dropout.rate, d.width
            )
        clear(rows(self.words.d_decoder_query, own))
        wait(team)
        add_gradient(team, self.readout_state, self.readout_bias.gradient, d, self.dropped)
        add_gradient(team, self.readout_token, nothing(), d, self.embedded)
        linear(team, self.d_embedded, d, self.readout_token.backward, nothing())
        linear(team, self.gru.d_state, d, self.readout_state.backward, nothing())
        if self.pointer is not None:
            self.pointer.hand_back(
                team, self.dropped, self.attended, self.gru.d_state, self.d_attended
            )
        wait(team)
        for n in range(own.first, end(own)):
            drop(self.state_dropout, row(self.gru.d_state, n), n, 0, self.size)

    cdef void step_backward(self, Team* team, Tick step) noexcept nogil:
        cdef Span nodes = nodes_of(step), own = own_columns(team, self.size)
        cdef Span mine = own_rows(team, step.count)
        cdef Rows d_c = rows(self.d_attended, nodes), d_s = rows(self.gru.d_state, nodes)
        cdef Index n
        self.gru.retreat(team, step)
        project(
            team, d_c, rows(self.gru.gates, nodes), self.from_context.backward,
            nothing() if self.pointer is None else d_c, own,
        )
        wait(team)
        for n in range(mine.first, end(mine)):
            drop(self.context_dropout, row(d_c, n), step.first + n, 0, d_c.width)
        self.utterances.backward(team, step, d_c)
        self.levels.backward(team, step)
        wait(team)

        project(
            team, d_s, rows(self.words.d_decoder_query, nodes), self.words.decoder_weight.backward,
            d_s, own,
        )
        project(
            team, d_s, rows(self.utterances.decoder_query, nodes),
            self.utterances.decoder_weight.backward, d_s, own,
        )
        self.gru.hand_back(team, step)

    cdef void add_gradients(self, Team* team) noexcept nogil:
        cdef Rows d_gates = self.gru.gates, s = self.gru.previous
        linear(team, self.d_embedded, d_gates, self.from_token.backward, self.d_embedded)
        add_gradient(team, self.from_token, self.gru.bias.gradient, d_gates, self.embedded)
        add_gradient(team, self.from_context, nothing(), d_gates, self.attended)
        add_gradient(team, self.words.decoder_weight, nothing(), self.words.d_decoder_query, s)
        add_gradient(
            team, self.utterances.decoder_weight, self.utterances.bias.gradient,
            self.utterances.decoder_query, s,
        )
        self.gru.add_gradients(team)
        self.utterances.add_gradients(team)
        self.levels.add_gradients(team)
        if self.pointer is not None:
            self.pointer.add_key_gradients(team)
        wait(team)
        self.embedding.backward(team, self.d_embedded, self.token, NULL)

    def copied(self, Index node):
        """In a recording: the share of a node's token that was copied from each context word."""
        return copy_floats(
            self.pointer.kept + self.pointer.kept_at[node], self.pointer.context_words(node).count
        )

    def attention(self, Index node):
        """In a recording: a node's alpha for each utterance, oldest first, and its beta."""
        cdef Index* chain = self.job.arena.indices(self.visits.deepest)
        cdef Index i, m = self.visits.chain(node, chain)
        alphas = [
            copy_floats(
                self.words.alpha + self.visits.weight_at[chain[i]],
                words_of(self.memory, self.visits.utterance[chain[i]]).count,
            )
            for i in range(m if self.words.enabled else 0)
        ]
        if not self.utterances.enabled:
            return alphas, None
        return alphas, copy_floats(row(self.utterances.beta, node), m)
