import pytest

from helpers import random_dialogues, random_model, texts
from hran.networks import network
from reference import HranReference


@pytest.mark.parametrize("at_once", [16, 2048])
def test_shared_prefixes_leave_each_log_prob_its_own(threads, monkeypatch, at_once):
    monkeypatch.setattr(network, "SCORED_AT_ONCE", at_once)
    model = random_model(threads=threads)
    candidates = [*texts(random_dialogues(6, (60,), 4)[0]), "w3", "w3"]
    ranked = model.rank(["w7 w8", "w9"], candidates, by="log_prob")
    assert sorted(r.index for r in ranked) == list(range(len(candidates)))
    assert [r.score for r in ranked] == sorted((r.log_prob for r in ranked), reverse=True)
    for r in ranked:
        assert r.text == candidates[r.index]
        assert r.log_prob == pytest.approx(model.score(["w7 w8", "w9"], r.text).log_prob, abs=1e-5)


def test_the_fitting_reply_wins(shop):
    candidates = ["no thanks", "anything else ?", "one blue mug then", "one blue coat then"]
    assert (
        shop.rank(["i want a blue coat", "anything else ?", "no thanks"], candidates)[0].index == 3
    )


def test_no_candidates_and_wrong_arguments():
    model = random_model()
    assert model.rank("w3", []) == []
    with pytest.raises(TypeError, match="candidates must be a list"):
        model.rank("w3", "w4")
    with pytest.raises(ValueError, match="candidate is empty"):
        model.rank("w3", ["w4", " "])
    with pytest.raises(ValueError, match="by must be one of"):
        model.rank("w3", ["w4"], by="luck")


def test_the_gain_is_over_an_empty_context_and_a_kept_set_follows_training():
    model = random_model()
    kept = model.candidates(["w3 w4 w5", "w6"])
    for _ in range(2):
        for r in model.rank("w9", kept, by="gain"):
            ids = model.tokenizer.encode(r.text)
            usual = HranReference(model.weights, model.config, [[]]).log_probs(ids).sum()
            assert r.score == pytest.approx((r.log_prob - usual) / (len(ids) + 1) ** 0.5, abs=1e-4)
        model.fit([["w9", "w6"]], learning_rate=0.1, progress=False)
