"""A context as ids, and the texts that follow it: a response, or the start of one."""

from __future__ import annotations

from collections.abc import Sequence

from hran.text.stand_ins import Cast
from hran.text.tokenizer import Tokenizer, encode_utterance


class Passage:
    """`given` is the text of each stand-in that a reply may hold, by id, if the model `copies`."""

    def __init__(self, tokenizer: Tokenizer, turns: Sequence[str], copies: bool) -> None:
        self.tokenizer, self.cast = tokenizer, Cast(tokenizer.details, turns)
        self.context = [encode_utterance(tokenizer, turn, True) for turn in self.cast.turns]
        self.given: dict[int, str] = {}
        if copies and self.cast.spellings:
            size = len(tokenizer)
            stand_ins = {token for ids in self.context for token in ids if token >= size}
            self.given = {token: self.cast.spellings[token - size] for token in sorted(stand_ins)}

    def response(self, text: str) -> list[int]:
        """Its ids, with `</s>`."""
        return self.after(self.cast.hide(text))

    def after(self, hidden: str) -> list[int]:
        """`response`, for a text that is hidden already."""
        return self.tokenizer.as_response(encode_utterance(self.tokenizer, hidden), self.given)
