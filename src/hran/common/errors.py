"""The errors that get one line, and no traceback."""

from hran.common.extras import MissingExtraError
from hran.common.terminal import printable

USERS_MISTAKES = (ValueError, OSError, FloatingPointError, MemoryError, MissingExtraError)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(str(error) or type(error).__name__)
