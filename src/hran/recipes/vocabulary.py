"""Fits a run's tokenizer, to no text but what the model will learn from."""

from collections.abc import Iterator
from typing import Any

from hran.common import checks
from hran.data.dialogue import mark_responses
from hran.data.windows import places_in_use
from hran.models.tokenizer_file import TOKENIZERS
from hran.recipes.options import TrainOptions
from hran.text.details import Details
from hran.text.tokenizer import Tokenizer, is_readable


def tokenizer_for(
    examples: list[Any],
    depth: int,
    options: TrainOptions,
    base: Tokenizer | None,
    details: Details | None,
) -> Tokenizer:
    """The examples are hidden already."""
    given = base or options["tokenizer"]
    if isinstance(given, Tokenizer):
        mask = given.mask and options["mask"]
        return given.from_bytes(
            given.to_bytes(), lowercase=given.lowercase, mask=mask, details=details
        )
    if not isinstance(given, str):
        raise TypeError(f"tokenizer must be a string or an hran tokenizer, not {given!r}")
    unread: set[str] = set()

    def texts() -> Iterator[str]:
        for turns, wanted in map(mark_responses, examples):
            readable = (turn not in unread for turn in turns)
            yield from (turns[place] for place in places_in_use(wanted, readable, depth))

    while True:  # only a tokenizer can tell which turns are too long, so it may take a second one
        tokenizer = TOKENIZERS[given].train(
            texts(), options["vocab_size"], lowercase=options["lowercase"], details=details
        )
        long = {text for text in texts() if 4 * len(text) >= checks.MOST_TOKENS}
        if not (found := {text for text in long if not is_readable(tokenizer, text)}):
            return tokenizer
        unread |= found
