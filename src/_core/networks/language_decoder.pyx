"""One step of the language model: s[t] = gru.0(e(x[t]), s[t-1]), then gru.1 on it, and so on."""

from ..layers.embedding cimport Embedding
from ..layers.gru cimport Gru
from ..layers.job cimport Dropout, Job, drop
from ..product.gemm cimport add_gradient, encode, project
from ..runtime.arena cimport copy_matrix
from ..runtime.schedule cimport Tick, nodes_of, slots_of
from ..runtime.team cimport Team, own_columns, own_rows, wait
from ..vector.rows cimport Index, Rows, Span, clear, columns, copy_row, nothing, row, rows
from ..vector.simd cimport simd
from .decoder cimport Decoder


cdef class Layer:
    cdef Gru gru
    cdef Dropout dropout
    cdef Rows x, d_x  # [nodes, inputs]
    cdef Rows y, d_y  # [nodes, H] the state, after dropout
    cdef Layer above

    def __init__(self, Decoder decoder, Index number, Index layers, Index nodes, Index slots):
        cdef Job job = decoder.job
        self.gru = Gru(job, f"gru.{number}", nodes, slots)
        self.gru.parent = decoder.parent
        self.dropout = job.dropout("output" if number + 1 == layers else "state", 3 + number)
        self.y = job.arena.matrix(nodes, self.gru.size)
        self.d_y = job.gradient_for(self.y)
        if number + 1 < layers:
            self.above = Layer(decoder, number + 1, layers, nodes, slots)
            self.above.x, self.above.d_x = self.y, self.d_y
        else:
            decoder.features, decoder.d_features = self.y, self.d_y

    cdef void step(self, Team* team, Tick tick) noexcept nogil:
        cdef Span own = own_columns(team, self.gru.size)
        cdef Rows states = columns(self.gru.state, own)
        cdef Index node
        self.gru.recall(team, tick)
        self.gru.add_input(
            team, slots_of(tick), encode(team, rows(self.x, nodes_of(tick)), self.gru.format),
            self.gru.input_weight.forward, self.gru.bias.value,
        )
        self.gru.advance(
            team, tick, encode(team, rows(self.gru.previous, slots_of(tick)), self.gru.format)
        )
        for node in range(tick.first, tick.first + tick.count):
            copy_row(row(self.y, node) + own.first, row(states, node), own.count)
            drop(self.dropout, row(self.y, node), node, own.first, own.count)
        if self.above is None:
            wait(team)
        else:
            self.above.step(team, tick)

    cdef void step_backward(self, Team* team, Tick tick) noexcept nogil:
        if self.above is not None:
            self.above.step_backward(team, tick)
        cdef Span own = own_columns(team, self.gru.size)
        cdef Index node
        for node in range(tick.first, tick.first + tick.count):
            drop(self.dropout, row(self.d_y, node), node, own.first, own.count)
            simd.add_scaled(
                row(self.gru.d_state, node) + own.first, row(self.d_y, node) + own.first, 1,
                own.count,
            )
        self.gru.retreat(team, tick)
        self.gru.hand_back(team, tick)
        project(
            team, rows(self.d_x, nodes_of(tick)), rows(self.gru.gates, nodes_of(tick)),
            self.gru.input_weight.backward, nothing(), own_columns(team, self.d_x.width),
        )

    cdef void begin_backward(self, Team* team) noexcept nogil:
        clear(rows(self.gru.d_state, own_rows(team, self.y.count)))
        if self.above is not None:
            self.above.begin_backward(team)

    cdef void add_gradients(self, Team* team) noexcept nogil:
        add_gradient(team, self.gru.input_weight, self.gru.bias.gradient, self.gru.gates, self.x)
        self.gru.add_gradients(team)
        if self.above is not None:
            self.above.add_gradients(team)


cdef class LanguageDecoder(Decoder):
    """Its contexts are all alike: each stands for one sentence to search for."""

    cdef Embedding embedding
    cdef Index layers
    cdef Layer lowest

    def __init__(self, Job job, Index layers, Index contexts):
        self.job, self.layers, self.contexts = job, layers, contexts
        self.embedding = Embedding(job, 2)
        self.size = job.parameters.vector("gru.0.initial_state").value.width
        self.loop_weights = 3 * self.size * (self.embedding.width + (2 * layers - 1) * self.size)

    cdef int reserve(self, Index nodes, Index slots) except -1:
        self.lowest = Layer(self, 0, self.layers, nodes, slots)
        self.lowest.x = self.job.arena.matrix(nodes, self.embedding.width)
        self.lowest.d_x = self.job.gradient_for(self.lowest.x)
        return 0

    cdef void step(self, Team* team, Tick tick) noexcept nogil:
        cdef Span nodes = nodes_of(tick)
        self.embedding.look_up(team, rows(self.lowest.x, nodes), self.token, NULL, nodes)
        self.lowest.step(team, tick)

    cdef void begin_backward(self, Team* team) noexcept nogil:
        self.lowest.begin_backward(team)

    cdef void step_backward(self, Team* team, Tick tick) noexcept nogil:
        self.lowest.step_backward(team, tick)

    cdef void add_gradients(self, Team* team) noexcept nogil:
        self.lowest.add_gradients(team)
        self.embedding.backward(team, self.lowest.d_x, self.token, NULL)

    def recording(self):
        """For each layer, its gates [nodes, 3H] and its states [nodes, H]."""
        cdef Layer layer = self.lowest
        found = []
        while layer is not None:
            found.append((copy_matrix(layer.gru.gates), copy_matrix(layer.gru.state)))
            layer = layer.above
        return found
