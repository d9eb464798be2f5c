"""Requests that wait together are worked on together, off the event loop."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from hran.server.errors import RefusalError

WORKERS = 2  # so that one's Python overlaps the other's kernels, and a long job blocks nobody
MOST_WAITING, MOST_AT_ONCE = 256, 64  # replies


class AbandonedError(Exception):
    """Everyone who waited for some work has hung up."""


class Job(ABC):
    """Those of one class with equal keys may run together."""

    key: Hashable = None
    size = 1  # replies
    answer: asyncio.Future[Any]

    @abstractmethod
    def prepare(self) -> None:
        """The work that is its own."""

    @classmethod
    @abstractmethod
    def run_together(cls, jobs: Sequence[Self]) -> list[Any]:
        """The answer of each."""


class Batcher:
    """Nothing waits for company: a batch is whatever gathered while the workers were busy."""

    def __init__(self, on_batch: Callable[[int], None]) -> None:
        self._on_batch, self._lock = on_batch, threading.Lock()
        self._waiting: list[Job] = []
        self._pool, self._working = ThreadPoolExecutor(WORKERS, "hran"), 0

    def waiting(self) -> int:
        with self._lock:
            return sum(job.size for job in self._waiting)

    def submit(self, job: Job) -> None:
        """Cancelling its `answer` withdraws it."""
        if self.waiting() + job.size > MOST_WAITING:
            raise RefusalError(429, "too many requests are waiting; try again in a moment")
        job.answer = asyncio.get_running_loop().create_future()
        job.answer.add_done_callback(lambda _: self._withdraw(job))
        with self._lock:
            self._waiting.append(job)
            if self._working < WORKERS:
                self._working += 1
                self._pool.submit(self._work)

    def _withdraw(self, job: Job) -> None:
        if job.answer.cancelled():
            with self._lock:
                self._waiting = [other for other in self._waiting if other is not job]

    def _take(self) -> list[Job]:
        """The oldest job, and those that can go with it. Without any, the worker retires."""
        batch: list[Job] = []
        with self._lock:
            rest, size = [], 0
            for job in self._waiting:
                first = batch[0] if batch else job
                if (type(job), job.key) == (type(first), first.key) and size < MOST_AT_ONCE:
                    batch.append(job)
                    size += job.size
                else:
                    rest.append(job)
            self._waiting, self._working = rest, self._working - (not batch)
        return batch

    def _work(self) -> None:
        while batch := self._take():
            self._on_batch(len(batch))
            batch[0].answer.get_loop().call_soon_threadsafe(_deliver, _outcomes(batch))


def _outcomes(batch: list[Job]) -> dict[Job, Any]:
    """An answer or an error for each. No job gets an error that another has caused."""
    outcomes: dict[Job, Any] = {}
    for job in batch:
        try:
            job.prepare()
        except Exception as error:
            outcomes[job] = error
    attempts = [[job for job in batch if job not in outcomes]]
    for jobs in filter(None, attempts):
        try:
            outcomes.update(zip(jobs, type(jobs[0]).run_together(jobs), strict=True))
        except Exception as error:
            if len(jobs) == 1:
                outcomes[jobs[0]] = error
            else:
                attempts += ([job] for job in jobs if not job.answer.cancelled())
    return outcomes


def _deliver(outcomes: dict[Job, Any]) -> None:
    for job, outcome in outcomes.items():
        if job.answer.cancelled():
            continue
        if isinstance(outcome, Exception):
            job.answer.set_exception(outcome)
        else:
            job.answer.set_result(outcome)
