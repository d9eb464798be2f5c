import pytest

import hran
from helpers import assert_same_weights, shop_dialogues, write_eou
from hran.recipes import defaults

QUICK = {"hidden_size": 16, "epochs": 1, "progress": False}


@pytest.mark.parametrize("tokenizer", ["word", "subword"])
def test_private_details_reach_neither_the_file_nor_a_reply(tmp_path, tokenizer):
    data = [["how do i reach you", "mail zebra@example.com or call 415-555-0132"]] * 30
    options = QUICK | {"epochs": 100, "hidden_size": 48, "tokenizer": tokenizer}
    hran.train(data, output=tmp_path / "m", **options)
    assert not any(part in (tmp_path / "m").read_bytes() for part in (b"zebra", b"-0132"))
    model = hran.load(tmp_path / "m")
    assert model.generate("how do i reach you").text == "mail <email> or call <phone>"
    assert model.generate("it is a@example.org").ids == model.generate("it is <email>").ids
    assert hran.train(data, mask=False, **options).generate("how do i reach you").text == data[0][1]


@pytest.mark.parametrize("tokenizer", ["word", "subword"])
@pytest.mark.parametrize(
    "turns",
    [
        ["hi", "yes", "zebra " * 3000, "no"],
        ["zebra " * 50, "a " * 3000],
        ["hi", "yes", "zebra " * 50],
        ["hi", "zebra a,b,c,d,e,f,g,h,i,j,k " * 1100],
    ],
    ids=["too long", "its context", "never answered", "long in subwords"],
)
def test_a_turn_that_is_not_learnt_from_adds_no_token(tokenizer, turns):
    data = [hran.Dialogue(d, (["user", "bot"] * 2)[: len(d)]) for d in [*shop_dialogues(), turns]]
    model = hran.train(data, valid=data[:1], tokenizer=tokenizer, **QUICK)
    assert not any("zeb" in token for token in model.tokenizer.tokens)


def test_nothing_is_overwritten_unless_asked(tmp_path):
    data, output = write_eou(tmp_path / "data.txt", shop_dialogues()), tmp_path / "m"
    for existing in (output, tmp_path / "m.checkpoint"):
        existing.write_text("precious")
        with pytest.raises(FileExistsError, match="overwrite"):
            hran.train(data, output=output, **QUICK)
        assert existing.read_text() == "precious"
        existing.unlink()
    for options in ({"output": data}, {"log": data}):
        with pytest.raises(ValueError, match="named twice"):
            hran.train(data, overwrite=True, **options, **QUICK)
    output.touch()
    assert_same_weights(hran.train(data, output=output, overwrite=True, **QUICK), hran.load(output))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.txt", "m"]


@pytest.mark.parametrize("output", ["absent/m", "."])
def test_an_unwritable_output_fails_before_the_data_is_read(tmp_path, output):
    with pytest.raises(OSError, match=r"absent/m|Is a directory"):
        hran.train(tmp_path / "no data", output=tmp_path / output, overwrite=True)


def test_fine_tuning_learns_more_and_leaves_the_original(shop, shop_path):
    data = [["i want a red lamp", "no red lamp"]] * 30
    tuned = hran.train(data, init=shop_path, progress=False)
    assert tuned.generate(data[0][0]).text == data[0][1] != shop.generate(data[0][0]).text
    assert tuned.tokenizer.tokens == shop.tokenizer.tokens
    with pytest.raises(ValueError, match="hidden_size cannot change"):
        hran.train(data, init=shop, hidden_size=8)


def test_the_summary_the_curve_and_the_callback(tmp_path, capsys):
    data = [hran.Dialogue(d, ["user", "bot"] * 2) for d in shop_dialogues()] + [["a", "b " * 3000]]
    epochs = []
    options = QUICK | {"progress": True, "plot": tmp_path / "curve.png", "callback": epochs.append}
    assert hran.train(data, **options).history == epochs
    shown = capsys.readouterr().err
    assert all(
        part in shown for part in ("only those of bot", "5 held out", "left out 1 utterances")
    )
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_papers_preset_gives_way_to_what_is_asked():
    sizes = {"hidden_size": 8, "embedding_size": 6, "attention_size": 7}
    model = hran.train(shop_dialogues(), preset="paper", epochs=2, progress=False, **sizes)
    assert model.config == hran.Config(6, 8, 7, max_context=4, tie_embeddings=False)
    assert (model.tokenizer.kind, model.history[0].learning_rate) == ("word", 1.0)
    assert defaults.PAPER["hidden_size"] == 1000


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="'hiden_size'"):
        hran.train(shop_dialogues(), hiden_size=8)


@pytest.mark.parametrize(("tokens", "rate"), [(250, 2.5e-3), (2250, 7.5e-3), (32_000, 0.01)])
def test_the_rate_goes_with_the_root_of_the_batchs_size(tokens, rate):
    options = QUICK | {"hidden_size": 256, "schedule": "halving", "batch_tokens": tokens}
    history = hran.train(shop_dialogues(), **options | {"epochs": 2}).history
    assert history[-1].learning_rate == pytest.approx(rate)
