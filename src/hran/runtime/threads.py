"""How many threads a model has, and how many of them a call should use just now."""

import math
import os
import time
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from hran._core.runtime import team
from hran.common import checks

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def allowed_cores() -> frozenset[int]:
    """If OpenMP binds threads, it has narrowed this one's affinity to the first of its places."""
    if hasattr(os, "sched_getaffinity"):
        return team.bound_cores() or frozenset(os.sched_getaffinity(0))
    return frozenset(range(os.cpu_count() or 1))


def container_quota() -> float:
    """In CPUs: the tightest limit of this process's control group and those above it."""
    groups, least = {Path()}, math.inf
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                groups |= {Path(path.lstrip("/")), *Path(path.lstrip("/")).parents}
    for group in groups:
        version_1 = [CGROUPS / "cpu" / group / f"cpu.cfs_{n}_us" for n in ("quota", "period")]
        for files in ([CGROUPS / group / "cpu.max"], version_1):
            with suppress(OSError, ValueError):  # no such controller, or the word "max"
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                least = min(least, quota / period) if quota > 0 else least
    return least


def default_threads(sharing_cores: int = 1, sharing_quota: int = 1) -> int:
    """OMP_NUM_THREADS if it is set, and never more than this process's share of its CPUs."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    limits = (
        int(asked) if asked.isdecimal() and int(asked) else checks.MOST_THREADS,
        len(allowed_cores()) / sharing_cores,
        container_quota() / sharing_quota,
    )
    return max(1, int(min(limits)))


def resolve_threads(threads: int | None) -> int:
    if threads is None:
        threads = default_threads()
    threads = checks.whole("threads", threads, 1, checks.MOST_THREADS)
    return threads if team.OPENMP else 1


class Traffic:
    """Threads that meet at barriers crawl when they have to queue for cores. So calls that overlap
    divide their threads, and all calls use fewer while other processes compete for the cores."""

    SAMPLE_SECONDS = 0.05  # of parallel work, over which competition is judged
    MOST_LOST = 0.3  # the share of that time that a thread may spend waiting for a core
    PAUSES = (0.25, 8.0)  # the shortest and the longest, in seconds, before more threads are tried

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._running: WeakSet[object] = WeakSet()  # weak, in case Ctrl-C skips a `leave`
        self._halvings, self._pause, self._retry_at = 0, self.PAUSES[0], 0.0
        self._seconds = self._lost = 0.0
        self._cores = default_threads()

    def enter(self, sweep: object, threads: int) -> int:
        """How many of its threads a sweep may use."""
        self._running.add(sweep)
        if self._halvings and time.monotonic() > self._retry_at:
            self._halvings = max(0, self._halvings - 1)
            self._retry_at = time.monotonic() + self._pause
        share = min(threads, max(threads, self._cores) // len(self._running))
        return max(1, share >> self._halvings)

    def leave(self, sweep: object, seconds: float, lost: float) -> None:
        self._running.discard(sweep)
        self._seconds, self._lost = self._seconds + seconds, self._lost + lost
        if self._seconds < self.SAMPLE_SECONDS:
            return
        if self._lost > self.MOST_LOST * self._seconds:
            self._halvings += 1
            self._retry_at = time.monotonic() + self._pause
            self._pause = min(2 * self._pause, self.PAUSES[1])
        else:
            self._pause = self.PAUSES[0]
        self._seconds = self._lost = 0.0


team.traffic = traffic = Traffic()
# A forked child would wait for ever on the threads of its parent's pool.
os.register_at_fork(before=team.dismiss_idle_threads, after_in_child=traffic.reset)
