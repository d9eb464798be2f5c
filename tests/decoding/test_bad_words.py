import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hran
from helpers import random_model, run_python

BYTES = hran.SubwordTokenizer.train(["x"])


def is_banned(text, *phrases):
    """Whether a model that can say nothing but the text, as one token, is left without a reply."""
    tokenizer = hran.WordTokenizer(["<unk>", "<s>", "</s>", "x"])
    tokenizer.spellings = [b" <unk>", b"", b"", text.encode()]
    try:
        random_model(None, tokenizer).generate("x", bad_words=phrases, max_length=1)
    except ValueError as error:
        return "leave no reply" in str(error)
    return False


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["cat", "CAT", "s", " ", ".", "é", "É", "a", "猫", "狗"]), max_size=7)
)
def test_banned_words_are_whole_words_where_a_script_has_them(pieces):
    text, letter = "-" + "".join(pieces), "[a-zé]"
    pattern = rf"(?<!{letter})(cat|a +s|é)(?!{letter})|猫 *狗"
    assert is_banned(text, "Cat", "a  s", "é", "猫狗") == bool(re.search(pattern, text, re.I))


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (" i ’ m sorry , sir", "I'm sorry, sir"),
        ("I’M SORRY,SIR", "I'm sorry, sir"),
        ("СуперСкидка", "суперскидка"),
        ("ΟΔΌΣ", "οδός"),
        ("STRASSE", "straße"),
        ("İADE", "iade"),
        ("full\u00a0\n refund", "full refund"),
        ("ｒｅ\u00adfund", "REFUND"),
        ("ﬁnal", "final"),
        (unicodedata.normalize("NFD", "a café"), "café"),
        ("a café", unicodedata.normalize("NFD", "CAFÉ")),
        ("châ\u0323m", "chậm"),
        (unicodedata.normalize("NFD", "환불은"), "환불"),
        ("ｶﾞｽです", "ガス"),
        ("a a a b", "a a b"),
        ("𠮷野家", "𠮷野"),
    ],
)
def test_a_ban_holds_in_any_case_spacing_or_normal_form(text, phrase):
    assert is_banned(text, phrase, "other words")


@pytest.mark.parametrize(
    ("text", "phrase"), [("café", "cafe"), ("간", "가"), ("が", "か"), ("re fund", "refund")]
)
def test_another_word_is_not_banned(text, phrase):
    assert not is_banned(text, phrase)


def test_a_character_of_several_tokens_is_banned_too():
    def favour(weights):
        for byte in (0xC3, 0x89, 0xA9):  # of É and é
            weights["output.bias"][BYTES.tokens.index(f"<0x{byte:X}>")] += 20

    model = random_model(None, BYTES, change=favour)
    assert model.generate("x", max_length=2).text in "Éé"
    assert model.generate("x", max_length=2, bad_words=["é"]).text not in "Éé"


def test_a_prefix_may_hold_a_banned_word(shop):
    reply = shop.generate("i want a red mug", prefix="anything ", bad_words=["anything"])
    assert reply.text == "anything else ?"


def test_an_empty_word_and_too_many_are_refused(shop):
    for words, cause in ([" \u200b"], "empty word"), (["x" * 50_001], "at most 50,000"):
        with pytest.raises(ValueError, match=cause):
            shop.generate("hi", bad_words=words)


@pytest.mark.parametrize("letters", ["abcdefg,' ", "éжΣß.", "ﷺ환"])
def test_the_most_bad_words_take_megabytes(shop_path, letters):
    code = """
        import hran, random, resource, sys
        model, rng = hran.load(sys.argv[1]), random.Random(0)
        text = "".join(rng.choices(sys.argv[2], k=50_000)).encode()[:48_000].decode(errors="ignore")
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        model.generate("hi", bad_words=["x" + text[n : n + 40] for n in range(0, len(text), 40)])
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before >> 10)
    """
    assert int(run_python(code, shop_path, letters)) < 80
