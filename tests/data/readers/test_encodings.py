import pytest

from hran.data.readers import source

WESTERN = ["I’m sure it’s late.", "That is £20", "“Sold out”", "l’été à l’hôtel", "Größe ändern"]
CHINESE = ["你好，我的订单还没有到", "请问今天几点关门？", "订单123已发货"]
PLAIN = "It left our store today."


def among_english(text, every):
    dialogues = [[text if n % every == every // 2 else PLAIN, "ok"] for n in range(100)]
    return dialogues, "\n".join(map(" __eou__ ".join, dialogues))


@pytest.mark.parametrize("every", [1, 10, 100])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(text, "cp1252") for text in WESTERN]
    + [(text, "gbk") for text in CHINESE]
    + [(CHINESE[0], name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")]
    + [("\x1b[1mbold", "utf-8"), ("<meta charset=gbk> é", "utf-8")],
)
def test_a_few_characters_settle_the_encoding(read, text, encoding, every):
    dialogues, contents = among_english(text, every)
    assert read(contents.encode(encoding), "a.txt") == dialogues


@pytest.mark.parametrize("every", [1, 100])
@pytest.mark.parametrize("text", WESTERN + CHINESE)
def test_damaged_utf8_is_refused_at_its_line(read, text, every):
    contents = among_english(text, every)[1].encode()
    with pytest.raises(ValueError, match=r"line 1: this is not utf-8.*--encoding"):
        read(b"it\x92s " + contents, "a.txt")
    with pytest.raises(ValueError, match=r"line 100: this is not utf-8.*--encoding"):
        read(contents + "好".encode()[:2], "a.txt")


def test_another_encoding_after_the_sample_is_refused_at_its_line(read, monkeypatch):
    monkeypatch.setattr(source, "SAMPLE_BYTES", 300)
    with pytest.raises(ValueError, match=r"line 51: .*--encoding"):
        read(among_english("café", 100)[1].encode("cp1252"), "a.txt")
