from ..vector.rows cimport Index, Rows, Span, span


cdef class Memory:
    cdef object owner
    cdef Index utterances
    cdef Index* offsets        # [utterances + 1] each one's rows of keys and values
    cdef Index* exponentiated  # [utterances] whether its keys are held as exp(2 k)
    cdef Rows keys, d_keys      # [words, A] Wh h + b
    cdef Rows values, d_values  # [words, 3H] U h + b, with the utterance GRU's U and b
    cdef Rows starts, d_starts  # [utterances, H] s[0], if it is the newest of a context
    cdef Index* tokens         # [words]
    cdef Index* token_offsets  # [utterances + 1]
    cdef Rows pointer_keys, d_pointer_keys  # [words, P] K h; P is 0 without copying


cdef inline Span words_of(Memory memory, Index utterance) noexcept nogil:
    return span(
        memory.offsets[utterance], memory.offsets[utterance + 1] - memory.offsets[utterance]
    )
