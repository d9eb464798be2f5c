"""The bidirectional word encoder, and the products of its states that no later step changes.

    h[i,j] = [word_forward state ; word_backward state] at word j of utterance i
    keys   = Wh h + b        values = U h + b        starts = tanh(bridge summary)
    pointer keys = K h

Since the word attention's weights sum to 1, U r[i] + b is their weighted sum of the values.
"""

from ..layers.embedding cimport Embedding, entry_of
from ..layers.gru cimport Gru
from ..layers.job cimport Dropout, Job, drop
from ..layers.memory cimport Memory, words_of
from ..layers.word_attention cimport prepare_keys
from ..product.gemm cimport Vector, Weight, add_gradient, encode, linear
from ..runtime.arena cimport Arena
from ..runtime.schedule cimport Schedule, Tick, slots_of
from ..runtime.team cimport Sweep, Team, divide, own_rows, wait
from ..vector.rows cimport (
    Index, Rows, Span, clear, columns, copy_row, end, nothing, row, rows, span,
)
from ..vector.simd cimport simd


cdef class Direction:
    """One of the two GRUs, on every utterance."""

    cdef Schedule schedule
    cdef Embedding embedding
    cdef Gru gru
    cdef Span half     # its columns in h and in the summaries
    cdef Index* word   # [nodes] its row in h
    # U x + b is made for each node in a recording, and otherwise once for each different token.
    cdef bint recording
    cdef Index* input  # [nodes]
    cdef Index* token  # [inputs]
    cdef Rows embedded, projected  # [inputs, E] and [inputs, 3H]

    def __init__(self, Job job, Schedule schedule, str name):
        self.schedule, self.embedding, self.recording = schedule, Embedding(job, 0), job.recording
        self.gru = Gru(job, name, schedule.nodes, schedule.slots)
        self.gru.parent = schedule.parent
        self.word, self.input = job.arena.indices(schedule.nodes), job.arena.indices(schedule.nodes)
        self.token = job.arena.indices(schedule.nodes)

    cdef int read(self, Arena arena, const Index* tokens, const Index* offsets,
                  bint backward) except -1:
        cdef Index* input_of = arena.indices(self.embedding.size)  # only partly written
        cdef Index node, u, position, token, inputs = 0
        self.half = span(backward * self.gru.size, self.gru.size)
        for node in range(self.schedule.nodes):
            input_of[entry_of(tokens[node], self.embedding.size)] = -1
        for node in range(self.schedule.nodes):
            u, position = self.schedule.sequence[node], self.schedule.position[node]
            self.word[node] = offsets[u + 1] - 1 - position if backward else offsets[u] + position
            token = entry_of(tokens[self.word[node]], self.embedding.size)
            if self.recording or input_of[token] < 0:
                input_of[token], self.token[inputs] = inputs, token
                inputs += 1
            self.input[node] = input_of[token]
        self.embedded = arena.matrix(inputs, self.embedding.width)
        self.projected = self.gru.gates
        if not self.recording:
            self.projected = arena.matrix(inputs, self.projected.width)
        return 0

    cdef void run(self, Team* team, bint backward) noexcept nogil:
        if backward:
            self.backward(team)
        else:
            self.forward(team)

    cdef void forward(self, Team* team) noexcept nogil:
        cdef Rows x = self.embedded
        self.embedding.look_up(team, x, self.token, self.word, span(0, x.count))
        wait(team)
        linear(team, self.projected, x, self.gru.input_weight.forward, self.gru.bias.value)
        wait(team)
        cdef Team lane = divide(team, self.schedule.lanes)
        cdef Span ticks = self.schedule.own_ticks(&lane)
        cdef Tick tick
        for tick in self.schedule.ticks[ticks.first:end(ticks)]:
            if not self.recording:
                self.gru.copy_input(&lane, tick, self.projected, self.input)
            self.gru.recall(&lane, tick)
            self.gru.advance(
                &lane, tick, encode(&lane, rows(self.gru.previous, slots_of(tick)), self.gru.format)
            )

    cdef void backward(self, Team* team) noexcept nogil:
        cdef Team lane = divide(team, self.schedule.lanes)
        cdef Span ticks = self.schedule.own_ticks(&lane)
        cdef Index t
        for t in reversed(range(ticks.first, end(ticks))):
            self.gru.retreat(&lane, self.schedule.ticks[t])
            self.gru.hand_back(&lane, self.schedule.ticks[t])

    cdef void add_gradients(self, Team* team) noexcept nogil:
        cdef Weight u = self.gru.input_weight
        self.gru.add_gradients(team)
        add_gradient(team, u, self.gru.bias.gradient, self.gru.gates, self.embedded)
        wait(team)
        cdef Rows d_embedded = self.embedded
        linear(team, d_embedded, self.gru.gates, u.backward, nothing())
        wait(team)
        self.embedding.backward(team, d_embedded, self.token, self.word)


