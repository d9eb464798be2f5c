"""e(token), with dropout. A node's mask is that of its `item`, or its own if `item` is NULL."""

from ..product.gemm cimport line
from ..product.parameters cimport Parameter
from ..runtime.team cimport own_columns, own_rows
from ..vector.rows cimport end, row
from ..vector.simd cimport simd
from .job cimport Job, drop

RESERVED_IDS = FIRST_BLANK + BLANKS  # the special tokens, and then the blanks


cdef class Embedding:
    def __init__(self, Job job, Index site):
        cdef Parameter* entry = job.parameters.find("embedding")
        self.table, self.gradient = entry.table, entry.weight.gradient
        self.size, self.width = job.parameters.vocabulary, entry.width
        self.dropout = job.dropout("embedding", site)

    cdef int check(self, const Index* tokens, Index count) except -1:
        cdef Index n
        for n in range(count):
            if not 0 <= entry_of(tokens[n], self.size) < self.size:
                raise ValueError(f"token id {tokens[n]} is not in the vocabulary")
        return 0

    cdef void look_up(self, Team* team, Rows out, const Index* token, const Index* item,
                      Span nodes) noexcept nogil:
        cdef Span own = own_rows(team, nodes.count)
        cdef Index i, node
        for i in range(own.first, end(own)):
            node = nodes.first + i
            self.table.format.decode_weights(
                row(out, i), line(self.table, entry_of(token[node], self.size)), self.width
            )
            drop(self.dropout, row(out, i), item[node] if item else node, 0, self.width)

    cdef void backward(self, Team* team, Rows d_out, const Index* token,
                       const Index* item) noexcept nogil:
        cdef Span own = own_columns(team, self.width)  # since a token may occur in any row
        cdef Index node
        for node in range(d_out.count):
            drop(self.dropout, row(d_out, node), item[node] if item else node, own.first, own.count)
            simd.add_scaled(
                row(self.gradient, entry_of(token[node], self.size)) + own.first,
                row(d_out, node) + own.first, 1, own.count,
            )
