"""All that differs between training on dialogues and on sentences."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hran.assist.assistant import HRAN
from hran.common.files import StrPath
from hran.data.dataset import Dataset, load_texts, paths_in, sentences_in
from hran.data.readers.reader import ReadOptions
from hran.data.summary import summarize, summarize_sentences
from hran.models.language_model import LanguageModel
from hran.models.model import Model
from hran.networks.config import Config, LanguageModelConfig
from hran.recipes.defaults import FOR_DIALOGUES, FOR_SENTENCES, Defaults
from hran.recipes.options import LanguageTrainOptions, TrainOptions

Read = tuple[list[Any], Callable[[], str]]  # dialogues, and a function that sums them up


@dataclass(frozen=True)
class Kind:
    model: type[Model[Any, Any]]
    options: Any
    defaults: Defaults
    examples: str  # what they are called
    config: Callable[[dict[str, Any]], Any]  # from the sizes that were named
    files: Callable[[Any], list[StrPath]]  # that some data names
    read: Callable[[Any, ReadOptions, str | None], Read]
    examples_in: Callable[[list[Any]], list[Any]]  # in those dialogues, each as a dialogue


def _dialogue_config(sizes: dict[str, Any]) -> Config:
    """The other sizes follow the hidden size, and it copies."""
    hidden = sizes.get("hidden_size", FOR_DIALOGUES.hidden_size)
    usual = dict.fromkeys(("embedding_size", "hidden_size", "attention_size"), hidden)
    return Config(**usual | {"copy": True} | sizes)


def _sentence_config(sizes: dict[str, Any]) -> LanguageModelConfig:
    """Embeddings are tied wherever they can be."""
    hidden = sizes.get("hidden_size", FOR_SENTENCES.hidden_size)
    tied = sizes.get("embedding_size", hidden) == hidden
    usual = {"hidden_size": hidden, "embedding_size": hidden, "tie_embeddings": tied}
    return LanguageModelConfig(**usual | sizes)


def _read_dialogues(data: Any, options: ReadOptions, speaker: str | None) -> Read:
    dataset = Dataset.load(data, options, speaker)
    return dataset.dialogues, partial(summarize, dataset)


def _read_sentences(data: Any, options: ReadOptions, _speaker: str | None) -> Read:
    texts, readings = load_texts(data, options)
    return texts, lambda: summarize_sentences(len(sentences_in(texts)), readings)


DIALOGUES = Kind(
    HRAN,
    TrainOptions,
    FOR_DIALOGUES,
    "dialogues",
    _dialogue_config,
    paths_in,
    _read_dialogues,
    list,
)
SENTENCES = Kind(
    LanguageModel,
    LanguageTrainOptions,
    FOR_SENTENCES,
    "sentences",
    _sentence_config,
    partial(paths_in, strings_are_paths=False),
    _read_sentences,
    lambda dialogues: [(sentence,) for sentence in sentences_in(dialogues)],
)
