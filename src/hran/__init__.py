"""Train and run the Hierarchical Recurrent Attention Network, fast, on CPUs."""

from hran.config import Config, LanguageModelConfig
from hran.data.dialogue import Dialogue
from hran.decoding.options import SearchOptions
from hran.decoding.search import Reply
from hran.dialogue_model import HRAN, Attention
from hran.language_model import Gates, LanguageModel
from hran.loading import load
from hran.model import Score
from hran.text.subwords import SubwordTokenizer
from hran.text.words import WordTokenizer
from hran.training.options import FitOptions
from hran.training.state import Epoch
