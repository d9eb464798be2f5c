"""Whole characters, as an automaton that the search runs over each token's spelling.

It starts in state 0. `moves[state, byte]` is the next state, or -1 if that byte may not come.
`needs[state]` is how many more tokens must follow one that ends in that state.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from hran.common.arrays import Ints


class Automaton(NamedTuple):
    moves: Ints
    needs: Ints


@cache
def whole_text() -> Automaton:
    """Well-formed UTF-8 (table 3-7 of the Unicode standard) that is not blank.

    State 0 is where nothing visible has come yet.
    """
    ready, last, two, three, e0, ed, f0, f4 = range(1, 9)
    moves = np.full((9, 256), -1, np.int32)
    for state in (0, ready):
        moves[state, 0x20:0x7F] = ready
        moves[state, list(b" \t\n")] = state
        moves[state, 0xC2:0xE0], moves[state, 0xE1:0xF0], moves[state, 0xF1:0xF4] = last, two, three
        moves[state, [0xE0, 0xED, 0xF0, 0xF4]] = e0, ed, f0, f4
    moves[last, 0x80:0xC0], moves[two, 0x80:0xC0], moves[three, 0x80:0xC0] = ready, last, two
    moves[e0, 0xA0:0xC0], moves[ed, 0x80:0xA0] = last, last
    moves[f0, 0x90:0xC0], moves[f4, 0x80:0x90] = two, two
    needs = [1, 0, 1, 2, 3, 2, 2, 3, 3]
    # The spaces beyond ASCII: U+0085, U+00A0, U+1680, U+2000 to U+205F and U+3000.
    rows, paths = list(moves), {b"": 0}
    for space in [chr(c).encode() for c in range(0x80, 0x3001) if chr(c).isspace()]:
        for n in range(1, len(space)):
            if space[:n] not in paths:
                before = rows[paths[space[: n - 1]]]
                paths[space[:n]] = len(rows)
                rows.append(rows[before[space[n - 1]]].copy())
                needs.append(needs[before[space[n - 1]]])
                before[space[n - 1]] = paths[space[:n]]
        rows[paths[space[:-1]]][space[-1]] = 0
    return Automaton(np.array(rows), np.array(needs, np.int32))
