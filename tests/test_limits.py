"""Hostile sizes and strings, under a cap on memory where that matters."""

import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import hran
from helpers import random_model, run_python
from hran.common.arrays import ranges

CAPPED = """
    import hran, resource
    def megabytes(field):
        return next(int(l.split()[1]) // 1024 for l in open("/proc/self/status") if field in l)
    words = hran.WordTokenizer(["<unk>", "<s>", "</s>", *(f"w{n}" for n in range(3, 500))])
    model = hran.HRAN(hran.Config(32, 32, 32), words, threads=1)
    cap = (megabytes("VmSize") + 700) << 20
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def test_an_utterance_at_the_limit_is_read_whole():
    model, longest = random_model(), "w3 " * 2047
    assert model.score(longest + "w4", "w5").log_prob != model.score(longest + "w6", "w5").log_prob
    assert model.attention(longest + "w4", "w5").words[0].shape == (2, 2049)
    with pytest.raises(ValueError, match="2,049 tokens, but the limit is 2,048"):
        model.score("w3", longest + "w4 w4")
    for call in (model.generate, lambda text: model.score("w3", text), model.conversation().add):
        with pytest.raises(ValueError, match="characters, but the limit"):
            call("x" * 50_000_000)


def test_a_longer_turn_of_a_context_loses_its_middle():
    model, start, end = random_model(), "w3 " * 1024, "w4 " * 1024
    for call in (
        lambda turn: model.generate([turn, "w6"], max_length=5),
        lambda turn: model.conversation(max_length=5).say(turn),
        lambda turn: model.score(turn, "w6").log_prob,
        lambda turn: model.rank(turn, ["w6"]),
        lambda turn: model.perplexity([[turn, "w6"]]),
    ):
        assert call(start + "w5 " * 3000 + end) == call(start + end)


@pytest.fixture(scope="module", params=["word", "subword"])
def masking_model(request):
    kind = hran.WordTokenizer if request.param == "word" else hran.SubwordTokenizer
    return random_model(None, kind.train(["a b c 好"], mask=True, lowercase=True))


@settings(max_examples=100)
@given(turns=st.lists(st.text(st.characters(exclude_categories=[])), max_size=3))
@example(turns=["", "\0", "😀"])
@example(turns=["\ud800"])
@example(turns=["a"] * 5000)
def test_any_context_or_prefix_gives_a_reply_or_a_value_error(masking_model, turns):
    for context, prefix in [(turns, ""), ("a", "".join(turns)[:99])]:
        try:
            outcome = masking_model.generate(context, prefix=prefix, max_length=4).text
        except ValueError as error:
            assert any(cause in str(error) for cause in ("empty", "surrogates"))
        else:
            assert outcome.strip()


@linux
def test_the_largest_search_and_any_number_of_contexts_fit():
    code = """
    print(len(model.generate(["w3 " * 2048] * 10, beam_size=256, max_length=2).alternatives))
    print(len(model.generate("w3", beam_size=2, min_length=2048, max_length=2048).ids))
    print(len(model.generate_batch(["w3 w4 " * 20] * 30_000, max_length=1, beam_size=1)))
    """
    assert run_python(CAPPED + code).split() == ["255", "2048", "30000"]


@linux
def test_a_failed_allocation_is_a_memory_error():
    code = """
    from hran.training import learner
    learner.LEAST_PIECE = 10**7  # so that the whole batch is in memory at once
    for call in (
        lambda: hran.HRAN(hran.Config(8192, 8192, 8192), words),
        lambda: model.fit([["w3 " * 30] * 12] * 2000, batch_tokens=10**7, progress=False),
    ):
        try:
            call()
        except MemoryError:
            print(len(model.generate("w3", max_length=1).ids))
    """
    assert run_python(CAPPED + code) == "1\n1\n"


@linux
def test_memory_is_flat_over_many_replies():
    code = """
    def after(count):
        for n in range(count):
            model.generate(["w3 " * (1 + n % 9)], max_length=2, do_sample=n % 2 == 0)
        return megabytes("VmRSS")
    print(-after(1000) + after(15_000))
    """
    assert int(run_python(CAPPED + code)) <= 1


@linux
def test_idle_work_memory_is_bounded():
    code = """
    before = megabytes("VmRSS")
    streams = [model.stream(["w3 " * 200] * 10, min_length=2, max_length=2) for _ in range(100)]
    list(map(next, streams)), list(map(list, streams))
    print(megabytes("VmRSS") - before)
    """
    assert int(run_python(CAPPED.replace("700", "7000") + code)) < 110


@linux
@pytest.mark.parametrize(
    "call",
    [
        "HRAN(hran.Config(), words, threads=64).generate_batch([['w3 ' * 99] * 10] * 150, **short)",
        "HRAN(hran.Config(8, 8, 8), words, threads=64).generate_batch(['w3'] * 1100, **short)",
        "LanguageModel(hran.LanguageModelConfig(8, 8), words, threads=64).sample(7000, **short)",
    ],
)
def test_a_batch_on_many_threads_has_bounded_memory(call):
    code = f"""
    words = hran.WordTokenizer(["<unk>", "<s>", "</s>", *(f"w{{n}}" for n in range(3, 40_000))])
    short = {{"min_length": 2, "max_length": 2}}
    hran.runtime.threads.traffic.enter = lambda sweep, threads: min(threads, 2)
    hran.{call}
    print(megabytes("VmHWM"))
    """
    assert int(run_python(CAPPED.replace("700", "7000") + code)) < 600


def test_offsets_are_64_bit():
    places, _ = ranges(np.array([2**32]), np.array([2**32 + 2]))
    assert places.tolist() == [2**32, 2**32 + 1]
    model = random_model()
    assert model.encode([["w3", "w4"]]).offsets.itemsize == 8
