"""The learning rate, dropout and depth of each update, and when a run is over."""

import math

from hran.training.options import FitOptions, dropout_rates, peak_rate
from hran.training.state import State

WARM_UP = 0.03  # at most, of a run whose end is known
WARM_UP_UPDATES = 200  # at most, and never more than an epoch
AVERAGED_SHARE = 0.1  # the moving average spans about this share of the updates so far
AVERAGE_EVERY = 4  # updates
SHALLOW, DEEP_EVERY = 2, 8  # utterances attended to, but for one update in so many
MOST_SHALLOW_EPOCHS = 4  # a run with time for more is not short of it


class Schedule:
    """Depends on the state alone, so that every rank, and a resumed run, agree on it."""

    def __init__(self, options: FitOptions, epoch_tokens: int) -> None:
        self.options, self.epoch_tokens = options, epoch_tokens
        self._warm_up_updates = min(WARM_UP_UPDATES, 1 + epoch_tokens / options["batch_tokens"])

    def _epochs_done(self, state: State, tokens_ahead: int = 0) -> float:
        return len(state.history) + (state.tokens + tokens_ahead) / self.epoch_tokens

    def share_done(self, state: State, tokens_ahead: int = 0) -> float:
        """Of the whole run, or 0 if its end is not known."""
        epochs = self._epochs_done(state, tokens_ahead)
        by_the_clock = state.seconds / 60 / (self.options["max_minutes"] or math.inf)
        return max(epochs / (self.options["epochs"] or math.inf), by_the_clock)

    def is_over(self, state: State) -> bool:
        if state.batch:  # resumed within an epoch, which must at least be closed
            return False
        patience = self.options["patience"]
        stalled = patience and state.stalls()[-patience:] == [True] * patience
        return state.stopped or bool(stalled) or self.share_done(state) >= 1

    def rate(self, state: State, tokens: int) -> float:
        """For the next update, which has so many tokens."""
        options, warm = self.options, (state.updates + 1) / self._warm_up_updates
        if options["schedule"] == "halving":
            warm = min(1, warm) if options["optimizer"] == "adam" else 1
            halvings = sum(state.stalls()) // max(1, (options["patience"] or 0) // 3)
            return peak_rate(options) * warm * 0.5**halvings
        warm = max(warm, self.share_done(state, tokens) / WARM_UP)
        return peak_rate(options) * min(1, warm) * max(0, 1 - self.share_done(state))

    def dropout(self, state: State) -> dict[str, float]:
        """A model cannot overfit text that it has not seen, and dropout only slows it there."""
        ramp, seen = self.options["dropout_ramp"], max(0, self._epochs_done(state) - 1)
        share = min(1, seen / ramp) if ramp else 1
        return {place: rate * share for place, rate in dropout_rates(self.options).items()}

    def attended(self, state: State) -> int:
        """How many of the newest utterances attention visits in the next update, or 0 for all."""
        is_early = 0 < self.share_done(state) < self.options["shallow_share"]
        is_early &= len(state.history) < MOST_SHALLOW_EPOCHS
        return SHALLOW if is_early and state.updates % DEEP_EVERY else 0

    def averaging(self, state: State) -> float:
        """How far the average moves towards the weights in the next update."""
        number = state.updates + 1
        share = min(1, AVERAGE_EVERY / (AVERAGED_SHARE * number))
        return share if share == 1 or number % AVERAGE_EVERY == 0 else 0
