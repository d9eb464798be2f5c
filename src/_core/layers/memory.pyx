"""Encoded utterances: all that the decoder reads of its context.

Without word attention an utterance has no keys and one row of values, made from its summary.
"""

from itertools import accumulate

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
            )
            for u in range(self.utterances)
        ]

    @staticmethod
    def join(Job job, utterances):
        """The memory of some utterances that `split` gave."""
        keys, values, starts, exponentiated = zip(*utterances)
        cdef Memory memory = Memory()
        cdef Arena arena = job.arena
        memory.owner, memory.utterances = job, len(utterances)
        memory.offsets = arena.borrow_indices([0, *accumulate(map(len, values))])
        memory.exponentiated = arena.borrow_indices(exponentiated)
        memory.keys = arena.stack(keys)
        memory.values = arena.stack(values)
        memory.starts = arena.stack(starts)
        return memory
