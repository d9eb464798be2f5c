"""Rules on the bytes of a reply, as automata that the search runs over each token's spelling.

An automaton starts in state 0. `moves[state, byte]` is the next state, or -1 if that byte may not
come. `needs[state]` is how many more tokens must follow one that ends in that state.
"""

from __future__ import annotations

import re
from collections import deque
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from hran.arrays import Ints

NEVER = 1 << 30
MOST_BANNED_BYTES = 50_000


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


def _is_spaced(character: str) -> bool:
    """Whether it is a letter or digit of a script that puts spaces between words."""
    return character.isalnum() and character < "\u0e00"


# Bytes that make a word go on: ASCII letters and digits, and any part of a two-byte character.
_LETTERS = [b for b in range(0x80) if chr(b).isalnum()] + list(range(0xC3, 0xE0))
_BOUNDARY = 256  # a symbol that is read before a letter at the start of a word


@lru_cache(maxsize=8)
def without_words(words: tuple[str, ...]) -> Automaton:
    """Text that holds none of the words, by the method of Aho and Corasick.

    In a script with spaces only whole words count, so a ban on "cat" lets "scatter" by. No token
    may end on such a word either, or the reply could go on only by misspelling it.
    """
    if sum(len(word.encode()) for word in words) > MOST_BANNED_BYTES:
        raise ValueError(f"bad_words may hold at most {MOST_BANNED_BYTES:,} bytes in all")
    trie: list[dict[int, int]] = [{}]
    open_ended: dict[int, bool] = {}  # the states where a word is complete
    for word in words:
        if not (word := " ".join(word.split())):
            raise ValueError("bad_words may not hold an empty word")
        for form in _forms(word):
            state = 0
            for symbol in _symbols(form):
                state = trie[state].setdefault(symbol, len(trie))
                if state == len(trie):
                    trie.append({})
            open_ended[state] = _is_spaced(form[-1])
    return _with_boundaries(*_link(trie, open_ended))


def _forms(word: str) -> set[str]:
    """In each letter case, with either apostrophe, and with its marks set apart as corpora do."""
    forms = {word, word.lower(), word.upper(), word.title(), word.capitalize()}
    forms |= {re.sub("['’]", mark, form) for form in forms for mark in "'’"}
    marks = (r"([^\w\s])", r"([^\w\s'’])")
    return forms | {
        " ".join(re.sub(mark, r" \1 ", form).split()) for form in forms for mark in marks
    }


def _symbols(word: str) -> list[int]:
    symbols, inside = [], False
    for byte in word.encode().lower():
        if byte in _LETTERS and not inside:
            symbols.append(_BOUNDARY)
        symbols.append(byte)
        inside = inside if 0x80 <= byte < 0xC0 else byte in _LETTERS
    return symbols


def _link(trie: list[dict[int, int]], open_ended: dict[int, bool]) -> tuple[Ints, Ints]:
    """Each state's move on each symbol, and what it has matched: 0, 1 if open-ended, or 2."""
    moves, matched = np.zeros((len(trie), _BOUNDARY + 1), np.int32), np.zeros(len(trie), np.int32)
    queue = deque([(0, 0)])
    while queue:
        state, fallback = queue.popleft()
        moves[state] = moves[fallback]
        matched[state] = max(matched[fallback], 2 - open_ended.get(state, 2))
        for symbol, child in trie[state].items():
            queue.append((child, moves[state, symbol]))
            moves[state, symbol] = child
    moves[:, ord("A") : ord("Z") + 1] = moves[:, ord("a") : ord("z") + 1]
    return moves, matched


def _with_boundaries(moves: Ints, matched: Ints) -> Automaton:
    """State 2s is s outside a word and 2s + 1 is s inside one, so that bytes are all it reads."""
    letter = np.isin(np.arange(256), _LETTERS)
    inside = 2 * moves[:, :256] + (letter | (np.arange(256) >> 6 == 2))
    outside = np.where(letter, 2 * moves[moves[:, _BOUNDARY], :256] + 1, 2 * moves[:, :256])
    both = np.stack([outside, inside], 1).reshape(-1, 256).astype(np.int32)
    matched = np.repeat(matched, 2)
    both[(matched[both] == 2) | ((matched == 1)[:, None] & ~letter)] = -1
    return Automaton(both, np.where(matched, NEVER, 0).astype(np.int32))
