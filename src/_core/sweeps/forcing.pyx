"""Teacher forcing: the log-probabilities of known sequences, and the gradient of their loss."""

from ..layers.embedding cimport Embedding
from ..layers.job cimport Job
from ..networks.decoder cimport Decoder
from ..runtime.arena cimport copy_floats
from ..runtime.schedule cimport Schedule
from ..runtime.team cimport TICK_ROWS, Sweep, Team, divide, own_rows, part, wait
from ..vector.rows cimport Index, Rows, Span, end, row
from .rules cimport BOS


cdef class TeacherForcing(Sweep):
    """Sequence s is tokens[offsets[s]:offsets[s + 1]], with its </s>, in the decoder's context[s].

    Outside training, a sequence may say that its first shared[s] steps are those of the one before:
    that is, they have the same context, and agree on shared[s] - 1 tokens.
    """

    cdef Decoder decoder
    cdef Schedule schedule
    cdef Rows thread_memory
    cdef bint training
    cdef Index count
    cdef const Index* tokens
    cdef Index* first_target  # [nodes] a token that the node predicts
    cdef Index* next_target   # [tokens] another that the same node predicts, or -1
    cdef float* found         # [tokens] log-probabilities

    def __init__(self, Decoder decoder, tokens, offsets, contexts, shared=None):
        cdef Job job = decoder.job
        cdef Index s, sequences = len(offsets) - 1
        cdef const Index* starts = job.arena.borrow_indices(offsets)
        cdef const Index* context = job.arena.borrow_indices(contexts)
        self.decoder, self.training, self.count = decoder, job.training, starts[sequences]
        self.tokens = job.arena.borrow_indices(tokens)
        Embedding(job, 0).check(self.tokens, self.count)

        cdef float* costs = job.arena.floats(sequences)
        cdef double work = <double>self.count * job.parameters.vocabulary * decoder.size
        for s in range(sequences):
            costs[s] = decoder.cost(context[s])
            work += costs[s] * (starts[s + 1] - starts[s])
        self.schedule = Schedule(job.count_lanes(sequences, decoder.size, decoder.loop_weights))
        self.schedule.plan(
            job.arena, starts, sequences, costs,
            NULL if shared is None else job.arena.borrow_indices(shared),
        )
        if not job.recording:
            self.schedule.share_slots()
        self.enlist(job.arena, job.count_threads(work), job.parameters.widest)
        self.fill_nodes(job, starts, context)
        decoder.reserve(self.schedule.nodes, self.schedule.slots)
        decoder.reserve_head(min(self.schedule.nodes, TICK_ROWS * (1 + job.training)), False)
        self.thread_memory = job.arena.matrix(self.threads, decoder.head.scratch_size)
        self.found = job.arena.floats(self.count)

    cdef int fill_nodes(self, Job job, const Index* starts, const Index* context) except -1:
        cdef Decoder decoder = self.decoder
        cdef Schedule schedule = self.schedule
        cdef Index node, s, position, at
        decoder.reserve_nodes(schedule.nodes)
        self.first_target = job.arena.indices(schedule.nodes)
        self.next_target = job.arena.indices(self.count)
        for node in range(schedule.nodes):
            s, position = schedule.sequence[node], schedule.position[node]
            decoder.context[node] = context[s]
            decoder.token[node] = self.tokens[starts[s] + position - 1] if position else BOS
            decoder.parent[node] = schedule.parent[node] if position else decoder.root(context[s])
            self.first_target[node] = -1
        for at in range(self.count):
            node = schedule.node_at[at]
            self.next_target[at], self.first_target[node] = self.first_target[node], at
        return 0

    def log_probs(self):
        return copy_floats(self.found, self.count)

    cdef void forward(self, Team* team) noexcept nogil:
        """In training this takes the head backward too, so that no logits are kept."""
        self.decoder.begin(team)
        self.decoder.head.begin(team)
        cdef Team lane = divide(team, self.schedule.lanes)
        cdef Span ticks = self.schedule.own_ticks(&lane)
        cdef Index t
        for t in range(ticks.first, end(ticks)):
            self.decoder.attend(&lane, self.schedule.ticks[t])
            self.decoder.step(&lane, self.schedule.ticks[t])
        wait(team)
        cdef Index n, nodes = self.schedule.nodes, room = self.decoder.head.logits.count
        cdef Index chunks = (nodes + room - 1) // room
        for n in range(chunks):
            self.predict(team, part(n, chunks, nodes, 1))
            wait(team)
        self.decoder.head.finish(team)

    cdef void predict(self, Team* team, Span nodes) noexcept nogil:
        cdef Span own = own_rows(team, nodes.count)
        cdef float* scratch = row(self.thread_memory, team.rank)
        cdef Index n, at
        self.decoder.head.forward(team, nodes, 0)
        for n in range(own.first, end(own)):
            at = self.first_target[nodes.first + n]
            while at >= 0:
                self.found[at] = self.decoder.head.score(
                    n, nodes.first + n, self.tokens[at], scratch
                )
                at = self.next_target[at]
        if self.training:
            self.decoder.head.backward(team, nodes)

    cdef void backward(self, Team* team) noexcept nogil:
        self.decoder.begin_backward(team)
        wait(team)
        cdef Team lane = divide(team, self.schedule.lanes)
        cdef Span ticks = self.schedule.own_ticks(&lane)
        cdef Index t
        for t in reversed(range(ticks.first, end(ticks))):
            self.decoder.step_backward(&lane, self.schedule.ticks[t])
        wait(team)
        self.decoder.add_gradients(team)
