"""Measures of replies as text, which need no model."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from hran.common.arrays import Floats
from hran.common.extras import require
from hran.models.vectors import unit

_HAN = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
# With Thai, Lao, Tibetan, Burmese, Khmer, half-width kana and the rarer Chinese characters.
_UNSPACED = _HAN + "\u0e00-\u109f\u1780-\u17ff\uff66-\uff9f\U00020000-\U000323af"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:'[^\W{_UNSPACED}]+)*|\S")


def words(text: str) -> list[str]:
    """Words and marks, whatever the model's tokens are. In a script without spaces, characters."""
    return _WORD.findall(text.lower())


def distinct(texts: Iterable[Sequence[str]], n: int) -> float:
    grams = [tuple(text[i : i + n]) for text in texts for i in range(len(text) - n + 1)]
    return len(set(grams)) / max(1, len(grams))


def bleu(replies: Sequence[str], references: Sequence[str]) -> float:
    text = "".join(references)
    chinese = len(re.findall(f"[{_HAN}]", text)) > len(text) / 10
    metric = require("sacrebleu").BLEU(
        effective_order=True,  # or else replies of under four words would score 0
        lowercase=True,
        force=True,
        tokenize="zh" if chinese else "13a",
    )
    said, meant = (
        [re.sub(f"[{_UNSPACED}]", r" \g<0> ", text) for text in texts]
        for texts in (replies, references)
    )
    return float(metric.corpus_score(said, [meant]).score)


def embedding_metrics(
    replies: list[list[str]], references: list[list[str]], vectors: dict[str, Floats]
) -> dict[str, float | None]:
    """The means over pairs. A reply with no known word scores 0; such a reference is left out."""

    def extrema(rows: Floats) -> Floats:
        farthest: Floats = rows[np.abs(rows).argmax(0), np.arange(rows.shape[1])]
        return farthest

    scores = []
    for pair in zip(replies, references, strict=True):
        said, meant = (np.array([vectors[w] for w in text if w in vectors]) for text in pair)
        if len(said) and len(meant):
            cosines = unit(said) @ unit(meant).T
            average = unit(said.mean(0)) @ unit(meant.mean(0))
            extreme = unit(extrema(said)) @ unit(extrema(meant))
            scores.append([average, extreme, (cosines.max(0).mean() + cosines.max(1).mean()) / 2])
        elif len(meant):
            scores.append([0, 0, 0])
    names = ("embedding_average", "embedding_extrema", "embedding_greedy")
    return dict(zip(names, np.mean(scores, 0).tolist() if scores else [None] * 3, strict=True))
