import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, Phase, settings

import hran
from helpers import ROOT, shop_dialogues
from hran._core.layers import job
from hran._core.vector import simd
from hran.runtime.threads import traffic

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # a failure is reported at once, unshrunk
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A job in the background ignores SIGINT, and the processes that the tests interrupt would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=simd.supported())
def kernel_set(request):
    usual = simd.selected()
    simd.select(request.param)
    yield request.param
    simd.select(usual)


@pytest.fixture
def every_thread(monkeypatch):
    """Divide tiny work like large work, among all the threads that are asked for."""
    monkeypatch.setattr(job, "WORK_FOR_A_THREAD", 1)
    monkeypatch.setattr(traffic, "enter", lambda sweep, threads: threads)
    monkeypatch.setattr(traffic, "leave", lambda *facts: None)


@pytest.fixture(params=["alone", "lanes", "one team", "teams"])
def threads(request, every_thread, monkeypatch):
    """A number of threads, with the policy set so that they are divided in each possible way."""
    if request.param in ("one team", "teams"):
        monkeypatch.setattr(job, "CACHED_BYTES", 1)
        monkeypatch.setattr(job, "BYTES_A_ROW", 1)
        monkeypatch.setattr(job, "COLUMNS_FOR_A_THREAD", 1 if request.param == "one team" else 16)
    return {"alone": 1, "lanes": 3, "one team": 3, "teams": 4}[request.param]


@pytest.fixture(scope="session")
def shop_path(tmp_path_factory):
    """The file of a model that `hran.train` made from 54 toy dialogues."""
    path = tmp_path_factory.mktemp("shop") / "shop.safetensors"
    hran.train(shop_dialogues(), output=path, hidden_size=64, tokenizer="word", progress=False)
    return path


@pytest.fixture
def shop(shop_path):
    return hran.load(shop_path, precision="float32")


@pytest.fixture(scope="session")
def support_log(tmp_path_factory):
    path = tmp_path_factory.mktemp("support") / "chats.csv"
    subprocess.run([sys.executable, ROOT / "examples/make_chats.py", path], check=True)
    return path


@pytest.fixture(scope="session")
def support_path(support_log):
    """The file of a model that learnt that log."""
    path = support_log.with_name("support.safetensors")
    hran.train(support_log, output=path, hidden_size=64, epochs=6, progress=False)
    return path


@pytest.fixture
def support(support_path):
    return hran.load(support_path, precision="float32")
