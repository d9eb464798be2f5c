"""hran among its host's threads and processes."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import hran
from helpers import random_dialogues, random_model, run_python, texts
from hran._core.runtime.team import OPENMP
from hran.runtime import threads

CONTEXTS = list(map(texts, random_dialogues(40, [1, 3, 5, 2] * 8)))
LARGE = """
    import hran, numpy as np, os, signal, sys, threading, time
    words = hran.WordTokenizer(["<unk>", "<s>", "</s>", *(f"w{n}" for n in range(3, 9000))])
    model = hran.HRAN(hran.Config(), words, threads=2, precision="float32")
    context = ["w3 w4 w5 w6 " * 9] * 5
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_many_callers_get_the_answers_of_one(every_thread, precision):
    model = random_model(threads=2, precision=precision)

    def call(context):
        return model.generate(context, max_length=9), model.score(context, "w3").log_prob

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(call, CONTEXTS * 4)) == list(map(call, CONTEXTS)) * 4


def test_the_gil_is_released():
    """With switching off, the other thread can run only if a kernel lets go."""
    code = """
    sys.setswitchinterval(1000)
    reply = model.generate(context, max_length=1)
    go, ran = threading.Event(), []
    threading.Thread(target=lambda: (go.wait(), ran.append(True))).start()
    from hran.decoding.search import Request
    from hran.models.replies import Replier
    searcher = Replier(model.network, words, {"min_length": 64}).searcher
    with model.network.workspace() as workspace:
        search = searcher.begin(workspace, [Request([[3, 4, 2]] * 5)], None)
        go.set()
        search.advance(64)
        print(ran)
    """
    assert run_python(LARGE + code) == "[True]\n"


def test_a_call_during_training_sees_one_whole_epochs_weights():
    model, seen, done = random_model(gain=1), set(), threading.Event()
    data = [context for context in CONTEXTS if len(context) > 1]
    wanted = {round(model.perplexity(data), 3)}

    def watch():
        while not done.is_set():
            seen.add(round(model.perplexity(data), 3))

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            history = model.fit(data, valid=data, epochs=8, batch_tokens=30, progress=False)
        finally:
            done.set()
        watching.result()
    assert len(seen) > 1
    assert seen <= wanted | {round(epoch.valid_perplexity, 3) for epoch in history}


@linux
def test_a_forked_child_neither_hangs_nor_copies_the_weights():
    code = """
    def private():
        lines = open("/proc/self/smaps_rollup").read().splitlines()
        return next(int(line.split()[1]) * 1024 for line in lines if "Private_Dirty" in line)

    reply = model.generate(context)
    if os.fork() == 0:
        signal.alarm(20)
        print(model.generate(context) == reply, private() < 4 * model.parameter_count, flush=True)
        os._exit(0)
    print(os.wait()[1], model.generate(context) == reply)
    """
    assert run_python(LARGE + code) == "True True\n0 True\n"


def test_a_spawned_worker_gets_the_model(shop):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(shop.generate, ["i want a red mug"]) == shop.generate("i want a red mug")


def test_fewer_threads_than_were_asked_for_change_nothing():
    code = """
    model = hran.HRAN(model.config, words, threads=4, precision="float32")
    hran.runtime.threads.traffic.enter = lambda sweep, threads: threads
    data = [context] * 4
    model.fit(data, progress=False)
    print(model.perplexity(data), model.generate_batch(data, max_length=4))
    """
    found = {run_python(LARGE + code, env=os.environ | {"OMP_THREAD_LIMIT": n}) for n in "134"}
    assert len(found) == 1


@pytest.mark.parametrize(
    ("files", "asked", "wanted"),
    [
        ({}, "", 16),
        ({}, "3,2", 3),
        ({}, "99", 16),
        ({"cpu.max": "max 100000", "pod/box/cpu.max": "450000 100000"}, "", 4),
        ({"pod/cpu.max": "50000 100000", "pod/box/cpu.max": "800000 100000"}, "8", 1),
        ({"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, "", 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, "", 16),
    ],
)
def test_the_default_respects_the_environment_and_the_quota(
    tmp_path, monkeypatch, files, asked, wanted
):
    for name, text in (files | {"own": "0::/pod/box"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(threads, "CGROUPS", tmp_path)
    monkeypatch.setattr(threads, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert random_model().threads == (wanted if OPENMP else 1)


@pytest.mark.parametrize("setting", [{"OMP_PROC_BIND": "spread"}, {"OMP_PLACES": "threads"}])
def test_binding_threads_to_cores_costs_none(setting):
    code = "import hran.runtime.threads; print(hran.runtime.threads.default_threads())"
    assert run_python(code, env=os.environ | setting) == run_python(code)


def test_threads_give_way_to_other_calls_and_other_processes(monkeypatch):
    now, sweeps = [0.0], [hran.Config(n) for n in range(1, 4)]
    monkeypatch.setattr(threads, "default_threads", lambda: 8)
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    traffic = threads.Traffic()
    assert [traffic.enter(sweep, 4) for sweep in sweeps] == [4, 4, 2]
    for sweep in sweeps:
        traffic.leave(sweep, 1.0, 0.01)
    assert traffic.enter(sweeps[0], 8) == 8
    traffic.leave(sweeps[0], 1.0, 0.5)
    assert traffic.enter(sweeps[0], 8) == 4
    now[0] = 1.0
    assert traffic.enter(sweeps[0], 8) == 8


def test_the_host_is_left_as_it_was(tmp_path):
    code = """
    import csv, logging, numpy as np, os, random, signal, sys, threading, threadpoolctl, warnings

    def host():
        pools = threadpoolctl.threadpool_info()
        blas = [pool["num_threads"] for pool in pools if pool["user_api"] == "blas"]
        return {
            "denormals": (np.float32(1e-38) / np.float32(64)).tobytes(),
            "blas": blas,
            "signals": [signal.getsignal(n) for n in signal.valid_signals()],
            "logging": (logging.root.level, logging.root.handlers[:]),
            "random": (random.getstate(), np.random.get_state()[1].tolist()),
            "environment": dict(os.environ),
            "threads": threading.active_count(),
            "csv": csv.field_size_limit(),
            "start method": __import__("multiprocessing").get_start_method(allow_none=True),
        }

    before = host()
    import hran
    sys.stderr.isatty = lambda: True
    hran.train(sys.argv[1], epochs=1, threads=2).generate("a1", do_sample=True, seed=None)
    print([name for name, value in host().items() if value != before[name]])
    """
    (tmp_path / "a.csv").write_text(
        "chat,text\n" + "".join(f"{n},a{n}\n{n},b\n" for n in range(30))
    )
    assert run_python(code, tmp_path / "a.csv") == "[]\n"


@pytest.mark.parametrize(
    "call",
    [
        "model.generate(context, beam_size=256, min_length=2048, max_length=2048)",
        "model.generate_batch([context] * 10**5)",
        "model.perplexity([context * 100] * 100)",
        "model.fit([context] * 1000, epochs=1000, progress=False)",
    ],
)
def test_ctrl_c_is_heard_long_before_a_call_would_end(call):
    code = f"""
    threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        {call}
    except KeyboardInterrupt:
        print(len(model.generate(context, min_length=3, max_length=3).ids))
    """
    assert run_python(LARGE + code, timeout=20) == "3\n"
