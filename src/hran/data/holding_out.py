"""Sets validation data aside, so that none of it repeats the training data."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

from hran.text.masking import mask
from hran.text.tokenizer import gist

HELD_OUT_SHARE = 0.05
LEAST_HELD_OUT, MOST_HELD_OUT = 5, 1000
LEAST_TO_HOLD_OUT_FROM = 20  # different dialogues


def essence(example: str | Sequence[str]) -> str:
    """What is left without case, spacing, punctuation and masked details. Repeats share it."""
    text = example if isinstance(example, str) else " ".join(example)
    return gist(mask(text))


def hold_out(examples: list[Any], seed: int) -> tuple[list[Any], list[Any]]:
    """Split off some examples for validation, none of which repeats one that is left to train on.

    Those with the fewest copies go first, since every copy has to leave the training data.
    """
    keys = [hash(essence(example)) for example in examples]
    copies = Counter(keys)
    if len(copies) < LEAST_TO_HOLD_OUT_FROM:
        return examples, []
    distinct = list(copies)
    random.Random(seed).shuffle(distinct)
    count = min(MOST_HELD_OUT, max(LEAST_HELD_OUT, int(HELD_OUT_SHARE * len(distinct))))
    held = set(sorted(distinct, key=copies.__getitem__)[:count])
    valid = {key: example for key, example in zip(keys, examples, strict=True) if key in held}
    train = [example for key, example in zip(keys, examples, strict=True) if key not in held]
    return train, list(valid.values())
