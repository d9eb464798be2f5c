"""The rules on a reply's text: whole characters, banned words and prefixes."""

import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hran
from helpers import random_model, shop_dialogues
from hran.decoding import automata


@pytest.fixture(scope="module")
def babbler():
    """Most of its tokens are single bytes, and it has learnt nothing."""
    turns = [turn for dialogue in shop_dialogues() for turn in dialogue] + ["你好，世界"] * 9
    return random_model(None, hran.SubwordTokenizer.train(turns))


def accepts(automaton, data):
    state = 0
    for byte in data:
        if (state := automaton.moves[state, byte]) < 0:
            return False
    return automaton.needs[state] == 0


@settings(max_examples=400)
@given(st.binary(max_size=5) | st.text(" \t\u3000\u00a0\u2003、a好😀", max_size=3).map(str.encode))
def test_whole_text_is_utf8_that_is_not_blank(data):
    wanted = False
    with suppress(UnicodeDecodeError):
        wanted = bool(data.decode().strip()) and not re.search(b"[\0-\x08\x0b-\x1f\x7f]", data)
    assert accepts(automata.whole_text(), data) == wanted


@given(seed=st.integers(0, 999), most=st.integers(1, 9), sample=st.booleans())
def test_replies_are_whole_and_streams_add_up_to_them(babbler, seed, most, sample):
    options = {"max_length": most, "seed": seed} | (
        {"do_sample": True, "top_k": 0} if sample else {}
    )
    reply = babbler.generate(f"hello {seed}", **options)
    assert babbler.tokenizer.spell(reply.ids).decode().removeprefix(" ") == reply.text
    assert reply.text.strip()
    assert "".join(babbler.stream(f"hello {seed}", **options)) == reply.text


def test_a_stream_comes_token_by_token(shop):
    context = ["i want a red mug", "anything else ?", "no thanks"]
    assert list(shop.stream(context, beam_size=1)) == ["one", " red", " mug", " then"]


def test_a_banned_word_gives_way_to_another(shop):
    context = ["i want a red mug", "anything else ?", "no thanks"]
    reply = shop.generate(context, bad_words=["RED"])
    assert not any("red" in r.text.split() for r in (reply, *reply.alternatives))
    assert shop.generate(context).text.startswith("one red")
    assert reply.text.startswith("one ")


@pytest.mark.parametrize("tokenizer", ["word", "subword"])
def test_a_prefix_is_completed_from_any_letter(tokenizer):
    reply = "Your parcel 包裹 leaves tomorrow morning"
    data = [["where is it", reply], ["where else", "You may leave today"]] * 10
    options = {"hidden_size": 32, "epochs": 80, "dropout": 0.0, "progress": False}
    model = hran.train(data, tokenizer=tokenizer, **options)
    for n in range(len(reply) + 1):
        assert model.generate("where is it", prefix=reply[:n]).text == reply, reply[:n]
    assert model.generate("where is it", prefix="Zürich  Ünknown").text.startswith(
        "Zürich  Ünknown"
    )
