"""Suggestions of a model that learnt examples/make_chats.py's log."""

import pickle
import random
import re
from itertools import combinations

import pytest

import hran
from helpers import FORMAT_1, random_model
from hran.assist import ranking
from hran.assist.likeness import USABLE, Bags

BROKEN = ["My kettle arrived broken.", "I am sorry about that. What is your order number?"]
BROKEN += ["It is order 48213377."]
REPLACED = "Thank you. A new kettle is on its way, as order 48213377."
STRANGE = ["Quelle est la capitale du Pérou ?", "Lima, je crois.", "Et sa population actuelle ?"]


def test_they_differ_repeat_the_customers_number_and_come_best_first(support):
    found = support.suggestions(BROKEN, min_confidence=0)
    assert found[0].text == REPLACED
    assert 1 > found[0].confidence > found[1].confidence > 0
    for one, other in combinations(found, 2):
        assert Bags([one.text]).against([other.text])[0, 0] < USABLE
    assert support.suggestions(BROKEN, n=1) == found[:1]


def test_the_same_input_gives_the_same_through_every_call(support):
    chat = support.conversation()
    for turn in BROKEN:
        chat.suggestions() if chat.turns else None
        chat.add(turn)
    found = support.suggestions(BROKEN)
    assert found == chat.suggestions() == pickle.loads(pickle.dumps(support)).suggestions(BROKEN)
    assert chat.complete("Thank you. A n") == support.complete(BROKEN, "Thank you. A n")


def test_a_sure_number_stays_and_a_guess_is_a_blank(support):
    assert "9:00" in support.suggestions("When do you open?")[0].text
    returning = ["Can I return my rug?", "Of course, within 30 days. Which e-mail address?"]
    (found,) = support.suggestions([*returning, "It is zed@example.org."], 1, 0)
    assert found.text == "I have sent the label to zed@example.org. Your reference is <number>."


def test_a_model_that_saw_the_numbers_does_not_guess_them():
    rng = random.Random(0)
    data = [["how much", f"it costs {rng.randrange(10, 30)} today"] for _ in range(100)]
    data += [["when", "we open at 9"]] * 50
    options = {"hidden_size": 32, "epochs": 30, "tokenizer": "word", "progress": False}
    model = hran.train(data, valid=data, mask=False, **options)
    assert model.suggestions("how much", 1, 0)[0].text == "it costs <number> today"
    assert model.suggestions("when", 1, 0)[0].text == "we open at 9"
    assert not re.search(r"\d|<", model.complete("how much", "it ").text)


def test_nothing_is_offered_for_a_strange_context_or_below_the_threshold(support):
    assert support.suggestions(STRANGE) == support.suggestions(STRANGE, among=[REPLACED]) == []
    assert support.suggestions(STRANGE, min_confidence=0)
    assert support.suggestions(BROKEN, min_confidence=1) == []


@pytest.mark.parametrize("length", [10, 11, 15, 17, 20, len(REPLACED) - 5])
def test_a_completion_is_only_what_follows(support, length):
    offer = support.complete(BROKEN, REPLACED[:length])
    assert offer.text.strip()
    assert REPLACED[length:].startswith(offer.text)
    assert 0.5 < offer.confidence < 1


def test_a_completion_stops_where_the_model_is_unsure(support):
    offer = support.complete("My lamp arrived broken.", "I am ")
    assert offer.text.strip() in (
        "sorry about that.",
        "sorry about that. What is your order number?",
    )
    assert support.complete(BROKEN, REPLACED).text == ""
    assert random_model().complete("w3", "w4 ") == hran.Suggestion("", 0)
    assert support.complete(BROKEN, " ") == support.complete(BROKEN, "")


def test_approved_replies_have_their_blanks_filled(support):
    approved = ["We open at 9:00.", "Thank you. A new kettle is on its way, as order <number>."]
    approved += ["I have sent a link to <email>."]
    found = support.suggestions(BROKEN, among=approved, min_confidence=0)
    assert [each.text for each in found][:1] == [REPLACED]
    assert approved[2] in [each.text for each in found]
    best = support.rank(BROKEN, approved)[0]
    assert (best.text, best.index) == (REPLACED, 1)
    assert best.log_prob == pytest.approx(support.score(BROKEN, REPLACED).log_prob, abs=1e-3)
    assert support.suggestions(BROKEN, among=[]) == []


def test_the_pruned_search_finds_what_a_full_ranking_does(support, support_log):
    dialogues = hran.read_dialogues(support_log)
    approved = support.candidates(each.text for each in hran.common_replies(dialogues, min_count=1))
    assert len(approved) > ranking.MOST_CONTENDERS
    for dialogue in dialogues[:20]:
        found = support.suggestions(dialogue[:3], among=approved, min_confidence=0)
        assert {s.text for s in found} == {r.text for r in support.rank(dialogue[:3], approved)[:3]}


def test_a_calibration_is_saved_and_training_makes_it_stale(support, tmp_path):
    assert support.calibration.exchanges > 30
    support.save(tmp_path / "m")
    again = hran.load(tmp_path / "m", precision="float32")
    assert again.suggestions(BROKEN) == support.suggestions(BROKEN)
    assert again.suggestions(STRANGE) == []
    again.fit([BROKEN], progress=False)
    assert again.calibration.exchanges == 0


def test_a_model_of_format_1_suggests():
    model = hran.load(FORMAT_1 / "unfinished.safetensors")
    assert model.suggestions("i want a red lamp", min_confidence=0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.suggestions("w3", n=0), ValueError, "n must be from 1 to 10"),
        (lambda m: m.suggestions("w3", min_confidence=2), ValueError, "min_confidence must be in"),
        (lambda m: m.suggestions("w3", among="w4"), TypeError, "must be a list"),
        (lambda m: m.suggestions([" "]), ValueError, "context is empty"),
        (lambda m: m.complete("w3", None), TypeError, "typed must be a string"),
        (lambda m: hran.calibrate(m, [["w3", "w4"]]), ValueError, "at least 30 responses"),
    ],
)
def test_wrong_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(random_model())
