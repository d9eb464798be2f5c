"""A tokenizer's part of the model file."""

from typing import Any

import numpy as np

from hran.runtime.tensor_file import ModelFile, Tensors
from hran.text.details import Details
from hran.text.subwords import SubwordTokenizer
from hran.text.tokenizer import Tokenizer
from hran.text.words import WordTokenizer

TOKENIZERS = {kind.kind: kind for kind in (SubwordTokenizer, WordTokenizer)}
VOCABULARY = "tokenizer/vocabulary"


def parts_of(tokenizer: Tokenizer) -> tuple[dict[str, Any], Tensors]:
    settings: dict[str, Any] = {
        "kind": tokenizer.kind,
        "lowercase": tokenizer.lowercase,
        "mask": tokenizer.mask,
    }
    settings["details"] = tokenizer.details and tokenizer.details.to_json()
    return settings, {VOCABULARY: np.frombuffer(tokenizer.to_bytes(), np.uint8)}


def tokenizer_in(file: ModelFile) -> Tokenizer:
    settings = dict(file.description["tokenizer"])
    if settings.get("details") is not None:
        settings["details"] = Details.from_json(settings["details"])
    return TOKENIZERS[settings.pop("kind")].from_bytes(file[VOCABULARY].tobytes(), **settings)
