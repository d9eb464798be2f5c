"""Chooses, at import, the table of vector primitives that every kernel calls."""

import os

import numpy as np

cdef const Primitives* tables[MOST_TABLES]
cdef int table_count = hran_supported_primitives(tables)


def supported():
    """The kernel sets that this CPU can run, fastest first."""
    return [tables[n].name.decode() for n in range(table_count)]


def select(name):
    """Use the named kernel set, or the best of a family. Models made earlier become invalid."""
    global simd
    for n, known in enumerate(supported()):
        if name in (known, known.partition("-")[0]):
            simd = tables[n][0]
            return
    raise ValueError(f"HRAN_ISA is {name!r}, but this CPU runs only: {', '.join(supported())}")


def selected():
    return simd.name.decode()


def has_native_bfloat16():
    return simd.native_bfloat16


def apply(function, x):
    """exp, sigmoid or tanh of a vector: the primitives' twin for tests."""
    padded = np.pad(np.asarray(x, np.float32), (0, STRIP - len(x) % STRIP))
    cdef float[::1] y = padded
    if function == "exp":
        simd.exp(&y[0], &y[0], len(y), 0, 1)
    elif function == "sigmoid":
        simd.sigmoid(&y[0], len(y))
    else:
        simd.tanh(&y[0], len(y))
    return padded[:len(x)]


select(os.environ.get("HRAN_ISA", "").lower() or supported()[0])
