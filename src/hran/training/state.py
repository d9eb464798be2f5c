"""How far a run has come."""

import math
from dataclasses import dataclass, field

LEAST_GAIN = 0.001  # a smaller fall in validation perplexity counts as a stall


@dataclass(frozen=True)
class Epoch:
    """The record of one epoch. `loss` is the mean for a training token, with dropout."""

    epoch: int
    loss: float
    valid_perplexity: float | None
    learning_rate: float
    updates: int
    seconds: float
    tokens_per_second: float

    def figures(self) -> str:
        """The loss, and any validation perplexity, in words."""
        if self.valid_perplexity is None:
            return f"loss {self.loss:.3f}"
        return f"loss {self.loss:.3f}, validation perplexity {self.valid_perplexity:.2f}"


@dataclass
class State:
    """With the learner's arrays, all that a run needs to go on as if it had never stopped."""

    updates: int = 0
    seconds: float = 0.0
    rate: float = 0.0
    history: list[Epoch] = field(default_factory=list)
    stopped: bool = False
    baseline: float | None = None  # the validation perplexity of the first weights, if they count
    # Within the current epoch:
    batch: int = 0
    tokens: int = 0
    loss: float = 0.0
    busy_seconds: float = 0.0

    def stalls(self) -> list[bool]:
        """For each validated epoch, whether it failed to improve on those before."""
        found, best = [], math.inf
        for epoch in self.history:
            if epoch.valid_perplexity is not None:
                found.append(not epoch.valid_perplexity < best * (1 - LEAST_GAIN))
                best = min(best, epoch.valid_perplexity)
        return found

    def best(self) -> Epoch | None:
        """None if no epoch was validated, or none is better than the baseline."""
        bar = self.baseline or math.inf
        validated = [epoch for epoch in self.history if (epoch.valid_perplexity or bar) < bar]
        return min(validated, key=lambda epoch: epoch.valid_perplexity or 0, default=None)
