import numpy as np
import pytest
from numpy.testing import assert_allclose

import hran
from helpers import assert_gradients, random_dialogues, random_model, shop_dialogues, text, texts
from reference import BOS, LanguageReference, gru_gates

CONFIGS = [hran.LanguageModelConfig(7, 35, 3), hran.LanguageModelConfig(20, 20, 1, True)]


@pytest.mark.parametrize("config", CONFIGS)
def test_scores_and_gradients(kernel_set, threads, config):
    model, (sentences,) = random_model(config, threads=threads), random_dialogues(40, (4,))
    for ids, score in zip(sentences, model.score_batch(texts(sentences)), strict=True):
        wanted = LanguageReference(model.weights).log_probs(ids)
        assert_allclose(score.token_log_probs, wanted, 0, 1e-4)

    def loss(weights):
        return -sum(LanguageReference(weights).log_probs(ids).sum() for ids in sentences)

    assert_gradients(model.gradients(texts(sentences))[1], model.weights, loss)


def test_its_search_is_the_references(threads):
    model = random_model(CONFIGS[0], threads=threads)
    (ids, log_prob), *_ = LanguageReference(model.weights).search(4, 1, 6, 1.0)
    reply = model.generate(beam_size=4, max_length=6, no_repeat_ngram_size=0)
    assert (reply.ids, reply.log_prob) == (ids, pytest.approx(log_prob, abs=1e-4))


def test_gates_are_the_references():
    model, ids = random_model(CONFIGS[0]), [5, 9, 4]
    gates, reference = model.gates(text(ids)), LanguageReference(model.weights)
    state = reference.start
    for t, token in enumerate([BOS, *ids]):
        wanted = gru_gates(reference.w, "gru.0", reference.w["embedding"][token], state[0])
        assert_allclose([gates.update[0, t], gates.reset[0, t], gates.state[0, t]], wanted, 0, 1e-5)
        state, _ = reference.step(state, token)
        assert_allclose(gates.state[:, t], state, 0, 1e-5)
    assert gates.tokens == ["<s>", " w5", " w9", " w4"]


def test_it_trains_saves_completes_and_samples(tmp_path):
    sentences = [turn for dialogue in shop_dialogues() for turn in dialogue]
    path = tmp_path / "lm.safetensors"
    hran.train_language_model(sentences, output=path, preset="classic", progress=False, epochs=20)
    model = hran.load(path)
    assert (model.config.hidden_size, model.config.tie_embeddings) == (100, False)
    assert model.generate("anything el").text == "anything else ?"
    drawn = [reply.text for reply in model.sample(300, temperature=0.7)]
    assert len(set(drawn)) > 30
    assert np.mean([sentence in sentences for sentence in drawn]) > 0.5


def test_tied_embeddings_need_equal_sizes():
    with pytest.raises(ValueError, match="to be equal"):
        hran.LanguageModelConfig(8, 9, tie_embeddings=True)


@pytest.mark.parametrize(
    "options", [{"beam_size": 3}, {"do_sample": True, "top_k": 0, "seed": 0}], ids=str
)
def test_different_prefixes_in_one_batch_end_as_they_do_alone(threads, options):
    model, options = random_model(CONFIGS[0], threads=threads), options | {"max_length": 4}
    prefixes = ["", "w3 w9 w4 w5 w6 w7 w8 ", "w1", "w5 w3", "zebra "]
    replies = model.generate_batch(prefixes, min_length=4, **options)
    assert replies == [model.generate(prefix, min_length=4, **options) for prefix in prefixes]
    assert [len(reply.ids) for reply in replies] == [4, 11, 4, 5, 5]
    assert all(
        reply.text.startswith(prefix) for reply, prefix in zip(replies, prefixes, strict=True)
    )
    assert replies[2].ids[0] in range(10, 20)
