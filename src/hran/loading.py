"""From a model file to a model."""

from __future__ import annotations

from typing import Any

from hran.dialogue_model import HRAN
from hran.engine import resolve_precision
from hran.files import StrPath
from hran.language_model import LanguageModel
from hran.storage import FileWeights, ModelFile
from hran.text.subwords import SubwordTokenizer
from hran.text.tokenizer import Tokenizer
from hran.text.words import WordTokenizer
from hran.threads import resolve_threads
from hran.weights import Layout

MODELS: dict[str, Any] = {"hran": HRAN, "language_model": LanguageModel}
TOKENIZERS: dict[str, type[Tokenizer]] = {"subword": SubwordTokenizer, "word": WordTokenizer}


def load(path: StrPath, *, precision: str = "auto", threads: int | None = None) -> Any:
    """The `HRAN` or `LanguageModel` in a file that `save` wrote, or in a checkpoint."""
    precision, threads = resolve_precision(precision), resolve_threads(threads)
    file = ModelFile(path)
    with file.interpreting():
        model_type = MODELS[file.description["model"]]
        settings = dict(file.description["tokenizer"])
        config = model_type.config_type(**file.description["config"])
        vocabulary = file["tokenizer/vocabulary"].tobytes()
        tokenizer = TOKENIZERS[settings.pop("kind")].from_bytes(vocabulary, **settings)
        weights = FileWeights(Layout(config.shapes(len(tokenizer))), file)
        speaker = file.description["speaker"]
    model = model_type(config, tokenizer, weights=weights, precision=precision, threads=threads)
    model.speaker, model.unmasked_base = speaker, bool(file.description.get("unmasked_base"))
    return model
