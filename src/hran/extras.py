"""The optional dependencies."""

from __future__ import annotations

import importlib
from typing import Any

EXTRAS = {"matplotlib": "plot", "sacrebleu": "eval", "mpi4py": "mpi"}


class MissingExtraError(ImportError):
    pass


def require(module: str) -> Any:
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        raise MissingExtraError(
            f"this needs {package}, the `{EXTRAS[package]}` extra: pip install {package}"
        ) from None
