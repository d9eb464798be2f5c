"""Encoded utterances: all that the decoder reads of its context.

Without word attention an utterance has no keys and one row of values, made from its summary.
"""

from itertools import accumulate, chain

from ..runtime.arena cimport Arena, copy_matrix
from ..vector.rows cimport rows
from .job cimport Job


cdef class Memory:
    def split(self):
        """A copy of each utterance, which outlives the call that encoded it."""
        return [
            (
                copy_matrix(rows(self.keys, words_of(self, u))),
                copy_matrix(rows(self.values, words_of(self, u))),
                copy_matrix(rows(self.starts, span(u, 1))),
                self.exponentiated[u],
                copy_matrix(rows(self.pointer_keys, tokens_of(self, u))),
                [self.tokens[n] for n in range(self.token_offsets[u], self.token_offsets[u + 1])],
            )
            for u in range(self.utterances)
        ]

    @staticmethod
    def join(Job job, utterances):
        """The memory of some utterances that `split` gave."""
        keys, values, starts, exponentiated, pointer_keys, tokens = zip(*utterances)
        cdef Memory memory = Memory()
        cdef Arena arena = job.arena
        memory.owner, memory.utterances = job, len(utterances)
        memory.offsets = arena.borrow_indices([0, *accumulate(map(len, values))])
        memory.exponentiated = arena.borrow_indices(exponentiated)
        memory.keys = arena.stack(keys)
        memory.values = arena.stack(values)
        memory.starts = arena.stack(starts)
        memory.pointer_keys = arena.stack(pointer_keys)
        memory.tokens = arena.borrow_indices(list(chain(*tokens)))
        memory.token_offsets = arena.borrow_indices([0, *accumulate(map(len, tokens))])
        return memory


cdef inline Span tokens_of(Memory memory, Index utterance) noexcept nogil:
    cdef Index first = memory.token_offsets[utterance]
    return span(first, memory.token_offsets[utterance + 1] - first)
