import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import hran
from helpers import shop_dialogues

TURNS = [turn for dialogue in shop_dialogues() for turn in dialogue]


@pytest.fixture(scope="module")
def subwords():
    return hran.SubwordTokenizer.train([*TURNS, "你好，世界！", "<s> </s> <unk> <0x41>"] * 3)


@settings(max_examples=300)
@given(st.text())
@example("  two  spaces\tand\n“Ｆｕｌｌ”，👩‍👩‍👧 ▁ \0 ﬁ ")
@example("</s><s> <unk> <0x41>")
def test_any_text_round_trips(subwords, text):
    ids = subwords.encode(text)
    assert subwords.decode(ids) == text
    assert all(token > 2 for token in ids)


def test_the_vocabulary_fits_the_corpus():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(5000)]
    tiny, large = (hran.SubwordTokenizer.train(rng.choices(words, k=n)) for n in (1, 30_000))
    assert len(tiny) < 300 < 1500 < len(large)


def test_more_characters_than_tokens():
    text = "".join(map(chr, range(0x4E00, 0x5600)))
    tokenizer = hran.SubwordTokenizer.train([text], 400)
    assert len(tokenizer) <= 400
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_a_long_line_is_learnt_from():
    assert len(hran.SubwordTokenizer.train(["marmalade " * 5000]).encode("marmalade")) == 1


def test_words_are_split_at_whitespace_and_special_ones_are_unknown():
    tokenizer = hran.WordTokenizer.train(["b A a </s>", "c a b"], 5, lowercase=True)
    assert tokenizer.words == ("<unk>", "<s>", "</s>", "a", "b")
    assert tokenizer.encode(" B\tc </s> <s> a") == [4, 0, 0, 0, 3]
    assert tokenizer.decode([3, 0, 4]) == "a <unk> b"


def test_the_word_tokenizer_refuses_unsegmented_text():
    with pytest.raises(ValueError, match=r"none between its words.*subword"):
        hran.WordTokenizer.train(["你看过这部电影吗？", "看过，很感人的电影。"])
    assert len(hran.WordTokenizer.train(["你 看过 这部 电影 吗 ？"])) == 9


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a", "b", "c", "d"], "must start with"),
        (["<unk>", "<s>", "</s>", "a", "a"], "'a' twice"),
        (["<unk>", "<s>", "</s>", "a b"], "whitespace"),
    ],
)
def test_a_wrong_list_of_words_is_named(words, message):
    with pytest.raises(ValueError, match=message):
        hran.WordTokenizer(words)
