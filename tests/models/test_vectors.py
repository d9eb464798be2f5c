import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hran
from helpers import random_model, shop_dialogues
from hran.data.readers.vectors import read_vectors
from hran.recipes.metrics import embedding_metrics


@pytest.mark.parametrize("matrix", ["embedding", "output"])
def test_exported_vectors_read_back_exactly(tmp_path, matrix):
    model = random_model(hran.Config(5, 6, 7, tie_embeddings=False))
    model.export_vectors(tmp_path / "v.txt", matrix=matrix)
    assert (tmp_path / "v.txt").read_text().startswith("40 5\n<unk> ")
    found = read_vectors(tmp_path / "v.txt", model.tokenizer.tokens)
    wanted = model.weights["embedding" if matrix == "embedding" else "output.weight"]
    assert_array_equal([found[token] for token in model.tokenizer.tokens], wanted)


def test_glove_as_people_save_it(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text(
        "\ufeffRed 1 2\r\n\r\nred\t3\t4 \r\nat name@host 0.5 0.5\r\nMUG 5 6\r\n", "utf-8"
    )
    found = read_vectors(path, ["red", "Red", "mug", "at", "cup"])
    assert {w: v.tolist() for w, v in found.items()} == {
        "red": [3, 4],
        "Red": [1, 2],
        "mug": [5, 6],
    }
    path.write_text("red 1 2\nmug 3\n")
    with pytest.raises(ValueError, match="line 2: expected a word and 2 finite numbers"):
        read_vectors(path, ["mug"])
    path.write_text("red,1,2\nmug,3,4\n")
    with pytest.raises(ValueError, match="with spaces between"):
        read_vectors(path, ["mug"])


def test_embeddings_start_from_vectors(tmp_path):
    (tmp_path / "v.txt").write_text("red 1 2 2 0\nmug 0 -3 0 0\n")
    options = {"vectors": tmp_path / "v.txt", "tokenizer": "word", "epochs": 1, "progress": False}
    model = hran.train(shop_dialogues(), hidden_size=4, learning_rate=1e-9, **options)
    red, mug = model.weights["embedding"][model.tokenizer.encode("red mug")]
    assert_allclose([red / red[0], mug / red[0]], [[1, 2, 2, 0], [0, -3, 0, 0]], 0, 1e-5)
    with pytest.raises(ValueError, match="vectors of 4 numbers, but embedding_size is 8"):
        hran.train(shop_dialogues(), hidden_size=8, **options)


def test_the_embedding_metrics_by_hand():
    vectors = {"a": np.array([1.0, 0]), "b": np.array([0, -2.0]), "c": np.array([3.0, 4])}
    found = embedding_metrics([["a", "b", "?"], ["?"], ["a"]], [["c"], ["a"], ["?"]], vectors)
    opposed = (1 * 3 - 2 * 4) / (5**0.5 * 5)
    assert_allclose(list(found.values()), np.array([opposed, opposed, (-0.1 + 0.6) / 2]) / 2)


def test_neighbours_are_by_cosine():
    def place(weights):
        weights["embedding"][:] = [[1, 0], [1, 0], [1, 0], [2, 0], [0, 5], [30, 40], [-1, 0]]

    model = random_model(hran.Config(2, 2, 2), 7, change=place)
    assert model.neighbours("w3", 2) == [("w5", pytest.approx(0.6)), ("w4", 0)]
    with pytest.raises(ValueError, match="not one token"):
        model.neighbours("purple")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("3 2\nred 1 2\nmug 3 4\n", "2 of the 3 rows"),
        ("3 2\n", "0 of the 3 rows"),
        ("2 2\nred 1 2\nmug 3", "line 3: the last line"),
        ("red 1 2\nmug 3 -", "line 2: the last line"),
        ("red 1 2\nmu", "line 2: the last line"),
        ("1 3\nred 1 2", "line 2: expected a word and 3"),
    ],
)
def test_a_truncated_file_is_refused(tmp_path, contents, message):
    (tmp_path / "v.txt").write_text(contents)
    with pytest.raises(ValueError, match=f"{message}.*truncated"):
        read_vectors(tmp_path / "v.txt", ["red"])
