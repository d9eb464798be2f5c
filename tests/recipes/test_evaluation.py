import math
import sys

import pytest

import hran
from helpers import random_model, shop_dialogues
from hran.recipes.evaluation import Exchange
from hran.recipes.metrics import bleu, distinct, words


def test_a_model_that_knows_the_answers(shop):
    data = [hran.Dialogue(d, ["user", "clerk", "buyer", "agent"]) for d in shop_dialogues()]
    result = hran.evaluate(shop, data)
    assert result.notes == ["only the turns of agent count"]
    assert result.exchanges[0] == Exchange(list(data[0][:3]), data[0][3], data[0][3])
    metrics = result.metrics
    assert metrics["perplexity"] < 1.5
    assert metrics["bleu"] == pytest.approx(100)
    assert (metrics["responses"], metrics["mean_length"], metrics["recall_1_of_10"]) == (54, 4, 1)
    assert metrics["distinct_1"] == (2 + 6 + 9) / (4 * 54)
    assert metrics["distinct_2"] == (6 + 54 + 9) / (3 * 54)
    assert metrics["context_swap_rise"] > 1


def test_a_model_that_ignores_its_context(shop):
    def deafen(weights):
        weights["bridge.weight"][:] = weights["decoder.input_weight"][:] = 0

    deaf = random_model(None, shop.tokenizer, change=deafen)
    metrics = hran.evaluate(deaf, shop_dialogues(), max_responses=60, max_length=3).metrics
    assert metrics["context_swap_rise"] == pytest.approx(0, abs=1e-6)
    assert metrics["recall_1_of_10"] < 0.3


def test_chinese_is_measured_by_its_characters():
    assert words("我爱NBA, don't!") == ["我", "爱", "nba", ",", "don't", "!"]
    assert distinct([words("好好好")], 2) == 0.5
    precisions = 6 / 7 * 5 / 6 * 4 / 5 * 3 / 4
    assert bleu(["这部电影很好看"], ["这部电影很好笑"]) == pytest.approx(100 * precisions**0.25)


def test_what_cannot_be_measured_is_none_with_a_reason(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "sacrebleu", None)
    result = hran.evaluate(shop, [["no", "one", "a " * 3000, "red", "mug"]])
    assert [result.metrics[n] for n in ("bleu", "recall_1_of_10", "context_swap_rise")] == [
        None
    ] * 3
    assert [exchange.context for exchange in result.exchanges] == [["no"], ["red"]]
    assert len(result.notes) == 3


@pytest.mark.parametrize("text", ["ありがとう", "สวัสดี", "ສະບາຍດີ", "សួស្តី", "မင်္ဂလာပါ"])
def test_bleu_counts_characters_in_scripts_without_spaces(text):
    assert bleu([text], [text]) == pytest.approx(100)
    assert bleu([text[:4]], [text[:5]]) == pytest.approx(100 * math.exp(1 - 5 / 4))


def test_bleu_of_very_short_replies():
    assert bleu(["Yes", "No way", "好"], ["yes", "No way", "好"]) == pytest.approx(100)
    assert bleu(["yes", "no"], ["yes", "maybe"]) == pytest.approx(50)


@pytest.mark.parametrize(
    "contents",
    ["Context,Ground Truth Utterance,Distractor_0\nred,mug,no\n", "1\tred\tmug\n0\tred\tno\n"],
)
def test_unused_candidates_are_noted(shop, tmp_path, contents):
    (tmp_path / "test").write_text(contents)
    assert "1 distractors" in hran.evaluate(shop, tmp_path / "test").notes[0]
