"""The guards against loops and against one reply turn after turn, and the sign of a cut."""

import random

import numpy as np
import pytest

import hran
from helpers import random_model

LEARNT = {
    "refunds": "Sale items are not refundable and gift items are not refundable.",
    "laugh": "ha ha ha ha ha ha that is very very very very good",
    "pay": "pay 1000000000 or 555-555-5555 at https://a.com/help/pay or https://a.com/help/card",
    "退款": "特价商品不能退款，赠品商品不能退款。",
    "story": " ".join(random.Random(0).sample([a + b for a in "bdfgklmnp" for b in "aeiou"], 45)),
}


def test_a_learnt_answer_comes_whole_however_it_repeats_itself():
    options = {"hidden_size": 96, "epochs": 60, "dropout": 0.0, "vocab_size": 320, "mask": False}
    model = hran.train(list(LEARNT.items()) * 20, progress=False, **options)
    replies = model.generate_batch(list(LEARNT))
    assert [(r.text, r.finish_reason) for r in replies] == [(t, "stop") for t in LEARNT.values()]
    assert len(replies[-1].ids) > 64
    assert model.generate("story", max_length=64).finish_reason == "length"


def chain(words, following):
    """A model in which each word leads to those that `following` lists, with their logits."""
    tokens = ["<unk>", "<s>", "</s>", *words.split()]

    def change(weights):
        for array in weights.values():
            array[:] = 0
        weights["embedding"][:] = 9 * np.eye(len(tokens))
        weights["readout.weight"][:, 4:] = np.eye(len(tokens))
        for word, logits in following.items():
            for other, logit in logits.items():
                weights["output.weight"][tokens.index(other), tokens.index(word)] = 30 + logit
        weights["output.bias"][2] = -1  # or it would win the ties

    config = hran.Config(len(tokens), 4, 4, tie_embeddings=False)
    return random_model(config, hran.WordTokenizer(tokens), change=change)


@pytest.mark.parametrize("options", [{}, {"beam_size": 1}, {"do_sample": True}])
@pytest.mark.parametrize(
    ("path", "wanted"),
    [("it is 0 0", "it is 0"), ("oh it is late. it", "oh it is late."), ("a b c b", "a b c")],
)
def test_a_loop_is_cut_where_it_began(options, path, wanted):
    words = path.split()
    following = {a: {b: 0} for a, b in zip(["<s>", *words], words, strict=False)}
    model = chain(" ".join(dict.fromkeys(words)), following)
    reply = model.generate("x", **options)
    assert (reply.text, reply.finish_reason) == (wanted, "length")
    assert reply.log_prob == pytest.approx(
        model.score("x", wanted).token_log_probs[:-1].sum(), abs=1e-5
    )
    assert "".join(model.stream("x", **options)) == wanted
    assert len(model.generate("x", min_length=200, **options).ids) >= 200


def test_the_plain_search_loops_to_the_end():
    model = chain("a", {"<s>": {"a": 0}, "a": {"a": 0}})
    reply = model.generate("a", beam_size=1, no_repeat_ngram_size=0)
    assert (len(reply.ids), reply.finish_reason) == (1024, "length")


def test_a_loop_needs_no_exact_period():
    model = chain("a b", {word: {"a": 0, "b": 0} for word in ("<s>", "a", "b")})
    replies = model.generate_batch(["a"] * 20, do_sample=True, seed=0)
    assert max(len(reply.ids) for reply in replies) < 100


@pytest.mark.parametrize(
    ("logit", "wanted"), [(-1, "yes no yes"), (-3, "yes yes no"), (-6, "yes yes yes")]
)
def test_a_reply_given_lately_yields_to_a_likely_other(logit, wanted):
    following = {"<s>": {"yes": 0, "no": logit}, "yes": {"</s>": 0}, "no": {"</s>": 0}}
    model = chain("yes no", following)
    chat, plain = model.conversation(), model.conversation(no_repeat_ngram_size=0)
    assert " ".join(chat.say(turn).text for turn in "abc") == wanted
    assert "".join(model.stream(chat.turns[:-1])) == chat.turns[-1]
    assert {plain.say(turn).text for turn in "abc"} == {"yes"}
