"""Beam search, with greedy decoding and sampling as its cases of one hypothesis.

Each step ranks all extensions of a context's live hypotheses. One by </s> is finished if it ranks
within the beam's size; the best others stay live.
"""

from itertools import accumulate

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from ..layers.job cimport Job, mix
from ..runtime.schedule cimport balance, make_tick, nodes_of
from ..runtime.team cimport TICK_ROWS, divide, own_lanes, own_rows, part, wait
from ..vector.rows cimport end, round_up, row
from .rules cimport BOS, EOS, Spellings, Text, chosen
from .selection cimport best_tokens, sample

cdef enum:
    FIRST_ROOM = 64  # tokens of a hypothesis; the room doubles whenever it is full
    MOST_AHEAD = 2   # members of a step whose attention one thread may do alone, beside the logits

ENDINGS = {CLOSED: "closed", TOO_LONG: "too long", LOOPING: "looping"}


cdef class Search(Sweep):
    """Searches every context of a decoder. With `seeds`, one a context, it samples.

    `starts` has, for each context, the forced tokens, the stem and the spelling of each stand-in.
    """

    def __init__(self, Decoder decoder, Rules rules, Index beam_size, starts, *, seeds=None,
                 float temperature=1, Index top_k=0, float top_p=1):
        cdef Job job = decoder.job
        cdef Index c, n, contexts = decoder.contexts
        self.decoder, self.rules, self.beam_size = decoder, rules, beam_size
        self.samples, self.sampling = seeds is not None, Sampling(temperature, top_k, top_p, 0, 1)
        self.longest = rules.max_length + max([len(start[0]) for start in starts])

        cdef float* costs = job.arena.floats(contexts)
        for c in range(contexts):
            costs[c] = decoder.cost(c) + job.parameters.vocabulary * decoder.size
            self.work += beam_size * costs[c]
        self.enlist(job.arena, job.count_threads(self.work), job.parameters.widest)
        self.lane_count = min(
            contexts, job.count_lanes(contexts * beam_size, decoder.size, decoder.loop_weights)
        )
        self.members = job.count_members(decoder.size, decoder.loop_weights)
        self.lanes = <Lane*>job.arena.take(self.lane_count * sizeof(Lane))
        cdef Span* members = balance(job.arena, costs, contexts, self.lane_count)
        for n in range(self.lane_count):
            self.lanes[n].contexts, self.lanes[n].attended = members[n], False
            self.lanes[n].claimed = 0
            self.lanes[n].first_node = 2 * members[n].first * beam_size
            self.lane_slots = max(self.lane_slots, min(TICK_ROWS, members[n].count * beam_size))

        decoder.reserve_nodes(2 * contexts * beam_size)
        decoder.reserve(2 * contexts * beam_size, self.lane_count * self.lane_slots)
        decoder.reserve_head(self.lane_count * self.lane_slots, True)
        n = self.longest + 16 + 5 * decoder.head.logits.width * self.samples
        n = round_up(max(n, decoder.head.scratch_size), 16)
        self.thread_memory = job.arena.matrix(self.threads, n)
        self.rows = <Row*>job.arena.take(contexts * beam_size * sizeof(Row))
        self.candidates = <Candidate*>job.arena.take(
            contexts * beam_size * (beam_size + 2) * sizeof(Candidate)
        )
        self.beams = <Beam*>job.arena.take(contexts * sizeof(Beam))
        for c in range(contexts):
            self.open_beam(job.arena, c, starts[c], seeds[c] if self.samples else 0)
        for n in range(self.lane_count):
            self.list_rows(self.lanes + n)

    cdef int open_beam(self, Arena arena, Index context, start, uint64_t seed) except -1:
        cdef Index n, count = 5 * self.beam_size  # up to three times the beam's size may end
        cdef Beam* beam = self.beams + context
        forced, stem, stand_ins = start
        beam.start = Start(NULL, len(forced), Text(NULL, len(stem)), Spellings(NULL, NULL, 0))
        if forced:
            beam.start.forced = arena.borrow_indices(forced)
        if stem or stand_ins:
            text = b"".join([stem, *stand_ins])
            arena.held.append(text)
            beam.start.stem.bytes = beam.start.stand_ins.text = <const uint8_t*><bytes>text
            beam.start.stand_ins.count = len(stand_ins)
            beam.start.stand_ins.offsets = arena.borrow_indices(
                list(accumulate(map(len, stand_ins), initial=len(stem)))
            )
        beam.live = <Hypothesis*>arena.take(count * sizeof(Hypothesis))
        beam.next_live, beam.ended = beam.live + self.beam_size, beam.live + 2 * self.beam_size
        memset(beam.live, 0, count * sizeof(Hypothesis))
        for n in range(count):
            beam.live[n].start, beam.live[n].draws = &beam.start, 1
        beam.live.node = self.decoder.root(context)
        beam.live_count, beam.ended_count, beam.best_ended, beam.seed = 1, 0, -INFINITY, seed
        return 0

    cdef int make_room(self, Beam* beam) except -1:
        cdef Index n, count = 5 * self.beam_size
        cdef Hypothesis* replies = beam.ended - 2 * self.beam_size
        cdef Token* tokens = <Token*>self.decoder.job.arena.take(count * self.room * sizeof(Token))
        for n in range(count):
            if replies[n].length:
                memcpy(tokens + n * self.room, replies[n].tokens, replies[n].length * sizeof(Token))
            replies[n].tokens = tokens + n * self.room
        return 0

    def advance(self, Index steps):
        """Take up to so many steps. Returns whether any context has more to take."""
        cdef Index c
        if self.taken == self.room:
            self.room = min(max(FIRST_ROOM, 2 * self.room), self.longest)
            for c in range(self.decoder.contexts):
                if self.beams[c].live_count:
                    self.make_room(self.beams + c)
        self.steps = min(steps, self.room - self.taken)
        self.taken += self.steps
        self.run(False)
        self.begun = True
        return any([self.lanes[n].rows for n in range(self.lane_count)])

    def ended(self, Index context):
        """Each finished hypothesis's `facts`, ending and draws. A closed one has its </s>."""
        cdef Beam beam = self.beams[context]
        return [
            (*facts(beam.ended + n), ENDINGS[beam.ended[n].node], beam.ended[n].draws)
            for n in range(beam.ended_count)
        ]

    def live(self, Index context):
        """The `facts` of each hypothesis that is still growing."""
        cdef Beam beam = self.beams[context]
        return [facts(beam.live + n) for n in range(beam.live_count)]

    cdef void forward(self, Team* team) noexcept nogil:
        if not self.begun:
            self.decoder.begin(team)
        cdef Team smaller = divide(team, self.lane_count)
        cdef Span lanes = own_lanes(&smaller, self.lane_count)
        cdef Index _, number
        for number in range(lanes.first, end(lanes)):
            for _ in range(self.steps):
                if self.lanes[number].rows == 0:
                    break
                self.step(&smaller, number, row(self.thread_memory, team.rank))

    cdef void step(self, Team* team, Index number, float* memory) noexcept nogil:
        cdef Lane* lane = self.lanes + number
        cdef Row* lane_rows = self.rows + lane.contexts.first * self.beam_size
        cdef Index n, i, c, pieces = (lane.rows + self.lane_slots - 1) // self.lane_slots
        cdef Span piece, own
        cdef Tick tick, shared
        cdef bint ahead = self.attends_ahead(team, lane) and self.needs_head(lane_rows)
        cdef Team smaller = divide(team, max(1, team.size // self.members))
        for n in range(pieces):
            piece = part(n, pieces, lane.rows, 1)
            tick = make_tick(lane.first_node + piece.first, piece.count, number * self.lane_slots)
            own = part(smaller.number, smaller.teams, tick.count, 1)
            if own.count:
                shared = make_tick(tick.first + own.first, own.count, tick.slot + own.first)
                if not lane.attended:
                    self.decoder.attend(&smaller, shared)
                self.decoder.step(&smaller, shared)
            if smaller.teams > 1:
                wait(team)
            own = own_rows(team, piece.count)
            if ahead:
                self.attend_ahead(team, lane, tick)
                self.decoder.head.forward_helping(team, nodes_of(tick), tick.slot, &lane.claimed)
            elif self.needs_head(lane_rows):
                self.decoder.head.forward(team, nodes_of(tick), tick.slot)
            else:
                for i in range(own.first, end(own)):
                    force(lane_rows + piece.first + i, 0)
                own.count = 0
            for i in range(own.first, end(own)):
                self.propose(
                    lane_rows + piece.first + i,
                    self.decoder.head.distribution(tick.slot + i, tick.first + i, memory),
                    self.beams[self.decoder.context[tick.first + i]].seed, memory,
                )
            wait(team)
        if team.rank == 0:
            n = 0
            for c in range(lane.contexts.first, end(lane.contexts)):
                i = self.beams[c].live_count
                self.choose(self.beams + c, lane_rows + n, lane.first_node + n)
                n += i
            self.list_rows(lane)
            lane.attended, lane.claimed = ahead, 0
        wait(team)

    cdef bint attends_ahead(self, Team* team, const Lane* lane) noexcept nogil:
        """A lone hypothesis is its successor's parent, whichever token it takes.

        So one thread can attend for the next step while the others make this one's logits.
        """
        return (
            team.size > 1 and lane.contexts.count * self.beam_size == 1
            and self.members <= MOST_AHEAD
        )

    cdef void attend_ahead(self, Team* team, const Lane* lane, Tick tick) noexcept nogil:
        cdef Team alone = divide(team, team.size)
        cdef Index node = self.next_run(lane)
        if team.rank == 0:
            self.decoder.parent[node] = tick.first
            self.decoder.context[node] = lane.contexts.first
            self.decoder.attend(&alone, make_tick(node, 1, tick.slot))

    cdef Index next_run(self, const Lane* lane) noexcept nogil:
        cdef Index first_run = 2 * lane.contexts.first * self.beam_size
        return first_run + lane.contexts.count * self.beam_size * (lane.first_node == first_run)

    cdef void list_rows(self, Lane* lane) noexcept nogil:
        """Give each live hypothesis a row, and a node for its next step."""
        cdef Index base = lane.contexts.first * self.beam_size, c, n, node
        cdef const Hypothesis* reply
        lane.first_node, lane.rows = self.next_run(lane), 0
        for c in range(lane.contexts.first, end(lane.contexts)):
            for n in range(self.beams[c].live_count):
                reply, node = self.beams[c].live + n, lane.first_node + lane.rows
                self.decoder.token[node] = BOS
                if reply.length:
                    self.decoder.token[node] = reply.tokens[reply.length - 1].id
                self.decoder.parent[node], self.decoder.context[node] = reply.node, c
                self.rows[base + lane.rows].reply = reply
                self.rows[base + lane.rows].candidates = (
                    self.candidates + (base + lane.rows) * (self.beam_size + 2)
                )
                lane.rows += 1

    cdef bint needs_head(self, const Row* first) noexcept nogil:
        """If not, a lane's rows take their forced tokens, with no probabilities."""
        return True

    cdef void propose(self, Row* out, Distribution p, uint64_t seed, float* memory) noexcept nogil:
        """A row's candidates: one more than the beam's size, since one of them may be </s>."""
        cdef const Hypothesis* reply = out.reply
        cdef Candidate* found = out.candidates
        cdef Index n, j
        if chosen(reply) < 0:
            force(out, p.logits[reply.start.forced[reply.length]] - p.log_total)
            return
        out.log_total = p.log_total
        self.rules.steer(reply, p, memory)
        if self.samples:
            out.count = sample(
                found, self.sampling, mix(mix(seed) + reply.length), p, self.rules, reply,
                memory + round_up(self.longest, 16),
            )
        else:
            n = self.beam_size + (self.beam_size > 1)
            out.count = best_tokens(found, n, p, self.rules, reply)
        for n in range(out.count):
            found[n].log_prob = found[n].logit - p.log_total
            for j in range(reply.length if self.rules.repetition_penalty != 1 else 0):
                if reply.tokens[j].id == found[n].token:
                    found[n].log_prob = memory[j] - p.log_total

    cdef void choose(self, Beam* beam, Row* offers, Index first_node) noexcept nogil:
        """Merge a context's rows of candidates into its next live and its ended hypotheses."""
        cdef Index n, best, rank = 0, kept = 0
        cdef Token token
        cdef Hypothesis* longer
        while kept < self.beam_size:
            best = -1
            for n in range(beam.live_count):
                if offers[n].count and (best < 0 or score_of(offers + n) > score_of(offers + best)):
                    best = n
            if best < 0:
                break
            token = Token(offers[best].candidates.token, offers[best].candidates.log_prob)
            if token.id != EOS:
                longer = beam.next_live + kept
                self.rules.extend(longer, beam.live + best, token)
                longer.score, longer.node = score_of(offers + best), first_node + best
                kept += 1
            elif rank < self.beam_size and not (kept and self.would_cut_off(beam)):
                append(finish(beam, beam.live + best, CLOSED), token)
                beam.best_ended = max(beam.best_ended, score_of(offers + best))
            offers[best].candidates += 1
            offers[best].count -= 1
            rank += 1
        if rank:  # otherwise the rules allow nothing, and the live ones end as they stand
            beam.live, beam.next_live, beam.live_count = beam.next_live, beam.live, kept
            self.end_loops(beam)
        if beam.ended_count >= self.beam_size:
            beam.live_count = 0
        elif rank == 0 or (beam.live_count and chosen(beam.live) == self.rules.max_length):
            cut_short(beam)

    cdef void end_loops(self, Beam* beam) noexcept nogil:
        cdef Index n, kept = 0
        for n in range(beam.live_count):
            if self.rules.loops(beam.live + n):
                finish(beam, beam.live + n, LOOPING)
            else:
                beam.live[kept], beam.live[n] = beam.live[n], beam.live[kept]
                kept += 1
        beam.live_count = kept

    cdef bint would_cut_off(self, Beam* beam) noexcept nogil:
        """Whether one more </s> would end the search while its likeliest reply is unfinished."""
        return (
            self.rules.guarded and beam.ended_count == self.beam_size - 1
            and beam.next_live.score > beam.best_ended
        )


cdef inline double score_of(const Row* of) noexcept nogil:
    """Of a row's best remaining extension."""
    return of.reply.score + (of.candidates.logit - of.log_total)


cdef void force(Row* out, float log_prob) noexcept nogil:
    """Offer the next of the forced tokens, and nothing else."""
    out.candidates[0] = Candidate(out.reply.start.forced[out.reply.length], log_prob, log_prob)
    out.count, out.log_total = 1, 0


cdef void cut_short(Beam* beam) noexcept nogil:
    cdef Index n
    for n in range(beam.live_count):
        finish(beam, beam.live + n, TOO_LONG)
    beam.live_count = 0


cdef Hypothesis* finish(Beam* beam, const Hypothesis* reply, Index ending) noexcept nogil:
    cdef Hypothesis* ended = beam.ended + beam.ended_count
    memcpy(ended.tokens, reply.tokens, reply.length * sizeof(Token))
    ended.length, ended.echo, ended.node = reply.length, reply.echo, ending
    ended.draws = reply.draws
    beam.ended_count += 1
    return ended


cdef tuple facts(const Hypothesis* reply):
    """Its ids, their log-probabilities, and how many come before it began to repeat itself."""
    ids = tuple([reply.tokens[n].id for n in range(reply.length)])
    return ids, [reply.tokens[n].log_prob for n in range(reply.length)], reply.length - reply.echo
