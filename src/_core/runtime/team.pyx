"""Threads: one parallel region for a sweep, divided into teams that meet at barriers."""

from array import array

from cython.parallel cimport parallel, threadid
from libc.stdint cimport uint64_t
from libc.string cimport memset
from posix.time cimport CLOCK_MONOTONIC, CLOCK_THREAD_CPUTIME_ID, clock_gettime, timespec
from posix.types cimport clockid_t


cdef extern from "<sched.h>" nogil:
    int sched_yield()


cdef extern from "vector/cpu.h" nogil:
    const bint HAS_OPENMP
    const uint64_t FLUSH_DENORMALS
    int omp_get_num_threads()
    int omp_get_num_places()
    int omp_get_place_num_procs(int)
    void omp_get_place_proc_ids(int, int*)
    int dismiss_pool()
    Index atomic_read(Index*)
    void atomic_write(Index*, Index)
    Index atomic_count(Index*)
    void spin_hint()
    uint64_t float_control()
    void set_float_control(uint64_t)


cdef enum:
    NESTING = 3  # the whole team, its teams, and theirs
    SPINS_BEFORE_YIELDING = 400
    EDGE_COST = 24  # fetching a row or column costs about as much as this many of its cells
    LEAST_WIDTH = 1024  # of the scratch, which the blocks of the products rely on

OPENMP = HAS_OPENMP
traffic = None  # set by hran.runtime.threads: it grants each parallel region its threads


def dismiss_idle_threads():
    """End the calling thread's pool. The next parallel region starts another."""
    dismiss_pool()


def bound_cores():
    """The cores that OpenMP binds its threads to, if OMP_PROC_BIND or OMP_PLACES asks it to."""
    cdef int[::1] cores
    found = set()
    for place in range(omp_get_num_places()):
        cores = array("i", [0] * omp_get_place_num_procs(place))
        omp_get_place_proc_ids(place, &cores[0])
        found.update(cores)
    return frozenset(found)


cdef inline double seconds(clockid_t clock) noexcept nogil:
    cdef timespec now
    clock_gettime(clock, &now)
    return now.tv_sec + 1e-9 * now.tv_nsec


cdef class Sweep:
    """Work that runs forward, and perhaps backward, in one parallel region each."""

    cdef int enlist(self, Arena arena, Index threads, Index widest) except -1:
        """Set the threads up, each with scratch for TICK_ROWS rows of `widest` floats."""
        self.threads = threads if HAS_OPENMP else 1
        self.scratch_size = TICK_ROWS * (max(LEAST_WIDTH, widest) + STRIP)
        self.scratch = arena.shared_floats(2 * self.threads * self.scratch_size)
        self.arrivals = <Arrivals*>arena.take(NESTING * self.threads * sizeof(Arrivals))
        return 0

    cdef void forward(self, Team* team) noexcept nogil:
        pass

    cdef void backward(self, Team* team) noexcept nogil:
        pass

    cdef void join(self, Index rank, Index size, bint backward) noexcept nogil:
        cdef Team team
        team.rank, team.size, team.number, team.teams = rank, size, 0, 1
        team.arrivals, team.threads = self.arrivals, self.threads
        team.operand = self.scratch + 2 * rank * self.scratch_size
        team.spare = team.operand + self.scratch_size
        cdef uint64_t flags = float_control()
        set_float_control(flags | FLUSH_DENORMALS)
        if backward:
            self.backward(&team)
        else:
            self.forward(&team)
        set_float_control(flags)

    cdef int run(self, bint backward) except -1:
        """The results do not depend on how many of its threads the sweep is granted."""
        memset(self.arrivals, 0, NESTING * self.threads * sizeof(Arrivals))
        cdef Index rank, granted = traffic.enter(self, self.threads)
        cdef double began = seconds(CLOCK_MONOTONIC), lost = 0, cpu = 0
        if granted == 1:
            with nogil:
                self.join(0, 1, backward)
            traffic.leave(self, 0, 0)
            return 0
        with nogil, parallel(num_threads=granted):
            cpu = seconds(CLOCK_THREAD_CPUTIME_ID)
            self.join(threadid(), omp_get_num_threads(), backward)  # OpenMP may grant fewer still
            cpu = seconds(CLOCK_THREAD_CPUTIME_ID) - cpu
            self.arrivals[threadid()].busy = cpu
            self.arrivals[threadid()].lost = seconds(CLOCK_MONOTONIC) - began - cpu
        for rank in range(granted):
            lost = max(lost, self.arrivals[rank].lost)
        traffic.leave(self, self.arrivals[0].busy + self.arrivals[0].lost, lost)
        return 0

    def run_forward(self):
        self.run(False)

    def run_backward(self):
        self.run(True)


cdef void meet(Team* team) noexcept nogil:
    """Each member writes a cache line of its own, so a barrier costs one transfer, not three."""
    cdef Index member, spins = 0, count = team.arrivals[team.rank].count + 1
    atomic_write(&team.arrivals[team.rank].count, count)
    for member in range(team.size):
        while atomic_read(&team.arrivals[member].count) < count:
            spins += 1
            if spins < SPINS_BEFORE_YIELDING:
                spin_hint()
            else:
                sched_yield()


cdef Index claim(Index* counter) noexcept nogil:
    """The next number, which no other thread gets."""
    return atomic_count(counter)


cdef Team divide(Team* team, Index teams) noexcept nogil:
    """This thread's place once its team is divided into at most `teams` smaller ones.

    Within one pass of a sweep, a team must always be divided in the same way.
    """
    cdef Team smaller = team[0]
    smaller.teams = min(teams, team.size)
    smaller.number = team.rank * smaller.teams // team.size
    cdef Span members = part(smaller.number, smaller.teams, team.size, 1)
    smaller.rank, smaller.size = team.rank - members.first, members.count
    smaller.arrivals = team.arrivals + team.threads + members.first
    return smaller


cdef Cell grid_share(Team* team, Index rows, Index columns, Index row_grain,
                     Index column_grain) noexcept nogil:
    """This thread's cell of a product's output, in the grid whose largest cell costs least."""
    cdef Index down, height, width, cost, best = 1, least = -1
    for down in range(1, team.size + 1):
        if team.size % down == 0:
            height = part(0, down, rows, row_grain).count
            width = part(0, team.size // down, columns, column_grain).count
            cost = height * width + EDGE_COST * (height + width)
            if least < 0 or cost < least:
                best, least = down, cost
    cdef Cell cell
    cell.rows = part(team.rank % best, best, rows, row_grain)
    cell.columns = part(team.rank // best, team.size // best, columns, column_grain)
    return cell
