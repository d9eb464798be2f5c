"""How alike texts are: the F1 of their words, for many texts against a few."""

import numpy as np

from libc.string cimport memset

from ..vector.rows cimport Index
from ..vector.simd cimport STRIP, simd


def likeness(const Index[::1] words, const Index[::1] offsets, const float[:, ::1] has,
             const float[::1] sizes):
    """[many, few]. Text t has words[offsets[t]:offsets[t + 1]], each at most once.

    Each is a row of `has`, which says with 1 or 0 which of the few have it too, or is -1 if none
    does. The few have `sizes` words, and are padded to a multiple of STRIP.
    """
    cdef Index t, n, many = offsets.shape[0] - 1, few = sizes.shape[0]
    if few % STRIP or has.shape[1] != few or offsets[many] > words.shape[0]:
        raise ValueError("the shapes do not fit")
    found = np.empty((many, few), np.float32)
    cdef float[:, ::1] f1 = found
    cdef float* shared
    cdef float size
    with nogil:
        for t in range(many if few else 0):
            shared, size = &f1[t, 0], offsets[t + 1] - offsets[t]
            memset(shared, 0, few * sizeof(float))
            for n in range(offsets[t], offsets[t + 1]):
                if words[n] >= 0:
                    simd.add_scaled(shared, &has[words[n], 0], 2, few)
            for n in range(few):
                shared[n] /= size + sizes[n]
    return found
