"""What turns a model's own estimates into true chances, and says when to offer nothing."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

from hran.common import checks
from hran.common.files import StrPath
from hran.models.familiarity import Familiarity
from hran.runtime import tensor_file
from hran.runtime.tensor_file import ModelFile, Tensors

TABLE = "calibration/pairs"
MARGIN = 0.02  # keeps an estimate of 0 or 1 from being certain


def log_odds(estimate: float) -> float:
    return math.log((estimate + MARGIN) / (1 - estimate + MARGIN))


@dataclass(frozen=True)
class Curve:
    """Logistic in an estimate's log-odds. What has less than the chance `least` is not offered."""

    slope: float
    bias: float
    least: float

    def __post_init__(self) -> None:
        checks.real("a curve's slope", self.slope, "(0, 10]")
        checks.real("a curve's bias", self.bias, "[-100, 100]")
        checks.real("a curve's threshold", self.least, "[0, 1]")

    def __call__(self, estimate: float) -> float:
        return 1 / (1 + math.exp(-self.slope * log_odds(estimate) - self.bias))


@dataclass(frozen=True)
class Calibration:
    """`exchanges` is how many the curves were fitted to. With none, they are the usual ones."""

    suggestions: Curve = Curve(0.8, -0.6, 0.4)
    completions: Curve = Curve(1.0, 0.0, 0.45)
    familiarity: Familiarity | None = None
    exchanges: int = 0

    def __str__(self) -> str:
        if not self.exchanges:
            return "not fitted; `hran calibrate` fits it to chats that the model has not learnt"
        return (
            f"fitted to {self.exchanges:,} exchanges; suggestions are shown from "
            f"{self.suggestions.least:.2f}, and completions from {self.completions.least:.2f}"
        )

    def rewrite(self, file: ModelFile, path: StrPath) -> None:
        """The file with this calibration, and all else as it is: in int8, or a checkpoint."""
        settings, table = self.parts()
        tensors = {name: file[name] for name in file.shapes if name != TABLE}
        tensor_file.write(path, file.description | {"calibration": settings}, tensors | table)

    def parts(self) -> tuple[dict[str, Any], Tensors]:
        """Its share of a model file."""
        settings: dict[str, Any] = {
            "suggestions": asdict(self.suggestions),
            "completions": asdict(self.completions),
            "exchanges": self.exchanges,
        }
        if self.familiarity is None:
            return settings, {}
        return settings | {"limits": self.familiarity.limits}, {TABLE: self.familiarity.table}

    @classmethod
    def read(cls, file: ModelFile, vocabulary: int) -> Self:
        if (settings := file.description.get("calibration")) is None:
            return cls()
        familiarity = None
        if "limits" in settings:
            familiarity = Familiarity(file[TABLE], list(map(float, settings["limits"])), vocabulary)
        curves = Curve(**settings["suggestions"]), Curve(**settings["completions"])
        return cls(*curves, familiarity, int(settings["exchanges"]))
