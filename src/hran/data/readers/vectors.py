"""Word vectors in word2vec's and GloVe's text files."""

import re
from collections.abc import Collection

import numpy as np

from hran.common.arrays import Floats
from hran.common.files import StrPath
from hran.data.readers.source import open_source
from hran.text.tokenizer import EOS, Tokenizer

_CUT = "the file may be truncated"


def read_vectors(path: StrPath, wanted: Collection[str]) -> dict[str, Floats]:
    """The wanted words' vectors. One that the file lacks takes that of another letter case."""
    exact: dict[str, Floats] = {}
    folded: dict[str, Floats] = {}
    lowered, size = {word.lower() for word in wanted}, 0
    promised = rows = last_line = 0
    last_numbers = ""
    with open_source(path) as source:
        for number, line in enumerate(source.lines(), 1):
            word, *rest = re.split("[ \t]+", line.strip(" \t"), maxsplit=1)
            if not word:
                continue
            if not size and rest and word.isdecimal() and rest[0].isdecimal():
                promised, size = int(word), int(rest[0])  # word2vec's header
                continue
            rows, last_line, last_numbers = rows + 1, number, "".join(rest)
            if not rest or (size and word.lower() not in lowered):
                continue
            cells = rest[0].split()
            size = size or len(cells)
            if len(cells) > size and not re.fullmatch(r"-?\d*\.\d+(e.\d+)?", cells[0]):
                continue  # GloVe has a few words with spaces in them
            try:
                vector = np.array(cells, np.float32)
            except ValueError:
                vector = np.array([], np.float32)
            if len(vector) != size or not np.isfinite(vector).all():
                raise source.error(
                    number, f"expected a word and {size} finite numbers, as text; {_CUT}"
                )
            exact.setdefault(word, vector)
            folded.setdefault(word.lower(), vector)
    if not size:
        raise ValueError(f"{source.name} has no line of a word and numbers, with spaces between")
    if rows < promised:
        raise ValueError(
            f"{source.name} has {rows:,} of the {promised:,} rows in its header; {_CUT}"
        )
    cells = last_numbers.split()
    if len(cells) < size or cells[-1].endswith(("-", "+", "e", "E")):
        raise source.error(last_line, f"the last line lacks some of its {size} numbers; {_CUT}")
    found = {w: exact.get(w, folded[w.lower()]) for w in wanted if w.lower() in folded}
    if not found:
        raise ValueError(f"{source.name} has a vector for none of the words")
    return found


def start_from_vectors(embedding: Floats, tokenizer: Tokenizer, path: StrPath) -> int:
    """Give the tokens that are words their vectors, scaled like the rest. Returns how many."""
    words = [spelling.decode(errors="ignore").strip() for spelling in tokenizer.spellings]
    vectors = read_vectors(path, set(words[EOS + 1 :]) - {""})
    ids = [n for n, word in enumerate(words) if word in vectors]
    rows = np.array([vectors[words[n]] for n in ids])
    if rows.shape[1] != embedding.shape[1]:
        raise ValueError(
            f"{path} has vectors of {rows.shape[1]} numbers, "
            f"but embedding_size is {embedding.shape[1]}"
        )
    embedding[ids] = rows * (embedding.std() / max(float(np.mean(rows**2)) ** 0.5, 1e-12))
    return len(ids)
