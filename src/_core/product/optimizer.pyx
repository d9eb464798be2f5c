"""One update: clip the gradient, step the weights, repack them and clear the gradient."""

from libc.math cimport isfinite, sqrt

from ..runtime.arena cimport Arena
from ..runtime.team cimport Sweep, Team, part, wait
from ..vector.rows cimport Index, Rows, Span, columns, end, row, span, view
from ..vector.simd cimport STRIP, Move, Step, simd
from .parameters cimport Parameter, Parameters, refresh


cdef struct Block:
    # A vector, or STRIP rows of a matrix: small enough to be repacked while still in the cache.
    Parameter* entry
    Index first_row
    Index offset
    Index size
    float squares


cdef Step adam_step(Index number, double rate) noexcept:
    """The corrections for starting at zero go into the rate and epsilon."""
    cdef double root = sqrt(1 - 0.999 ** number)
    return Step(0, rate * root / (1 - 0.9 ** number), 0, 0.9, 0.999, 1e-8 * root)


cdef Step adadelta_step(Index number, double rate) noexcept:
    return Step(0, rate, 0, 0.95, 0.95, 1e-6)


METHODS = ("adam", "adadelta")


cdef class Optimizer(Sweep):
    """AdamW or AdaDelta over parameters in training.

    `state` has a row for each of the two moments, and perhaps a third: the weights' moving average.
    """

    cdef Parameters parameters
    cdef Arena arena
    cdef Rows state
    cdef Block* blocks
    cdef Index block_count
    cdef bint is_adam
    cdef float* loading
    cdef Step step
    cdef double mean, clip, decayed, norm
    cdef float averaging

    def __init__(self, Parameters parameters, state, str method, Index threads):
        if parameters.values == NULL or len(state) < 2 or state.shape[1] != parameters.size:
            raise ValueError("the parameters are not in training, or the state does not fit them")
        if method not in METHODS:
            raise ValueError(f"there is no optimizer named {method!r}")
        self.parameters, self.arena = parameters, Arena()
        self.is_adam = method == "adam"
        self.state = self.arena.borrow_matrix(state)
        self.enlist(self.arena, threads, parameters.widest)
        cdef Index n, strip, height
        cdef Parameter* entry
        cdef Block* block
        for n in range(len(parameters.numbers)):
            self.block_count += (parameters.entries[n].count + STRIP - 1) // STRIP
        block = self.blocks = <Block*>self.arena.take(self.block_count * sizeof(Block))
        for n in range(len(parameters.numbers)):
            entry = parameters.entries + n
            height = min(STRIP, entry.count)
            for strip in range(entry.count // height):
                block.entry, block.first_row = entry, strip * height
                block.size = height * entry.width
                block.offset = entry.offset + strip * block.size
                block += 1

    def load(self, values):
        """Have the kernels use these flat weights, until the next update or load."""
        cdef const float[::1] memory = values
        if len(memory) != self.parameters.size:
            raise ValueError(f"the flat weights must hold {self.parameters.size} numbers")
        self.loading = <float*>&memory[0]
        self.run(False)
        self.loading = NULL

    def update(self, Index number, Index tokens, *, double rate, double weight_decay, double clip,
               float averaging):
        """Take step `number`, from 1, on the gradient's mean over `tokens`.

        The average moves the share `averaging` of its way to the new weights. Returns the mean
        gradient's norm. If that is not finite, nothing has changed.
        """
        self.step = adam_step(number, rate) if self.is_adam else adadelta_step(number, rate)
        self.averaging = averaging if self.state.count > 2 else 0
        self.mean, self.clip, self.decayed = 1.0 / tokens, clip, rate * weight_decay
        self.run(False)
        return self.norm

    cdef void forward(self, Team* team) noexcept nogil:
        cdef Span own = self.own_blocks(team)
        cdef Index n
        if self.loading:
            for n in range(own.first, end(own)):
                repack(team, self.blocks[n], self.loading)
            return
        cdef double norm = self.mean * self.gradient_norm(team, own)
        if team.rank == 0:
            self.norm = norm
        if not isfinite(norm):
            return
        cdef Step step = self.step
        step.gain = self.mean * (self.clip / norm if norm > self.clip else 1)
        for n in range(own.first, end(own)):
            self.move(self.blocks[n], step)
            repack(team, self.blocks[n], self.parameters.values)

    cdef Span own_blocks(self, Team* team) noexcept nogil:
        cdef Span numbers = part(team.rank, team.size, self.parameters.size, 1), own = span(0, 0)
        cdef Index n
        for n in range(self.block_count):
            own.first += self.blocks[n].offset < numbers.first
            own.count += numbers.first <= self.blocks[n].offset < end(numbers)
        return own

    cdef double gradient_norm(self, Team* team, Span own) noexcept nogil:
        cdef double squares = 0
        cdef float* gradient
        cdef Index n
        for n in range(own.first, end(own)):
            gradient = self.parameters.gradient + self.blocks[n].offset
            simd.dots(&self.blocks[n].squares, gradient, gradient, 1, 0, self.blocks[n].size)
        wait(team)
        for n in range(self.block_count):  # in one order, whatever the number of threads
            squares += self.blocks[n].squares
        return sqrt(squares)

    cdef void move(self, Block block, Step step) noexcept nogil:
        cdef float* w = self.parameters.values + block.offset
        cdef float* gradient = self.parameters.gradient + block.offset
        cdef Rows state = columns(self.state, span(block.offset, block.size))
        step.kept = 1 - (self.decayed if block.entry.count > 1 else 0)  # vectors do not decay
        cdef Move descend = simd.adam if self.is_adam else simd.adadelta
        descend(step, w, gradient, row(state, 0), row(state, 1), block.size)
        if self.averaging:
            simd.scale(row(state, 2), row(state, 2), 1 - self.averaging, block.size)
            simd.add_scaled(row(state, 2), w, self.averaging, block.size)


cdef void repack(Team* team, Block block, float* values) noexcept nogil:
    cdef Index width = block.entry.width
    cdef Rows weights = view(values + block.offset, block.size // width, width)
    refresh(block.entry, block.first_row, weights, team.spare)
