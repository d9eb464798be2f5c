"""Chooses, at import, the table of vector primitives that every kernel calls."""

import os

cdef const Primitives* tables[MOST_TABLES]
cdef int table_count = hran_supported_primitives(tables)


def supported():
    """The kernel sets that this CPU can run, fastest first."""
    return [tables[n].name.decode() for n in range(table_count)]


def select(name):
    """Use the named kernel set, or the best of a family. Models made earlier become invalid."""
    global simd, refused
    names = [n for n, known in enumerate(supported()) if name in (known, known.partition("-")[0])]
    simd, refused = tables[names[0] if names else 0][0], None if names else name


def selected():
    """The kernel set's name. A wrong one is reported here, where a command can catch it."""
    if refused is not None:
        raise ValueError(
            f"HRAN_ISA is {refused!r}, but this CPU runs only: {', '.join(supported())}"
        )
    return simd.name.decode()


def has_native_bfloat16():
    return simd.native_bfloat16


select(os.environ.get("HRAN_ISA", "").lower() or supported()[0])
