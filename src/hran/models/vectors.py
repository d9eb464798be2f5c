"""A model's word vectors: a word's neighbours, and word2vec's text file."""

import re
from collections.abc import Sequence

import numpy as np

from hran.common import checks
from hran.common.arrays import Floats
from hran.common.files import StrPath, replacing
from hran.text.tokenizer import EOS, UNK, Tokenizer


def write_vectors(path: StrPath, tokens: Sequence[str], matrix: Floats) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        print(*matrix.shape, file=file)
        for token, vector in zip(tokens, matrix, strict=True):
            name = re.sub(r"\s", lambda space: f"<U+{ord(space[0]):04X}>", token)
            print(name, *(f"{x:.9g}" for x in vector.tolist()), file=file)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-30)
    return scaled


def neighbours(
    matrix: Floats, tokenizer: Tokenizer, word: str, count: int
) -> list[tuple[str, float]]:
    ids = tokenizer.encode(word)
    if len(ids) == 2 and tokenizer.spell(ids[:1]) == b" ":  # as before a Chinese word
        ids = ids[1:]
    if len(ids) != 1 or ids == [UNK]:
        parts = ", ".join(tokenizer.tokens[n] for n in ids) or "nothing"
        raise ValueError(f"{word!r} is not one token of this vocabulary; it is read as {parts}")
    rows = unit(matrix)
    cosines = (rows * rows[ids[0]]).sum(1)
    order = [n for n in np.argsort(-cosines, kind="stable").tolist() if n > EOS and n != ids[0]]
    return [
        (tokenizer.tokens[n], float(cosines[n])) for n in order[: checks.whole("count", count, 1)]
    ]
