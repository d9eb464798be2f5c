"""The output layer, p = softmax(O features + bias), for a few rows at a time."""

from libc.math cimport INFINITY, logf

from ..product.gemm cimport add_gradient, encode, linear, multiply
from ..runtime.team cimport TICK_ROWS, Cell, claim, grid_share, own_rows, part, wait
from ..vector.rows cimport end, nothing, round_up, row, rows
from ..vector.simd cimport STRIP, simd
from .embedding cimport entry_of
from .job cimport Job

cdef float LOWEST = -1e30  # the peak of a block that is all minus infinity


cdef class Output:
    """A decoder's head, with room for the logits of `slots` nodes. A subclass may add to them."""

    def __init__(self, Job job, Index slots, Index size):
        self.training = job.training
        name = "output.weight" if job.parameters.has("output.weight") else "embedding"
        self.weight, self.bias = job.parameters.weight(name), job.parameters.vector("output.bias")
        self.vocabulary = self.made = job.parameters.vocabulary
        if job.sample is not None:
            self.sample = Sample(job, name)
            self.weight, self.bias = self.sample.rows.weight, self.sample.bias.vector
            self.made = size = self.sample.count
        self.weight.forward.streamed = True
        self.size, self.blocks = size, (size + BLOCK - 1) // BLOCK
        self.logits = job.arena.matrix(slots, round_up(size, STRIP))
        self.summaries = job.arena.matrix(self.blocks, round_up(2 * slots, STRIP))

    cdef void begin(self, Team* team) noexcept nogil:
        """Before a sweep's first `forward`. The caller waits."""
        if self.sample is not None:
            self.sample.gather(team)

    cdef void forward(self, Team* team, Span nodes, Index slot) noexcept nogil:
        """Make the logits of these nodes, in the slots from `slot`, and wait."""
        cdef Rows features = rows(self.features, nodes)
        cdef Cell own = grid_share(team, features.count, self.logits.width, 1, BLOCK)
        cdef Span chunk = span(own.rows.first, 0)
        cdef Index block
        cdef Encoded x
        while end(chunk) < end(own.rows) and own.columns.count:
            chunk = span(end(chunk), min(TICK_ROWS, end(own.rows) - end(chunk)))
            x = encode(team, rows(features, chunk), self.weight.forward.format)
            for block in range(own.columns.first // BLOCK, (end(own.columns) - 1) // BLOCK + 1):
                self.make_block(x, slot + chunk.first, block)
        wait(team)

    cdef void forward_helping(self, Team* team, Span nodes, Index slot,
                              Index* claimed) noexcept nogil:
        """`forward` for a tick whose first member comes late: its blocks go to whoever is free.

        `claimed` counts them, from 0.
        """
        cdef Encoded x = encode(team, rows(self.features, nodes), self.weight.forward.format)
        cdef Span own = own_rows(team, self.blocks), late = part(0, team.size, self.blocks, 1)
        cdef Index block
        for block in range(own.first, end(own) if team.rank else 0):
            self.make_block(x, slot, block)
        while (block := claim(claimed)) < late.count:
            self.make_block(x, slot, block)
        wait(team)

    cdef void make_block(self, Encoded x, Index slot, Index block) noexcept nogil:
        cdef Span words = block_columns(block, self.logits.width)
        cdef Index n, j
        cdef float* logits
        cdef float* summary
        cdef float peak
        multiply(
            rows(self.logits, span(slot, x.count)), x, self.weight.forward, self.bias.value,
            span(words.first, max(0, min(end(words), self.bias.value.width) - words.first)),
        )
        for n in range(slot, slot + x.count):
            logits = row(self.logits, n)
            for j in range(max(self.made, words.first), end(words)):
                logits[j] = -INFINITY
            summary = row(self.summaries, block) + 2 * n
            summary[0] = peak = max(simd.largest(logits + words.first, words.count), LOWEST)
            summary[1] = simd.exp(NULL, logits + words.first, words.count, peak, 1)

    cdef Index column(self, Index token) noexcept nogil:
        """Where a token of the vocabulary has its logit."""
        return token if self.sample is None else self.sample.place[token]

    cdef Distribution distribution(self, Index slot, Index node, float* scratch) noexcept nogil:
        cdef Distribution p
        p.logits = row(self.logits, slot)
        p.peaks, p.stride = self.summaries.data + 2 * slot, self.summaries.stride
        p.size, p.width, p.blocks = self.size, self.logits.width, self.blocks
        cdef float peak = -INFINITY, total = 0
        cdef Index block
        for block in range(p.blocks):
            peak = max(peak, p.peaks[block * p.stride])
        for block in range(p.blocks):
            total += block_mass(p, block, peak)
        p.log_total = peak + logf(total)
        return p

    cdef float score(self, Index slot, Index node, Index token, float* scratch) noexcept nogil:
        """log p[token]. In training, the logits become the loss's gradient: p, less 1 there."""
        cdef Distribution p = self.distribution(slot, node, scratch)
        token = self.column(entry_of(token, self.vocabulary))
        cdef float log_prob = p.logits[token] - p.log_total
        if self.training:
            simd.exp(p.logits, p.logits, p.width, p.log_total, 1)
            p.logits[token] -= 1
        return log_prob

    cdef void backward(self, Team* team, Span nodes) noexcept nogil:
        """After `score` on the first slots: the gradients of O, its bias and the features."""
        cdef Rows d_logits = rows(self.logits, span(0, nodes.count))
        wait(team)
        linear(team, rows(self.d_features, nodes), d_logits, self.weight.backward, nothing())
        add_gradient(team, self.weight, self.bias.gradient, d_logits, rows(self.features, nodes))

    cdef void finish(self, Team* team) noexcept nogil:
        """After a sweep's last `backward`, and a wait."""
        if self.sample is not None:
            self.sample.scatter(team)
