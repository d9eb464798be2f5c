from . import plots as plots
from .assist.assistant import HRAN as HRAN
from .assist.conversation import Conversation as Conversation
from .assist.ranking import Ranked as Ranked
from .data.dialogue import Dialogue as Dialogue
from .data.readers.reader import ReadOptions as ReadOptions
from .data.readers.reader import read_dialogues as read_dialogues
from .decoding.options import SearchOptions as SearchOptions
from .models.dialogue_model import Attention as Attention
from .models.language_model import Gates as Gates
from .models.language_model import LanguageModel as LanguageModel
from .models.model import Score as Score
from .models.replies import Reply as Reply
from .networks.config import Config as Config
from .networks.config import LanguageModelConfig as LanguageModelConfig
from .recipes.evaluation import Evaluation as Evaluation
from .recipes.evaluation import evaluate as evaluate
from .recipes.loading import load as load
from .recipes.options import LanguageTrainOptions as LanguageTrainOptions
from .recipes.options import TrainOptions as TrainOptions
from .recipes.training import train as train
from .recipes.training import train_language_model as train_language_model
from .text.subwords import SubwordTokenizer as SubwordTokenizer
from .text.words import WordTokenizer as WordTokenizer
from .training.options import FitOptions as FitOptions
from .training.state import Epoch as Epoch

__version__: str
