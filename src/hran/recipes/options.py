"""The options of `hran.train` and `hran.train_language_model`."""

from typing import Annotated, Any, Literal

from hran.common.checks import MOST_CONTEXT, MOST_LAYERS, MOST_THREADS, MOST_UNITS, MOST_WORDS
from hran.common.files import StrPath
from hran.common.options import Option, documented
from hran.data.dataset import Data
from hran.data.hiding import DetailOptions
from hran.data.readers.reader import ReadOptions
from hran.models.model import Model
from hran.text.tokenizer import Tokenizer
from hran.training.options import FitOptions


def _size(text: str, usually: str, most: int = MOST_UNITS) -> Option:
    return Option(text, None, f"[1, {most}]", usually)


class RunOptions(DetailOptions, total=False):
    output: Annotated[
        StrPath | None, Option("Where to save the model, and beside it checkpoints.", flags="")
    ]
    overwrite: Annotated[bool, Option("Replace files that exist.", False)]
    valid: Annotated[Data | None, Option("Validation data.", usually="some is held out")]
    mask: Annotated[bool, Option("Hide names, numbers and other details from the model.", True)]
    tokenizer: Annotated[
        Literal["subword", "word"] | Tokenizer, Option("The kind to fit.", "subword")
    ]
    vocab_size: Annotated[int | None, _size("The most tokens.", "by the data's size", MOST_WORDS)]
    lowercase: Annotated[bool, Option("Read all text in lower case.", False)]
    init: Annotated[StrPath | Model[Any, Any] | None, Option("A model to fine-tune a copy of.")]
    vectors: Annotated[StrPath | None, Option("word2vec or GloVe text to start from.")]
    plot: Annotated[StrPath | None, Option("A picture of the learning curve to draw.")]
    precision: Annotated[
        Literal["auto", "float32", "bfloat16", "int16"],
        Option("Number format of the products.", "auto"),
    ]
    threads: Annotated[int | None, _size("Threads to use.", "the CPUs at hand", MOST_THREADS)]
    hidden_size: Annotated[
        int, _size("Of each GRU.", "256, or 384 for a language model, given time")
    ]
    embedding_size: Annotated[int, _size("Of each token.", "the hidden size")]
    tie_embeddings: Annotated[
        bool, Option("One matrix for input and output tokens.", usually="where they fit")
    ]


@documented
class TrainOptions(RunOptions, FitOptions, ReadOptions, total=False):
    """The keywords of `hran.train`."""

    speaker: Annotated[
        str | None, Option("Whose turns count, or 'all'.", usually="the answering side")
    ]
    preset: Annotated[Literal["paper"] | None, Option("The authors' sizes and optimiser.")]
    attention_size: Annotated[int, _size("Of both attentions.", "the hidden size")]
    max_context: Annotated[int, _size("Utterances that a reply can see.", "10", MOST_CONTEXT)]
    copy: Annotated[bool, Option("Let a reply copy from its context.", True)]
    word_attention: Annotated[bool, Option("Off, an ablation of the paper.", True)]
    utterance_attention: Annotated[bool, Option("Another; without both it is HRED.", True)]
    utterance_feedback: Annotated[bool, Option("Whether word attention sees l[i+1].", True)]
    flat_context: Annotated[bool, Option("Join the context: attention seq2seq.", False)]


@documented
class LanguageTrainOptions(RunOptions, FitOptions, ReadOptions, total=False):
    """The keywords of `hran.train_language_model`."""

    preset: Annotated[Literal["classic"] | None, Option("8,000 words and 100 units.")]
    layers: Annotated[int, _size("Of GRUs.", "1", MOST_LAYERS)]
