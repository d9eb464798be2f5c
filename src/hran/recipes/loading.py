"""From a file to whichever model it holds."""

from hran.assist.assistant import HRAN
from hran.common.files import StrPath
from hran.models.language_model import LanguageModel
from hran.runtime.engine import Precision
from hran.runtime.tensor_file import ModelFile


def load(
    path: StrPath, *, precision: Precision = "auto", threads: int | None = None
) -> HRAN | LanguageModel:
    """The model in a file that `save` wrote, or in a checkpoint.

    `HRAN.load` and `LanguageModel.load` insist on one kind, and so tell a type checker which.
    """
    file = ModelFile(path)
    kind = LanguageModel if file.description.get("model") == LanguageModel.kind else HRAN
    return kind.load(file, precision=precision, threads=threads)
