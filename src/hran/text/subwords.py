"""SentencePiece subwords, set up so that any text comes back from its ids unchanged."""

import io
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import sentencepiece

from hran.common import checks
from hran.text.details import Details
from hran.text.stand_ins import BLANKS
from hran.text.tokenizer import BOS, EOS, SPECIAL_TOKENS, UNK, Tokenizer, learnable

SPACE = "\u2581"  # how SentencePiece writes a space
RESERVED = len(SPECIAL_TOKENS) + len(BLANKS) + 256  # the rest are bytes, for any character
LEAST = RESERVED + 16
LARGEST_DEFAULT = 16_000
SAMPLE_CHARACTERS = 4_000_000  # the vocabulary is learnt from a sample of about this size
LONGEST_PIECE_OF_TEXT = 1000  # characters; SentencePiece skips long lines, so they are cut


class SubwordTokenizer(Tokenizer):
    """`model` is a serialised SentencePiece model that `train` made."""

    kind = "subword"
    gap = ""

    def __init__(
        self,
        model: bytes,
        *,
        lowercase: bool = False,
        mask: bool = False,
        details: Details | None = None,
    ) -> None:
        self._model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        tokens = self._processor.id_to_piece(list(range(self._processor.get_piece_size())))
        super().__init__(tokens, lowercase, mask, details)
        self._first_byte = self._processor.piece_to_id("<0x00>")
        if self.tokens[:3] != SPECIAL_TOKENS or self._first_byte == UNK:
            raise ValueError("this SentencePiece model was not made by SubwordTokenizer.train")

    def _split(self, text: str) -> list[int]:
        if not text:
            return []
        first, *rest = text.encode().split(SPACE.encode())  # a typed one is no space
        ids: list[int] = self._processor.encode(first)
        for part in rest:
            ids += [self._first_byte + byte for byte in SPACE.encode()]
            ids += self._processor.encode(part)
        return ids

    def _spelling(self, token: int) -> bytes:
        if 0 <= token - self._first_byte < 256:
            return bytes([token - self._first_byte])
        return b"" if token in (BOS, EOS) else self.tokens[token].replace(SPACE, " ").encode()

    def to_bytes(self) -> bytes:
        return self._model

    @classmethod
    def from_bytes(
        cls, data: bytes, *, lowercase: bool, mask: bool, details: Details | None = None
    ) -> SubwordTokenizer:
        return cls(data, lowercase=lowercase, mask=mask, details=details)

    @classmethod
    def train(
        cls,
        texts: Iterable[str],
        vocab_size: int | None = None,
        *,
        lowercase: bool = False,
        mask: bool = False,
        details: Details | None = None,
    ) -> SubwordTokenizer:
        """By default the vocabulary grows with the square root of the text's length."""
        texts, hidden = checks.items("texts", texts, "strings"), details is not None
        sample, length = _sample(_pieces(learnable(t, lowercase, mask, hidden, "") for t in texts))
        characters = Counter("".join(sample))
        if not "".join(characters).strip():
            raise ValueError("the texts hold no words")
        if vocab_size is None:
            vocab_size = min(LARGEST_DEFAULT, LEAST + len(characters) + int(3 * length**0.5))
        checks.whole("vocab_size", vocab_size, LEAST, checks.MOST_WORDS)
        # SentencePiece gives every common character a token, and fails if they do not all fit.
        rare = characters.most_common()[(vocab_size - RESERVED) * 3 // 4 :]
        cuts = {ord(character): " " for character, _ in rare} | {ord(SPACE): " ", 0: " "}
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(piece.translate(cuts) for piece in sample),
            model_writer=model,
            vocab_size=vocab_size,
            **_SETTINGS,
        )
        return cls(model.getvalue(), lowercase=lowercase, mask=mask, details=details)


_SETTINGS: dict[str, Any] = {
    "model_type": "bpe",
    "hard_vocab_limit": False,
    "character_coverage": 0.9999,
    "byte_fallback": True,
    "split_digits": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "add_dummy_prefix": False,
    "user_defined_symbols": list(BLANKS),
    "max_sentence_length": 4 * LONGEST_PIECE_OF_TEXT,
    "num_threads": 1,
    "minloglevel": 2,
}


def _pieces(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        text = " " + text
        for start in range(0, len(text), LONGEST_PIECE_OF_TEXT):
            yield text[start : start + LONGEST_PIECE_OF_TEXT]


def _sample(pieces: Iterable[str]) -> tuple[list[str], int]:
    """An even sample that is thinned by half whenever it is full, and the length of the whole."""
    rng, share = random.Random(0), 1.0
    kept: list[str] = []
    length = kept_length = 0
    for piece in pieces:
        length += len(piece)
        if rng.random() < share:
            kept.append(piece)
            kept_length += len(piece)
            if kept_length > 2 * SAMPLE_CHARACTERS:
                kept, share = [old for old in kept if rng.random() < 0.5], share / 2
                kept_length = sum(map(len, kept))
    return kept, length
