import asyncio
import json
import threading

import pytest

from helpers import random_model
from hran.decoding import search
from hran.server import batching, create_app
from hran.server.batching import WORKERS, AbandonedError, Batcher, Job
from hran.server.chat import Chat
from hran.server.errors import RefusalError


class Echo(Job):
    def __init__(self, text, key=None, gate=None):
        self.text, self.key, self.gate = text, key, gate

    def prepare(self):
        assert self.gate is None or self.gate.wait(30)

    @classmethod
    def run_together(cls, jobs):
        if any(job.text == "bad" for job in jobs):
            raise ValueError("bad")
        return [(job.text, len(jobs)) for job in jobs]


def while_busy(act):
    """Calls `act` with a batcher whose workers are held up, and awaits what it returns."""

    async def run():
        batcher, gate = Batcher(lambda size: None), threading.Event()
        for key in range(WORKERS):
            batcher.submit(Echo("first", key, gate))
        while batcher.waiting():
            await asyncio.sleep(0.001)
        try:
            jobs = await act(batcher)
        finally:
            gate.set()
        return await asyncio.gather(*(job.answer for job in jobs), return_exceptions=True)

    return asyncio.run(run())


def submitting(*jobs):
    async def act(batcher):
        for job in jobs:
            batcher.submit(job)
        return jobs

    return act


def test_like_jobs_that_wait_go_together():
    found = while_busy(submitting(Echo("a"), Echo("b", key=9), Echo("c")))
    assert found == [("a", 2), ("b", 1), ("c", 2)]


def test_one_jobs_failure_is_its_own():
    good, bad = while_busy(submitting(Echo("a"), Echo("bad")))
    assert (good, type(bad)) == (("a", 1), ValueError)


def test_a_full_queue_refuses_until_someone_leaves(monkeypatch):
    async def act(batcher):
        leaving, staying = await submitting(Echo("a"), Echo("b"))(batcher)
        with pytest.raises(RefusalError) as refused:
            batcher.submit(Echo("c"))
        assert refused.value.response().status_code == 429
        leaving.answer.cancel()
        await asyncio.sleep(0)
        return [staying, *await submitting(Echo("d"))(batcher)]

    monkeypatch.setattr(batching, "MOST_WAITING", 2)
    assert while_busy(act) == [("b", 2), ("d", 2)]


def test_a_client_that_hangs_up_stops_its_search(monkeypatch):
    body = {"messages": [{"role": "user", "content": "w3"}]}
    events = [{"type": "http.request", "body": json.dumps(body).encode()}]
    scope = {"type": "http", "method": "POST", "path": "/v1/chat/completions"}
    jobs, sent = [], []

    async def receive():
        return events.pop() if events else {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    def hold(batcher, job):
        job.answer = asyncio.get_running_loop().create_future()
        jobs.append(job)

    monkeypatch.setattr(Batcher, "submit", hold)
    monkeypatch.setattr(search, "WORK_BETWEEN_SIGNALS", 0)
    app = create_app(random_model())
    asyncio.run(app(scope | {"headers": [(b"host", b"localhost")]}, receive, send))
    assert sent[0]["status"] == 499
    jobs[0].prepare()
    with pytest.raises(AbandonedError):
        Chat.run_together(jobs)
