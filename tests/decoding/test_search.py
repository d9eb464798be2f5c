from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax

import hran
from helpers import random_dialogues, random_model, text, texts
from reference import EOS, HranReference

CONTEXT = [[3, 4, 5], [6]]


def eager_to_end(weights):
    weights["output.bias"][EOS] += 3


def assert_same_replies(reply, wanted, beam_size):
    found = [reply, *reply.alternatives]
    assert [r.ids for r in found] == [ids for ids, _ in wanted[:beam_size]]
    assert_allclose([r.log_prob for r in found], [p for _, p in wanted[:beam_size]], 0, 1e-3)
    assert reply.text == text(reply.ids)


@settings(max_examples=4)
@given(
    beam=st.integers(1, 6),
    least=st.integers(1, 3),
    penalty=st.sampled_from([0.0, 1.0]),
    vocabulary=st.sampled_from([5, 60]),
    seed=st.integers(0, 99),
)
def test_beam_search_is_the_references(kernel_set, threads, beam, least, penalty, vocabulary, seed):
    model = random_model(None, vocabulary, seed, change=eager_to_end, threads=threads)
    contexts = random_dialogues(vocabulary, (1, 4, 2), seed=seed)
    options = {"beam_size": beam, "min_length": least, "max_length": 6, "length_penalty": penalty}
    together = model.generate_batch(map(texts, contexts), no_repeat_ngram_size=0, **options)
    for context, reply in zip(contexts, together, strict=True):
        wanted = HranReference(model.weights, model.config, context).search(**options)
        assert_same_replies(reply, wanted, beam)
        assert reply == model.generate(texts(context), no_repeat_ngram_size=0, **options)


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("copy", [False, True])
def test_attending_beside_the_logits_changes_no_reply(every_thread, count, copy):
    """The threads take the blocks of the one that attends, in whatever order they get there."""
    config, options = hran.Config(12, 20, 9, copy=copy), {"beam_size": 1, "min_length": 70}
    alone, shared = (random_model(config, 5000, threads=n) for n in (1, count))
    for context in map(texts, random_dialogues(5000, (1, 4))):
        wanted = alone.generate(context, max_length=70, no_repeat_ngram_size=0, **options)
        assert shared.generate(context, max_length=70, no_repeat_ngram_size=0, **options) == wanted


@pytest.mark.parametrize(("vocabulary", "beam"), [(5000, 3), (30, 256)])
def test_many_blocks_of_words_and_more_beams_than_a_tick(threads, vocabulary, beam):
    def favour_banned(weights):  # so that the highest peaks belong to tokens that may not come
        weights["output.bias"][3::600] += 9

    model = random_model(None, vocabulary, change=favour_banned, threads=threads)
    banned = list(range(3, vocabulary, 600))

    def steer(ids, log_probs):
        log_probs[banned] = -np.inf
        return log_probs

    wanted = HranReference(model.weights, model.config, CONTEXT).search(beam, 3, 3, 1.0, steer)
    options = {"min_length": 3, "max_length": 3, "bad_words": text(banned).split()}
    reply = model.generate(texts(CONTEXT), beam_size=beam, no_repeat_ngram_size=0, **options)
    assert len(reply.alternatives) == beam - 1
    assert reply.ids == wanted[0][0]
    assert_allclose([r.log_prob for r in reply.alternatives], [p for _, p in wanted[1:]], 0, 1e-4)


@pytest.mark.parametrize(("size", "penalty"), [(1, 1.0), (2, 1.0), (3, 1.5), (0, 2.0)])
def test_bans_and_penalties_steer_but_log_prob_is_the_models(size, penalty):
    def steer(ids, log_probs):
        log_probs[list(set(ids))] *= penalty
        for n in range(size - 1, len(ids)) if size else ():
            if ids[n - size + 1 : n] == ids[len(ids) - size + 1 :]:
                log_probs[ids[n]] = -np.inf
        return log_probs

    model = random_model(None, 20, gain=4)
    wanted = HranReference(model.weights, model.config, CONTEXT).search(3, 12, 12, 1.0, steer)
    options = {"no_repeat_ngram_size": size, "repetition_penalty": penalty, "beam_size": 3}
    reply = model.generate(texts(CONTEXT), min_length=12, max_length=12, **options)
    assert_same_replies(reply, wanted, 3)


