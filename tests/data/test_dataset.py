import pickle

import pytest

from hran import Dialogue
from hran.data.dataset import Dataset, load_texts, sentences_in
from hran.data.hiding import hide
from hran.data.holding_out import essence, hold_out
from hran.data.readers.reader import ReadOptions
from hran.data.summary import first_dialogue, summarize, summarize_hiding
from hran.data.windows import pairs
from hran.text.details import Details


def responses(speakers, speaker=None):
    dialogue = Dialogue(map(str, range(len(speakers))), speakers)
    dataset = Dataset.load([dialogue], ReadOptions(), speaker)
    return [(context[-1], response) for _, context, response in pairs(dataset.dialogues, 9)]


def test_consecutive_messages_are_joined_and_the_answering_side_is_learnt():
    speakers = ["user", "User", "Agent", "agent", "user", "bot"]
    assert responses(speakers) == [("0 1", "2 3"), ("4", "5")]
    assert responses(speakers, "USER") == [("2 3", "4")]
    assert len(responses(speakers, "all")) == 3


def test_whoever_talks_to_a_customer_answers():
    assert responses(["customer", "desk 4", "customer", "desk 7"]) == [("0", "1"), ("2", "3")]


@pytest.mark.parametrize("speakers", [["A", "B", "A"], [None] * 3])
def test_without_a_plain_side_every_turn_is_learnt(speakers):
    assert responses(speakers) == [("0", "1"), ("1", "2")]


def test_an_unknown_speaker_is_named_with_the_known():
    with pytest.raises(ValueError, match="no speaker is named 'C'; the data has A, B"):
        responses(["A", "B"], "C")


def test_held_out_dialogues_repeat_no_training_one():
    data = [[f"Hello, {n}!", f"call 555-013{copy}"] for n in range(100) for copy in range(2)]
    data += [[f"hello {n}", "call 555-0199"] for n in range(100)]
    train, valid = hold_out(data, seed=0)
    assert (len(train), len(valid)) == (285, 5)
    assert not set(map(essence, train)) & set(map(essence, valid))
    assert hold_out(data, seed=0) == (train, valid) != hold_out(data, seed=1)
    assert hold_out(data[:30], seed=0) == (data[:30], [])


def test_the_summary_masks_and_keeps_text_from_the_terminal():
    data = [Dialogue(["\x1b[2J mail a@example.com", "ok", "more"], ["user", "bot\x07", "bot\x07"])]
    dataset, details = Dataset.load(data, ReadOptions()), Details.learn([])
    parts = [summarize(dataset, detailed=True), first_dialogue(dataset, details)]
    summary = "\n".join([*parts, summarize_hiding(details, hide(details, dataset.dialogues))])
    assert r"user: \x1b[<number> mail <email>" in summary
    assert r"* bot\x07: ok more" in summary
    assert "utterances  3" in summary
    assert "<email> (1)" in summary
    assert all(map(str.isprintable, summary.split("\n")))


def test_a_dialogue_is_a_sequence_of_strings():
    dialogue = Dialogue(["a", "", "好\0"], ["x", None, "y"])
    assert (len(dialogue), dialogue[-1], dialogue[1:].speakers) == (3, "好\0", (None, "y"))
    assert dialogue == ["a", "", "好\0"]
    assert list(Dialogue([])) == []


def test_what_is_context_only_is_never_a_response():
    speakers = ["user", "user", "bot", "bot", "bot", "user", "bot"]
    dialogue = Dialogue(list("abcdefg"), speakers, context_only=[1, 2, 3])
    dataset = Dataset.load([pickle.loads(pickle.dumps(dialogue))], ReadOptions())
    found = [(context, response) for _, context, response in pairs(dataset.dialogues, 2)]
    assert found == [(["a b", "c d"], "e"), (["e", "f"], "g")]
    assert "weight 0    2 turns" in summarize(dataset)
    assert [response for *_, response in pairs([dialogue[2:]], 1)] == ["e", "f", "g"]
    assert sentences_in(load_texts([dialogue], ReadOptions())[0]) == ["a", "e", "f", "g"]
    with pytest.raises(ValueError, match="other than those of weight 0"):
        Dataset.load([dialogue[:4]], ReadOptions())
