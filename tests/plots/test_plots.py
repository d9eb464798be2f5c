import numpy as np
import pytest
from matplotlib import font_manager

import hran
from helpers import random_model
from hran.plots import plot_attention, plot_gates


def drawn(figure):
    return {text.get_text(): text for text in figure.axes[0].texts}


def test_words_are_shaded_by_weight_and_bars_are_as_long_as_theirs():
    words = [np.array([[0.8, 0.2], [0.0, 1.0]])]
    attention = hran.Attention(words, np.array([[1.0], [0.5]]), [[" a", "</s>"]], [" b", "</s>"])
    for step, weight, darker in [(None, 0.75, 1), (0, 1.0, 0)]:
        track, bar, *boxes = plot_attention(attention, step=step).axes[0].patches[:4]
        assert bar.get_width() / track.get_width() == pytest.approx(weight)
        assert np.argmin([sum(box.get_facecolor()) for box in boxes]) == darker


def test_long_utterances_wrap_and_dollars_stay_text(tmp_path):
    tokens = ["$5$", r"$\nonsense{$", "wide" * 5]
    model = random_model(None, hran.WordTokenizer(["<unk>", "<s>", "</s>", *tokens]))
    figure = plot_attention(model.attention(" ".join(tokens * 30), "$5$"), tmp_path / "a.png")
    assert set(tokens) < drawn(figure).keys()
    boxes = figure.axes[0].patches
    assert max(box.get_x() + box.get_width() for box in boxes) < figure.get_figwidth()
    assert len({box.get_y() for box in boxes}) > 5
    language_model = random_model(hran.LanguageModelConfig(4, 4), model.tokenizer)
    labels = (
        plot_gates(language_model.gates(tokens[1]), tmp_path / "g.png").axes[2].get_xticklabels()
    )
    assert [label.get_text() for label in labels] == ["<s>", tokens[1]]


def test_without_a_font_the_message_says_which_to_install(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    model = random_model(None, hran.WordTokenizer(["<unk>", "<s>", "</s>", "好", "🦊"]))
    with pytest.raises(ValueError, match=r"no installed font has 好.*fonts-noto-cjk"):
        plot_attention(model.attention("好", "好"))
    assert "U+1F98A" in drawn(plot_attention(model.attention("🦊", "🦊")))