@pytest.mark.parametrize(
    "options",
    [
        {"top_k": 0},
        {"top_k": 0, "temperature": 0.5, "top_p": 0.7},
        {"top_k": 4, "temperature": 2.0},
        {"top_k": 20, "top_p": 0.5},
        {"top_k": 0, "bad_words": ["w700", "w3"]},
        {"top_k": 0, "bad_words": [f"w{n}" for n in range(3, 1090)]},
    ],
    ids=str,
)
def test_samples_follow_the_distribution(kernel_set, options):
    def sharpen(weights):
        weights["output.bias"][[3, 9, 515, 700, 1099]] += [8, 7, 8, 9, 7.5]

    model = random_model(None, 1100, gain=1, change=sharpen)
    logits = HranReference(model.weights, model.config, CONTEXT).distributions([])[0]
    logits[[0, 1, 2, *(int(word[1:]) for word in options.get("bad_words", []))]] = -np.inf
    order = np.argsort(-logits)[: options["top_k"] or None]
    p = softmax(logits[order] / options.get("temperature", 1))
    kept = np.cumsum(p) - p < options.get("top_p", 2)
    order, p = order[kept & (p > 0)], p[kept & (p > 0)] / p[kept].sum()

    options = options | {"do_sample": True, "max_length": 1, "seed": 0}
    replies = model.generate_batch([texts(CONTEXT)] * 3000, **options)
    counts = Counter(reply.ids[0] for reply in replies)
    assert counts.keys() <= set(order.tolist())
    assert_allclose([counts[token] / 3000 for token in order], p, 0, 0.03)


def test_a_seed_decides_the_draws_whatever_the_batch_mates(threads):
    model, options = random_model(threads=threads), {"do_sample": True, "min_length": 8}
    alone = model.generate("w3", seed=5, **options)
    assert model.generate_batch(["w9 w4", "w3"], seed=5, **options)[1] == alone
    assert model.generate("w3", seed=6, **options) != alone
    assert model.generate("w3", **options) != model.generate("w3", **options)
    wanted = model.score("w3", alone.text).token_log_probs
    assert alone.log_prob == pytest.approx(wanted.sum(), abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [{"top_k": 1}, {"top_k": 1, "do_sample": True}, {"top_p": 1e-9, "top_k": 0, "do_sample": True}],
)
def test_the_narrowest_sampling_is_greedy(options):
    model = random_model()
    assert model.generate("w3", **options).ids == model.generate("w3", beam_size=1).ids


@pytest.mark.parametrize("options", [{}, {"do_sample": True, "top_k": 0, "temperature": 0.001}])
def test_when_nothing_more_is_allowed_the_reply_ends(options):
    model = random_model(None, 6)
    reply = model.generate("w3", no_repeat_ngram_size=1, min_length=9, bad_words=["w4"], **options)
    assert sorted(reply.ids) == [3, 5]
    with pytest.raises(ValueError, match="leave no reply"):
        model.generate("w3", bad_words=["w3", "w4", "w5"], **options)


def test_a_language_model_reorders_the_beam():
    model, lm = (
        random_model(change=eager_to_end),
        random_model(hran.LanguageModelConfig(8, 8), gain=5),
    )
    plain = model.generate("w3", length_penalty=0.0)
    found = model.generate("w3", length_penalty=0.0, language_model=lm, diversity=2.0)
    merits = [r.log_prob - 2 * lm.score(r.text).log_prob for r in (found, *found.alternatives)]
    assert merits == sorted(merits, reverse=True)
    assert found.text != plain.text


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"beam_size": 0}, ValueError),
        ({"beam_size": 257}, ValueError),
        ({"beam_size": "5"}, TypeError),
        ({"min_length": 9, "max_length": 8}, ValueError),
        ({"temperature": 0.5}, ValueError),
        ({"do_sample": True, "beam_size": 2}, ValueError),
        ({"do_sample": True, "top_p": float("nan")}, ValueError),
        ({"bad_words": "w3"}, TypeError),
        ({"language_model": "lm.safetensors"}, TypeError),
        ({"diversity": 0.9}, ValueError),
        ({"num_beams": 3}, TypeError),
    ],
)
def test_a_wrong_option_is_named(options, error):
    with pytest.raises(error, match=list(options)[-1] + "|min_length"):
        random_model().generate("w3", **options)


def test_unlikely_endings_do_not_cut_the_likeliest_reply_off():
    def chain(weights):
        """Each word all but surely leads to the next, and otherwise to the end."""
        for array in weights.values():
            array[:] = 0
        weights["embedding"][:] = 9 * np.eye(12)
        weights["readout.weight"][:, 4:] = np.eye(12)
        weights["output.weight"][[*range(3, 12), EOS], [1, *range(3, 12)]] = 12
        weights["output.bias"][EOS] = 4

    model = random_model(hran.Config(12, 4, 4, tie_embeddings=False), 12, change=chain)
    assert model.generate("w3").ids == tuple(range(3, 12))
    assert len(model.generate("w3", no_repeat_ngram_size=0).ids) < 9
