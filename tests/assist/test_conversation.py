import pickle

import pytest

import hran
from helpers import random_model
from hran.networks import dialogue_network


@pytest.mark.parametrize("setting", [{}, {"word_attention": False}, {"flat_context": True}])
def test_it_replies_as_generate_does_however_long_it_runs(setting):
    model = random_model(hran.Config(12, 20, 9, 3, **setting))
    chat, turns = model.conversation(max_length=5), []
    for n in range(3, 9):
        turns.append(f"w{n} w{n + 9}")
        reply = chat.say(turns[-1])
        assert reply == model.generate(turns, max_length=5)
        turns.append(reply.text)
    assert chat.turns == tuple(turns)


def test_it_encodes_each_turn_once(monkeypatch):
    encoded, encode = [], dialogue_network.encode
    monkeypatch.setattr(
        dialogue_network, "encode", lambda job, *new: encoded.append(new[0]) or encode(job, *new)
    )
    chat = random_model().conversation()
    for n in range(3, 20):
        chat.add(f"w{n}")
        chat.suggest()
    assert encoded == [[n, 2] for n in range(3, 20)]


def test_an_app_records_what_was_really_sent(shop):
    chat = shop.conversation()
    chat.add("i want a pink rug")
    assert chat.suggest().text == "anything else ?"
    chat.add("anything else ?")
    chat.add("no thanks")
    assert "".join(chat.stream()) == "one pink rug then"
    assert chat.rank(["one red rug then", "one pink rug then"])[0].index == 1
    chat.reset()
    with pytest.raises(ValueError, match="context is empty"):
        chat.suggest()


def test_it_pickles_and_goes_on(shop):
    chat = shop.conversation(beam_size=2)
    chat.say("i want a pink rug")
    twin = pickle.loads(pickle.dumps(chat))
    assert (twin.say("no thanks"), twin.turns) == (chat.say("no thanks"), chat.turns)


def test_a_failed_turn_is_not_recorded():
    chat = random_model().conversation()
    with pytest.raises(ValueError, match="beam_size"):
        chat.say("w3", beam_size=0)
    assert chat.turns == ()


def test_it_follows_a_model_that_is_trained_meanwhile():
    model = random_model()
    chat = model.conversation()
    chat.say("w3")
    model.fit([["w3", "w4"]], progress=False)
    assert chat.suggest() == model.generate(chat.turns)
