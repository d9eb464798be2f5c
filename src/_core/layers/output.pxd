from libc.math cimport expf

from ..product.gemm cimport Encoded, Vector, Weight
from ..runtime.team cimport Team
from ..vector.rows cimport Index, Rows, Span, span
from .sample cimport Sample

cdef enum:
    BLOCK = 512  # of the vocabulary: its logits are summarised while they are still in the cache


cdef struct Distribution:
    # The softmax of one row: log p[y] = logits[y] - log_total.
    float* logits
    const float* peaks  # [blocks, stride] no logit of a block is larger; then comes its sum
    Index stride
    Index size
    Index width  # of `logits`: the size, padded with minus infinity
    Index blocks
    float log_total


cdef class Output:
    cdef Weight weight
    cdef Vector bias
    cdef bint training
    cdef Sample sample  # or None, for the whole vocabulary
    cdef Index vocabulary, made  # `made` counts the logits: the sample's, or the vocabulary's
    cdef Index size, blocks      # `size` counts any tokens past the vocabulary too
    cdef Index scratch_size  # floats that `distribution` and `score` need from their thread
    cdef Rows features, d_features  # [nodes, width]
    cdef Rows logits  # [slots, size]
    # [blocks, slots, 2] a block's largest logit, and its sum of exp(logit - largest). In this
    # order, threads that make different blocks write different cache lines.
    cdef Rows summaries

    cdef void begin(self, Team* team) noexcept nogil
    cdef void forward(self, Team* team, Span nodes, Index slot) noexcept nogil
    cdef void forward_helping(self, Team* team, Span nodes, Index slot,
                              Index* claimed) noexcept nogil
    cdef void make_block(self, Encoded x, Index slot, Index block) noexcept nogil
    cdef Index column(self, Index token) noexcept nogil
    cdef Distribution distribution(self, Index slot, Index node, float* scratch) noexcept nogil
    cdef float score(self, Index slot, Index node, Index token, float* scratch) noexcept nogil
    cdef void backward(self, Team* team, Span nodes) noexcept nogil
    cdef void finish(self, Team* team) noexcept nogil


cdef inline Span block_columns(Index block, Index width) noexcept nogil:
    return span(block * BLOCK, min(<Index>BLOCK, width - block * BLOCK))


cdef inline float block_mass(Distribution p, Index block, float shift) noexcept nogil:
    """A block's sum of exp(logit - shift), as the output layer made its logits."""
    return p.peaks[block * p.stride + 1] * expf(p.peaks[block * p.stride] - shift)
