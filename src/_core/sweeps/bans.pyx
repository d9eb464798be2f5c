"""Finds banned phrases in a reply as it grows, by the method of Aho and Corasick.

Phrases and replies alike are read as symbols: their folded characters without the spaces, and a
boundary before each word and each sign. A phrase ends in a boundary too, so it matches whole words.
"""

import numpy as np

cdef enum:
    # What a folded character does, in its lowest two bits.
    SIGN, LETTER, MARK, SPACE
    BOUNDARY = 1 << 23
    SYMBOL_BITS = 24
    MOST_SYMBOLS = 64  # of one character

KINDS = {"sign": SIGN, "letter": LETTER, "mark": MARK, "space": SPACE}


cdef class Bans:
    """Code point c folds to folded[fold_offsets[c]:fold_offsets[c + 1]], each 4 * code + kind.

    One past the table is a sign that stands for itself. `phrases` are in UTF-8.
    """

    def __init__(self, phrases, fold_offsets, folded):
        self.fold_offsets, self.folded = fold_offsets, folded
        growing = [(0, self.spell(phrase)) for phrase in phrases]
        if any([len(symbols) == 1 for _, symbols in growing]):
            raise ValueError("bad_words may not hold an empty word")
        # The trie is numbered level by level, so that a state's number is its edge's place.
        edges, ends, depth = [-1], [], 0
        while growing:
            keys = [<int64_t>state << SYMBOL_BITS | symbols[depth] for state, symbols in growing]
            states = {key: len(edges) + n for n, key in enumerate(sorted(set(keys)))}
            edges.extend(states)
            growing = [(states[key], symbols) for key, (_, symbols) in zip(keys, growing)]
            depth += 1
            ends += [state for state, symbols in growing if len(symbols) == depth]
            growing = [(state, symbols) for state, symbols in growing if len(symbols) > depth]
        self.edges, self.fallback = np.array(edges, np.int64), np.zeros(len(edges), np.int32)
        self.matched = np.isin(np.arange(len(edges)), ends).view(np.uint8)
        cdef Index n, parent
        for n in range(1, len(edges)):
            parent = self.edges[n] >> SYMBOL_BITS
            if parent:
                self.fallback[n] = self.move(
                    self.fallback[parent], self.edges[n] - (parent << SYMBOL_BITS)
                )
            self.matched[n] |= self.matched[self.fallback[n]]

    def spell(self, bytes text):
        """The symbols of a phrase."""
        cdef Scan scan = Scan(0, 0, 0, 0)
        cdef int32_t[MOST_SYMBOLS] symbols
        cdef Index n, count
        found = []
        for byte in text:
            count = self.symbols_of(&scan, byte, symbols)
            found += [symbols[n] for n in range(count)]
        return [*found, BOUNDARY]

    cdef Index symbols_of(self, Scan* scan, uint8_t byte, int32_t* symbols) noexcept nogil:
        """Those that one more byte completes. Returns how many."""
        if byte >> 6 == 2 and scan.pending:
            scan.code, scan.pending = scan.code << 6 | byte & 0x3F, scan.pending - 1
        else:
            scan.pending = (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0)
            scan.code = byte & (0x3F >> scan.pending if scan.pending else 0x7F)
        if scan.pending:
            return 0
        cdef int32_t kind, itself = 4 * scan.code + SIGN
        cdef const int32_t* folded = &itself
        cdef Index n, length = 1, count = 0
        if scan.code < self.fold_offsets.shape[0] - 1:
            folded = &self.folded[self.fold_offsets[scan.code]]
            length = self.fold_offsets[scan.code + 1] - self.fold_offsets[scan.code]
        for n in range(min(length, MOST_SYMBOLS // 2)):
            kind = folded[n] & 3
            if kind == SIGN or (kind == LETTER and not scan.in_word):
                symbols[count], count = BOUNDARY, count + 1
            if kind != SPACE:
                symbols[count], count = folded[n] >> 2, count + 1
            if kind != MARK:
                scan.in_word = kind == LETTER
        return count

    cdef int32_t move(self, int32_t state, int32_t symbol) noexcept nogil:
        cdef Index low, high, middle
        cdef int64_t key
        while True:
            key, low, high = <int64_t>state << SYMBOL_BITS | symbol, state, self.edges.shape[0]
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if self.edges[middle] <= key else (low, middle)
            if self.edges[low] == key:
                return low
            if state == 0:
                return 0
            state = self.fallback[state]

    cdef bint read(self, Scan* scan, const uint8_t* text, Index length) noexcept nogil:
        """Read a token's bytes, and say whether the reply may have it.

        It may not end on a banned phrase either, or the reply could go on only by misspelling it.
        After a refusal the scan starts afresh, for the sake of a token that is forced.
        """
        cdef int32_t[MOST_SYMBOLS] symbols
        cdef Index at, n
        cdef bint banned = False
        for at in range(length):
            for n in range(self.symbols_of(scan, text[at], symbols)):
                scan.state = self.move(scan.state, symbols[n])
                banned |= self.matched[scan.state]
        if banned or self.matched[self.move(scan.state, BOUNDARY)]:
            scan.state = 0
            return False
        return True