cdef class Encoder(Sweep):
    """Utterance u has tokens[offsets[u]:offsets[u + 1]], the closing </s> included."""

    cdef readonly Memory memory
    cdef Schedule schedule
    cdef Direction ahead, back
    cdef Index* offsets
    cdef bint word_attention, copies, keeps_words, training
    cdef Weight key_weight, value_weight, bridge_weight, pointer_weight
    cdef Vector key_bias, value_bias, bridge_bias
    cdef Dropout dropout
    cdef Rows words, summaries  # [words, 2H] h, and [utterances, 2H]; later their gradients

    def __init__(self, Job job, tokens, offsets):
        cdef Index utterances = len(offsets) - 1, words = offsets[utterances]
        self.word_attention = job.parameters.has("word_attention.score")
        if self.word_attention:
            self.key_weight = job.parameters.weight("word_attention.word_weight")
            self.key_bias = job.parameters.vector("word_attention.bias")
        self.copies = job.parameters.has("pointer.word_weight")
        if self.copies:
            self.pointer_weight = job.parameters.weight("pointer.word_weight")
        self.keeps_words = self.word_attention or self.copies
        self.value_weight = job.parameters.weight("utterance_encoder.input_weight")
        self.value_bias = job.parameters.vector("utterance_encoder.bias")
        self.bridge_weight = job.parameters.weight("bridge.weight")
        self.bridge_bias = job.parameters.vector("bridge.bias")
        self.dropout, self.training = job.dropout("words", 1), job.training
        cdef Index size = self.bridge_weight.forward.width
        self.enlist(job.arena, job.count_threads(20.0 * words * size * size), job.parameters.widest)

        self.offsets = job.arena.borrow_indices(offsets)
        self.schedule = Schedule((job.count_lanes(2 * utterances, size, 3 * size * size) + 1) // 2)
        self.schedule.plan(job.arena, self.offsets, utterances, NULL, NULL)
        if not job.recording:
            self.schedule.share_slots()
        self.ahead = Direction(job, self.schedule, "word_forward")
        self.back = Direction(job, self.schedule, "word_backward")
        cdef Index* token_ids = job.arena.borrow_indices(tokens)
        self.ahead.embedding.check(token_ids, words)
        self.ahead.read(job.arena, token_ids, self.offsets, False)
        self.back.read(job.arena, token_ids, self.offsets, True)

        self.words = job.arena.matrix(words * self.keeps_words, 2 * size)
        self.summaries = job.arena.matrix(utterances, 2 * size)
        self.memory = self.new_memory(job, utterances, size)
        self.memory.tokens, self.memory.token_offsets = token_ids, self.offsets

    cdef Memory new_memory(self, Job job, Index utterances, Index size):
        cdef Memory memory = Memory()
        memory.owner, memory.utterances, memory.offsets = job, utterances, self.offsets
        if not self.word_attention:
            memory.offsets = job.arena.borrow_indices(range(utterances + 1))
        memory.exponentiated = job.arena.indices(utterances)
        memory.keys = job.arena.matrix(memory.offsets[utterances], self.key_weight.forward.width)
        memory.values = job.arena.matrix(memory.offsets[utterances], 3 * size)
        memory.starts = job.arena.matrix(utterances, size)
        memory.pointer_keys = job.arena.matrix(
            self.offsets[utterances], self.pointer_weight.forward.width
        )
        memory.d_pointer_keys = job.gradient_for(memory.pointer_keys)
        memory.d_keys = job.gradient_for(memory.keys)
        memory.d_values = job.gradient_for(memory.values)
        memory.d_starts = job.gradient_for(memory.starts)
        return memory

    cdef void run_directions(self, Team* team, bint backward) noexcept nogil:
        """Half of the threads take each direction."""
        cdef Team half = divide(team, 2)
        if half.number == 0:
            self.ahead.run(&half, backward)
        if half.number == half.teams - 1:
            self.back.run(&half, backward)
        wait(team)

    cdef void forward(self, Team* team) noexcept nogil:
        self.run_directions(team, False)
        self.gather(team, self.ahead)
        self.gather(team, self.back)
        wait(team)
        cdef Rows read = self.words if self.word_attention else self.summaries
        cdef Rows starts = self.memory.starts
        if self.word_attention:
            linear(team, self.memory.keys, read, self.key_weight.forward, self.key_bias.value)
        linear(team, self.memory.values, read, self.value_weight.forward, self.value_bias.value)
        if self.copies:
            linear(
                team, self.memory.pointer_keys, self.words, self.pointer_weight.forward, nothing()
            )
        linear(team, starts, self.summaries, self.bridge_weight.forward, self.bridge_bias.value)
        wait(team)
        cdef Span own = own_rows(team, starts.count)
        cdef Index u
        for u in range(own.first, end(own)):
            simd.tanh(row(starts, u), starts.width)
            self.memory.exponentiated[u] = prepare_keys(
                rows(self.memory.keys, words_of(self.memory, u))
            )
        if self.training:
            clear(rows(self.memory.d_starts, own))

    cdef void gather(self, Team* team, Direction direction) noexcept nogil:
        """Copy a direction's states into its half of h and of the summaries."""
        cdef Span half = direction.half, own = own_rows(team, self.schedule.nodes)
        cdef Index node, u
        cdef float* state
        cdef float* h
        for node in range(own.first, end(own)):
            state, u = row(direction.gru.state, node), self.schedule.sequence[node]
            if self.keeps_words:
                h = row(self.words, direction.word[node])
                copy_row(h + half.first, state, half.count)
                drop(self.dropout, h, direction.word[node], half.first, half.count)
            if node == self.schedule.node_at[self.offsets[u + 1] - 1]:
                copy_row(row(self.summaries, u) + half.first, state, half.count)

    cdef void backward(self, Team* team) noexcept nogil:
        cdef Rows d_starts = self.memory.d_starts, d_values = self.memory.d_values
        cdef Rows d_pointer_keys = self.memory.d_pointer_keys
        cdef Rows read = self.words if self.word_attention else self.summaries
        cdef Span own = own_rows(team, d_starts.count)
        cdef Index u
        for u in range(own.first, end(own)):
            simd.tanh_backward(row(d_starts, u), row(self.memory.starts, u), 1, d_starts.width)
        wait(team)
        add_gradient(team, self.bridge_weight, self.bridge_bias.gradient, d_starts, self.summaries)
        add_gradient(team, self.value_weight, self.value_bias.gradient, d_values, read)
        if self.word_attention:
            add_gradient(team, self.key_weight, self.key_bias.gradient, self.memory.d_keys, read)
        if self.copies:
            add_gradient(team, self.pointer_weight, nothing(), d_pointer_keys, self.words)
        wait(team)
        linear(team, self.summaries, d_starts, self.bridge_weight.backward, nothing())
        if self.word_attention:  # products of one shape have one grid, so they need not wait
            linear(team, read, self.memory.d_keys, self.key_weight.backward, nothing())
        linear(team, read, d_values, self.value_weight.backward, read)
        if self.copies:
            linear(
                team, self.words, d_pointer_keys, self.pointer_weight.backward,
                self.words if self.word_attention else nothing(),
            )
        wait(team)
        self.scatter(team, self.ahead)
        self.scatter(team, self.back)
        wait(team)
        self.run_directions(team, True)
        self.ahead.add_gradients(team)
        self.back.add_gradients(team)

    cdef void scatter(self, Team* team, Direction direction) noexcept nogil:
        """The backward pass of `gather`."""
        cdef Span half = direction.half, own = own_rows(team, self.schedule.nodes)
        cdef Rows d_summaries = columns(self.summaries, half)
        cdef Index node, u
        cdef float* d_state
        cdef float* d_h
        if not self.keeps_words:
            clear(rows(direction.gru.d_state, own))
        for node in range(own.first, end(own)):
            d_state, u = row(direction.gru.d_state, node), self.schedule.sequence[node]
            if self.keeps_words:
                d_h = row(self.words, direction.word[node])
                drop(self.dropout, d_h, direction.word[node], half.first, half.count)
                copy_row(d_state, d_h + half.first, half.count)
            if node == self.schedule.node_at[self.offsets[u + 1] - 1]:
                simd.add_scaled(d_state, row(d_summaries, u), 1, half.count)
