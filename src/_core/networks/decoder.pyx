"""What teacher forcing and the search ask of a model: a step from a token to a distribution."""


cdef class Decoder:
    cdef float cost(self, Index context) noexcept:
        """The multiply-adds of one step in this context."""
        return self.loop_weights

    cdef Index root(self, Index context) noexcept nogil:
        """The parent of a sequence's first node: a negative number."""
        return -1

    cdef int reserve_nodes(self, Index nodes) except -1:
        self.token, self.parent = self.job.arena.indices(nodes), self.job.arena.indices(nodes)
        self.context = self.job.arena.indices(nodes)
        return 0

    cdef int reserve(self, Index nodes, Index slots) except -1:
        """Take the buffers. In a recording, every node's `context` is set by now."""
        raise NotImplementedError

    cdef int reserve_head(self, Index slots, bint whole) except -1:
        """After `reserve`: make the head, for so many nodes at once.

        `whole` asks for their distributions, and not only for scores.
        """
        self.head = self.new_head(slots, whole)
        self.head.features, self.head.d_features = self.features, self.d_features
        return 0

    cdef Output new_head(self, Index slots, bint whole):
        return Output(self.job, slots, self.job.parameters.vocabulary)

    cdef void begin(self, Team* team) noexcept nogil:
        """Once, before the first step: make what no step changes, and wait."""

    cdef void attend(self, Team* team, Tick tick) noexcept nogil:
        """The part of a step that needs its nodes' parents, but not their tokens."""

    cdef void step(self, Team* team, Tick tick) noexcept nogil:
        """After `attend`: make the features of a tick's nodes, and wait."""

    cdef void begin_backward(self, Team* team) noexcept nogil:
        """From `d_features`, all that needs no recurrence."""

    cdef void step_backward(self, Team* team, Tick tick) noexcept nogil:
        """Undo one tick, after all that follow it."""

    cdef void add_gradients(self, Team* team) noexcept nogil:
        """After the sweep: each weight's gradient, in one large product."""
