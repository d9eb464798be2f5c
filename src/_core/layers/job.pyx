"""What the kernels of one call share: weights, memory, dropout, and the policy for threads."""

from libc.stdint cimport uint32_t

from ..vector.rows cimport nothing
from ..vector.simd cimport STRIP, simd

# The policy for threads. Tests lower these, so that tiny models are divided like large ones.
WORK_FOR_A_THREAD = 1_000_000  # multiply-adds that repay waking it
COLUMNS_FOR_A_THREAD = 64      # of a state, in a team that shares one step
CACHED_BYTES = 768 * 1024      # of weights, that one core keeps from step to step
BYTES_A_ROW = 96 * 1024        # of other weights, whose fetching each sequence of a lane hides
SEQUENCES_FOR_A_LANE = 96      # enough to hide any


cdef class Job:
    """`training` keeps what the backward pass needs; `recording` keeps it for a look inside.

    `dropout` maps places to rates. `seed` decides its masks. Two settings make training cheaper:
    `sample` is the tokens and lifts of a `Sample`, with every target among them, and `attended`
    keeps attention to so many of the newest utterances.
    """

    def __init__(self, Parameters parameters, Arena arena, Index threads, *, bint training=False,
                 bint recording=False, dict dropout=None, uint64_t seed=0, tuple sample=None,
                 Index attended=0):
        if training and parameters.gradient == NULL:
            raise ValueError("the parameters are not in training")
        self.parameters, self.arena, self.threads = parameters, arena, threads
        self.training, self.recording = training, training or recording
        self.rates, self.seed = dropout or {}, seed
        self.sample, self.attended = sample if training else None, attended

    cdef Dropout dropout(self, str place, Index site) except *:
        """Each site that uses a place's rate has masks of its own."""
        cdef Dropout found
        found.rate, found.seed = self.rates.get(place, 0), mix(mix(self.seed) + site)
        return found

    cdef Rows gradient_for(self, Rows x) except *:
        return self.arena.matrix(x.count, x.width) if self.training else nothing()

    cdef Index count_threads(self, double multiply_adds) except -1:
        return max(1, min(self.threads, int(multiply_adds) // WORK_FOR_A_THREAD))

    cdef Index bytes_of(self, Index weights) noexcept:
        return 4 * weights >> self.parameters.format.shift

    cdef Index count_members(self, Index size, Index loop_weights) except -1:
        """How many threads should share the columns of a recurrent step on few rows.

        A thread that works alone needs no barriers, but reads all `loop_weights` at every step.
        Those that share a step can each keep their part in the cache. With narrow vectors a step
        takes several times as long beside its barriers, so it is worth sharing sooner.
        """
        cdef Index load = self.bytes_of(loop_weights) * (4 if simd.lanes < STRIP else 1)
        cdef Index for_cache = (load + CACHED_BYTES - 1) // CACHED_BYTES
        return max(1, min(for_cache, size // COLUMNS_FOR_A_THREAD, self.threads))

    cdef Index count_lanes(self, Index sequences, Index size, Index loop_weights) except -1:
        """How many teams should run a recurrence side by side, each on sequences of its own."""
        cdef Index members = self.count_members(size, loop_weights)
        cdef Index enough = 1 + self.bytes_of(loop_weights) // BYTES_A_ROW
        cdef Index filled = sequences // min(enough, SEQUENCES_FOR_A_LANE)
        cdef Index lanes = max(self.threads // members, filled)
        lanes = max(1, min(lanes, sequences, self.threads))
        while self.threads % lanes and lanes < min(sequences, self.threads):  # equal teams
            lanes += 1
        return lanes


cdef void drop(Dropout dropout, float* x, Index item, Index column, Index n) noexcept nogil:
    """Mask n columns of an item's row x. The same call on its gradient is the backward pass."""
    if dropout.rate > 0:
        simd.dropout(x + column, n, <uint32_t>(mix(dropout.seed + item) + column), dropout.rate)
