"""What a model's file says of how it was made."""

from collections.abc import Mapping
from typing import Any

from hran import __version__
from hran.data.corpus import Corpus

# Paths and rules may themselves be private, and the rest do not shape the weights.
UNRECORDED = {"output", "valid", "init", "vectors", "plot", "log", "checkpoint", "keep", "hide"}
UNRECORDED |= {"overwrite", "resume", "progress", "checkpoint_minutes"}


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in options.items()
        if name not in UNRECORDED and isinstance(value, bool | int | float | str | dict)
    }


def of_fit(
    earlier: Mapping[str, Any], options: Mapping[str, Any], corpus: Corpus
) -> dict[str, Any]:
    """`recipe`, the options that `hran.train` adds to those of `fit`, stays as it was."""
    data = {"fingerprint": f"{corpus.fingerprint():08x}", "responses": len(corpus.responses)}
    record = {"hran": __version__, "options": plain_options(options), "data": data}
    return record | {"recipe": earlier.get("recipe", {})}
