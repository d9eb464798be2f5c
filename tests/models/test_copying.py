"""The pointer, against the float64 reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import hran
from helpers import assert_gradients, random_dialogues, random_model, text, texts
from hran.data.corpus import Corpus
from hran.decoding.options import settle_search
from hran.decoding.search import Request, Searcher
from hran.networks import dialogue_network
from hran.training.learner import gradients
from reference import EOS, HranReference, dialogue_log_probs

CONFIG = hran.Config(12, 20, 9, copy=True)
SETTINGS = [{}, {"word_attention": False}, {"flat_context": True}, {"max_context": 13}]
SETTINGS += [{"word_attention": False, "utterance_attention": False}]


def scores(model, dialogues):
    pairs = [(texts(d[:n]), text(d[n])) for d in dialogues for n in range(1, len(d))]
    return np.concatenate([s.token_log_probs for s in model.score_batch(*zip(*pairs, strict=True))])


def with_gradients(model, dialogues):
    def loss(weights):
        return -np.concatenate(dialogue_log_probs(weights, model.config, dialogues)).sum()

    assert_gradients(model.gradients(map(texts, dialogues))[1], model.weights, loss)


@settings(max_examples=3)
@given(sizes=st.tuples(*[st.integers(1, 70)] * 3), seed=st.integers(0, 99))
def test_scores_are_the_references(kernel_set, threads, sizes, seed):
    model = random_model(hran.Config(*sizes, copy=True), 9, seed, threads=threads)
    dialogues = random_dialogues(5, longest=12, seed=seed)  # of two words, so that matches are long
    wanted = np.concatenate(dialogue_log_probs(model.weights, model.config, dialogues))
    assert_allclose(scores(model, dialogues), wanted, 0, 3e-4)


def test_gradients_are_the_references(kernel_set, threads):
    with_gradients(random_model(CONFIG, 9, threads=threads), random_dialogues(6, (2, 4)))


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_it_goes_with_every_other_setting(setting):
    model = random_model(hran.Config(5, 6, 7, copy=True, **setting), 9)
    with_gradients(model, random_dialogues(6, (3, 14), longest=2))


@pytest.mark.parametrize("precision", ["bfloat16", "int16", "int8"])
def test_rounded_products_move_scores_little(kernel_set, precision):
    exact, rounded = (random_model(CONFIG, gain=1, precision=p) for p in ("float32", precision))
    assert_allclose(*(scores(m, random_dialogues(9)) for m in (rounded, exact)), 0, 0.06)


@pytest.mark.parametrize("vocabulary", [12, 512, 1100])
def test_the_search_is_the_references_with_stand_ins_too(kernel_set, threads, vocabulary):
    model, v = random_model(CONFIG, vocabulary, threads=threads), vocabulary
    contexts = [[[8, v, 9, v + 3], [v - 1, v + 3, 8]], [[10, 11]], [[v + 700, 9, 9]]]
    options = {"beam_size": 3, "min_length": 2, "max_length": 5, "length_penalty": 0.0}
    settled = settle_search(options | {"no_repeat_ngram_size": 0})
    searcher = Searcher(model.network, model.tokenizer.spelling_table, settled)
    requests = [Request([[*u, EOS] for u in c], stand_ins=[b" x"] * 701) for c in contexts]
    for context, beam in zip(contexts, searcher.finish(requests), strict=True):
        wanted = dict(HranReference(model.weights, CONFIG, context).search(**options))
        found = {tuple(t for t in each.ids if t != EOS): sum(each.log_probs) for each in beam}
        assert found == pytest.approx(wanted, abs=1e-3)


def test_a_stand_in_is_only_copied_and_has_its_gradient(threads):
    model = random_model(CONFIG, 12, threads=threads)
    turns = [[8, 12, 9, 15, 20], [15, 20, 9, 12, 6]]
    tokens, one = np.array([*turns[0], EOS, *turns[1], EOS]), np.ones(1, int)
    corpus = Corpus(tokens, np.array([0, 6, 12]), one, one, one, one > 0)

    def loss(weights):
        return -dialogue_log_probs(weights, CONFIG, [turns])[0].sum()

    found, gradient = gradients(model.network, corpus)
    assert found == pytest.approx(loss(model.weights))
    assert_gradients(gradient, model.weights, loss)


@pytest.mark.parametrize("options", [{"top_k": 0}, {"top_k": 0, "top_p": 0.999}, {"top_k": 1099}])
def test_samples_follow_the_mixture(kernel_set, options):
    model, context = random_model(CONFIG, 1100, gain=1), [[5, 600, 5, 1099]]
    p = np.exp(HranReference(model.weights, CONFIG, context).distributions([])[0])
    options = options | {"do_sample": True, "max_length": 1, "seed": 0}
    drawn = [reply.ids[0] for reply in model.generate_batch([texts(context)] * 3000, **options)]
    assert_allclose(np.bincount(drawn, minlength=1100)[3:] / 3000, p[3:] / p[3:].sum(), 0, 0.03)


def test_ranking_conversations_and_attention_see_the_same_distribution():
    model, context, response = random_model(CONFIG, 9), [[3, 4, 5], [4, 4]], [4, 5, 8]
    reference = HranReference(model.weights, CONFIG, context)
    log_probs = reference.log_probs(response)
    ranked = model.rank(texts(context), ["w4 w5", text(response)], by="log_prob")
    assert {r.index: r.log_prob for r in ranked}[1] == pytest.approx(log_probs.sum(), abs=1e-4)
    chat = model.conversation(max_length=4)
    chat.say("w3 w4")
    assert chat.suggest() == model.generate(chat.turns, max_length=4)
    found = model.attention(texts(context), text(response))
    is_target = np.equal.outer([*response, EOS], reference.tokens)
    wanted = np.array(reference.pointers) * is_target / np.exp(log_probs)[:, None]
    assert_allclose(np.hstack(found.copied), wanted, 0, 1e-4)
    assert_allclose(found.copy_share, wanted.sum(1), 0, 1e-4)


def test_equal_and_overlapping_contexts_are_encoded_once(monkeypatch):
    model = random_model(hran.Config(12, 20, 9, max_context=3, copy=True))
    (turns,) = map(texts, random_dialogues(40, (8,)))
    contexts = [turns[:n] for n in [*range(1, 8), 4, 1]]
    responses = [*turns[1:], "w5", "w6 w7"]
    alone = list(map(model.score, contexts, responses, strict=True))
    encoded, encode = [], dialogue_network.encode
    monkeypatch.setattr(
        dialogue_network, "encode", lambda *given: encoded.append(given[2]) or encode(*given)
    )
    for one, other in zip(alone, model.score_batch(contexts, responses), strict=True):
        assert_allclose(one.token_log_probs, other.token_log_probs, 0, 1e-5)
    model.generate_batch(contexts, max_length=2)
    assert [len(offsets) - 1 for offsets in encoded] == [7, 7]
