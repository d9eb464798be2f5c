"""What may come next in a reply: lengths, repetition, a forced start, and rules on its bytes."""

from libc.math cimport INFINITY
from libc.string cimport memcmp, memcpy

cdef enum:
    PHRASE = 3  # tokens
    LOOP = 48   # tokens in a row that each end a phrase which the reply has had twice before


cdef class Rules:
    """The lengths count the tokens after any forced ones.

    Token y is spelt spellings[spelling_offsets[y]:spelling_offsets[y + 1]]. The `automaton`, a pair
    (moves, needs), must accept the reply's bytes, and so must `bans` unless it is None.
    If `guarded`, a loop ends a reply, and unlikely endings may not cut the likeliest reply off.
    """

    def __init__(self, *, Index min_length, Index max_length, Index ngram_size,
                 float repetition_penalty, bint guarded, spellings, spelling_offsets, automaton,
                 Bans bans):
        self.min_length, self.max_length, self.guarded = min_length, max_length, guarded
        self.ngram_size, self.repetition_penalty = ngram_size, repetition_penalty
        self.spellings, self.spelling_offsets, self.bans = spellings, spelling_offsets, bans
        self.moves, self.needs = automaton

    cdef void steer(self, const Hypothesis* reply, Distribution p, float* unsteered) noexcept nogil:
        """Lower the logits of the special and the repeated tokens.

        `unsteered` gets the logit, as it was, of each token of the reply.
        """
        cdef Index n, before = self.ngram_size - 1
        if self.repetition_penalty != 1:
            for n in range(reply.length):
                unsteered[n] = p.logits[reply.tokens[n].id]
            for n in range(reply.length):
                p.logits[reply.tokens[n].id] = (
                    p.log_total + self.repetition_penalty * (unsteered[n] - p.log_total)
                )
        cdef bint opens = reply.start.stem.length and chosen(reply) == 0
        for n in range(reply.length if self.ngram_size and not opens else 0):
            if shared_ending(reply, n, before) == before:
                p.logits[reply.tokens[n].id] = -INFINITY
        p.logits[UNK] = p.logits[BOS] = -INFINITY
        if chosen(reply) < self.min_length:
            p.logits[EOS] = -INFINITY

    cdef bint allows(self, const Hypothesis* reply, Index token) noexcept nogil:
        """The rules that cost too much to apply to every token, for one that stands a chance."""
        cdef Text text = self.spelling(reply.start, token), stem = reply.start.stem
        if chosen(reply) == 0 and stem.length:
            if text.length < stem.length or memcmp(text.bytes, stem.bytes, stem.length):
                return False
        cdef Index left = 0 if token == EOS else self.max_length - chosen(reply) - 1
        cdef int32_t state = reply.state
        cdef Scan scan = reply.scan
        return self.read(&state, &scan, text) and self.needs[state] <= left

    cdef Text spelling(self, const Start* start, Index token) noexcept nogil:
        cdef Spellings table = Spellings(
            &self.spellings[0], &self.spelling_offsets[0], self.spelling_offsets.shape[0] - 1
        )
        if token >= table.count:
            token, table = token - table.count, start.stand_ins
        if token >= table.count:  # a stand-in of another context, which has no probability here
            return Text(NULL, 0)
        cdef Index first = table.offsets[token]
        return Text(table.text + first, table.offsets[token + 1] - first)

    cdef bint read(self, int32_t* state, Scan* scan, Text text) noexcept nogil:
        """Run the automaton and the bans over a token's bytes, and say whether both accept them."""
        cdef Index at
        for at in range(text.length):
            state[0] = self.moves[state[0], text.bytes[at]]
            if state[0] < 0:
                state[0] = 0
                return False
        return self.bans is None or self.bans.read(scan, text.bytes, text.length)

    cdef void extend(self, Hypothesis* longer, const Hypothesis* reply, Token token) noexcept nogil:
        """Make `longer` the reply and one more token, which is not refused if it is forced."""
        memcpy(longer.tokens, reply.tokens, reply.length * sizeof(Token))
        longer.tokens[reply.length], longer.length = token, reply.length + 1
        longer.state, longer.scan = reply.state, reply.scan
        self.read(&longer.state, &longer.scan, self.spelling(reply.start, token.id))

        cdef Index n, shared, longest = 0, phrases = 0
        for n in range(longer.length if self.guarded and chosen(longer) > 0 else 0):
            shared = shared_ending(longer, n, PHRASE)
            longest, phrases = max(longest, shared), phrases + (shared == PHRASE)
        longer.echo = reply.echo + 1 if phrases else min(longest, reply.echo + 1)
        longer.stale = reply.stale + 1 if phrases > 1 else 0

    cdef bint loops(self, const Hypothesis* reply) noexcept nogil:
        """Whether it has long said nothing new, and may end here."""
        return (
            reply.stale >= LOOP and chosen(reply) >= self.min_length and not self.needs[reply.state]
        )


cdef inline Index shared_ending(const Hypothesis* reply, Index place, Index most) noexcept nogil:
    """How many of the reply's last tokens, up to `most`, also stand just before this place."""
    cdef Index n = 0
    while n < min(most, place) and (
        reply.tokens[place - 1 - n].id == reply.tokens[reply.length - 1 - n].id
    ):
        n += 1
    return n
