import math
import sys

import pytest

import hran
from helpers import random_model, shop_dialogues
from hran.assist import ranking
from hran.recipes.evaluation import Exchange
from hran.recipes.metrics import bleu, distinct, words
from hran.recipes.search_baseline import TfIdfSearch


def test_a_model_that_knows_the_answers(shop):
    data = [hran.Dialogue(d, ["user", "clerk", "buyer", "agent"]) for d in shop_dialogues()]
    hran.calibrate(shop, data)
    result = hran.evaluate(shop, data, train=data)
    assert result.notes == ["only the turns of agent count"]
    assert result.exchanges[0] == Exchange(list(data[0][:3]), data[0][3], data[0][3])
    metrics = result.metrics
    assert metrics["perplexity"] < 1.5
    assert metrics["bleu"] == pytest.approx(100)
    assert (metrics["responses"], metrics["mean_length"], metrics["recall_1_of_10"]) == (54, 4, 1)
    assert metrics["distinct_1"] == (2 + 6 + 9) / (4 * 54)
    assert metrics["distinct_2"] == (6 + 54 + 9) / (3 * 54)
    assert metrics["context_swap_rise"] > 1
    for name in ["usable_first", "all_differ", "shown", "usable_when_shown", "search_usable_first"]:
        assert metrics[name] == 1, name
    assert metrics["calibration_error"] < 0.1
    assert metrics["keys_saved"] > 0.7
    assert (metrics["invented_numbers"], metrics["repeated_numbers"]) == (0, None)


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
    assert len(result.notes) == 5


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


def ranked_by_length(monkeypatch):
    def rank(occasions, offers, every, by):
        orders = ([hran.Ranked(t, n, -len(t), 0) for n, t in enumerate(offer)] for offer in offers)
        return [sorted(order, key=lambda each: -each.score) for order in orders]

    monkeypatch.setattr(ranking, "rank", rank)


def test_doubans_figures(shop, tmp_path, monkeypatch):
    ranked_by_length(monkeypatch)
    right = {"red": {1, 3}, "blue": {6}, "pink": set(), "black": set(range(1, 11))}
    rows = (f"{int(n in right[c])}\t{c}\t{'a' * n}\n" for c in right for n in range(10, 0, -1))
    (tmp_path / "test").write_text("".join(rows))
    result = hran.evaluate(shop, tmp_path / "test")
    assert "for 2 contexts" in result.notes[0]
    expected = {"recall_1_of_10": 1 / 4, "recall_2_of_10": 1 / 4, "recall_5_of_10": 1 / 2}
    expected |= {"map": (5 / 6 + 1 / 6) / 2, "mrr": (1 + 1 / 6) / 2, "precision_at_1": 1 / 2}
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)


def test_ubuntus_figures_count_a_tie_as_a_loss(shop, tmp_path, monkeypatch):
    ranked_by_length(monkeypatch)
    header = ["Context", "Ground Truth Utterance", *(f"Distractor_{n}" for n in range(9))]
    rows = [header, ["red __eou__ __eot__", "a __eou__", *"bbbbbbbbb"], ["blue", "a", *["bb"] * 9]]
    (tmp_path / "test.csv").write_text("\n".join(map(",".join, rows)))
    metrics = hran.evaluate(shop, tmp_path / "test.csv").metrics
    assert (metrics["recall_5_of_10"], metrics["mrr"]) == (0.5, pytest.approx((1 / 10 + 1) / 2))


def test_the_search_finds_the_nearest_context_but_not_in_its_own_dialogue():
    asked = ["my lamp broke", "my lamp is late", "my rug is late", "hello"]
    search = TfIdfSearch([(n, [turn], f"reply{n}") for n, turn in enumerate(asked)])
    assert [s.text for s in search.suggestions(["my lamp is late"])] == [
        "reply1",
        "reply2",
        "reply0",
    ]
    assert search.suggestions(["my lamp is late"])[0].confidence == pytest.approx(1)
    assert search.suggestions(["my lamp is late"], without=1)[0].text == "reply2"
    assert [s.confidence for s in search.suggestions(["unheard"])] == [0, 0, 0]
