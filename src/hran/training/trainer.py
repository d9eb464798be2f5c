"""The training loop of both networks, on one process or on several."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from hran.common import checks
from hran.common.arrays import Floats, Ints
from hran.common.files import StrPath, check_writable
from hran.data.batches import Batches
from hran.data.corpus import Corpus
from hran.networks.network import Network, perplexity_of
from hran.runtime.tensor_file import Tensors
from hran.runtime.weights import FlatWeights
from hran.training.checkpoint import Checkpoint, fixed_options
from hran.training.learner import Learner
from hran.training.options import FitOptions
from hran.training.ranks import Ranks
from hran.training.report import Report
from hran.training.sampling import OutputSampler
from hran.training.schedule import Schedule
from hran.training.signals import STOPS, HeldSignals
from hran.training.state import Epoch, State

VISITS_A_TOKEN = 12  # the rest of a token's work costs about as much as so many context utterances
CHANGEABLE = ["epochs", "schedule"]  # on resuming, but the same in every rank


class Owner(NamedTuple):
    """Whose network is trained. It takes each new one, and writes its own parts of a checkpoint."""

    adopt: Callable[[Network[Any], list[Epoch]], None]
    write: Callable[[StrPath, Tensors, dict[str, Any]], None]


class Trainer:
    def __init__(
        self,
        network: Network[Any],
        corpus: Corpus,
        valid: Corpus | None,
        options: FitOptions,
        ranks: Ranks,
        owner: Owner,
    ) -> None:
        if valid is None and (
            options["patience"] or options["baseline"] or options["schedule"] == "halving"
        ):
            raise ValueError("patience, baseline and the halving schedule need validation data")
        self.network, self.corpus, self.valid, self.options = network, corpus, valid, options
        self.ranks, self.owner = ranks, owner
        self.report = Report(
            options["progress"] and ranks.leads, options["log"] if ranks.leads else None
        )
        self.state = State()
        self.best: Floats | None = None
        self.signals = HeldSignals(options["checkpoint"] is not None)
        self.schedule = Schedule(options, int(corpus.lengths.sum()))
        self.learner = Learner(network, options["optimizer"], options["average"])
        self.sampler: OutputSampler | None = None
        if 0 < options["output_sample"] < network.vocabulary:
            self.sampler = OutputSampler(corpus, network.vocabulary, options["output_sample"])
        self.description = self._describe_run()
        self.checkpoint: Checkpoint | None = None
        if options["checkpoint"] is not None:
            self.checkpoint = Checkpoint(options, self.learner, self.description)

    def _describe_run(self) -> dict[str, Any]:
        return fixed_options(self.options) | {
            "data": [self.corpus.fingerprint(), self.valid and self.valid.fingerprint()],
            "config": [asdict(self.network.config), self.network.vocabulary],
        }

    def run(self) -> list[Epoch]:
        self._start()
        try:
            with self.signals:
                while not self.schedule.is_over(self.state):
                    self._train_epoch()
                    self._end_epoch()
        finally:
            self.report.close()
        self._finish()
        return self.state.history

    def _start(self) -> None:
        def prepare() -> tuple[State, Floats | None]:
            state, best = self.state, None
            if self.checkpoint:
                check_writable(self.checkpoint.path)
                if self.options["resume"] and self.checkpoint.path.exists():
                    state, best = self.checkpoint.read()
                    self.report.notice(f"resuming after update {state.updates:,}")
            self.report.start_log(state.history, self.options["resume"])
            return state, best

        own = self.description | {name: self.options.get(name) for name in CHANGEABLE}
        leaders = self.ranks.decide(lambda: own)
        if changed := [name for name in own if own[name] != leaders[name]]:
            raise ValueError(f"rank {self.ranks.rank} differs from rank 0 in {', '.join(changed)}")
        self.state, self.best = self.ranks.decide(prepare)
        for array in (self.learner.weights, *self.learner.state):
            self.ranks.copy_from_leader(array)
        if self.state.updates or self.ranks.size > 1:
            self.learner.optimizer.load(self.learner.weights)
        if too_long := self.corpus.too_long + (self.valid.too_long if self.valid else 0):
            self.report.notice(
                f"left out {too_long:,} utterances of more than {checks.MOST_TOKENS:,} tokens"
            )
        if self.options["baseline"] and not self.state.updates:
            self.state.baseline, self.best = self._validate(), self.learner.result.copy()
        self.saved_at = self.state.seconds
        self.clock_origin = time.monotonic() - self.state.seconds

    def _train_epoch(self) -> None:
        options = self.options
        rng = np.random.default_rng([options["seed"], len(self.state.history)])
        batches = Batches(self.corpus, options["batch_tokens"], rng)
        while self.state.batch < len(batches) and self.schedule.share_done(self.state) < 1:
            self._update(batches[self.state.batch])
            done = self.schedule.share_done(self.state)
            of_the_epoch = self.state.tokens / self.schedule.epoch_tokens
            self.report.update(self.state, done or of_the_epoch, done > 0)
            if self.state.seconds - self.saved_at >= 60 * options["checkpoint_minutes"]:
                self._save()
            self._heed_signals()

    def _heed_signals(self) -> None:
        """If any rank has been told to stop, save the run and let all of them hear it."""
        heard = np.array([number in self.signals.heard for number in STOPS], np.float64)
        self.ranks.add_up(heard)
        if heard.any():
            self.ranks.decide(self._save)
            self.signals.heard.update(compress(STOPS, heard))
            self.signals.deliver()

    def _update(self, batch: Ints) -> None:
        options, state, learner = self.options, self.state, self.learner
        began, lengths = time.monotonic(), self.corpus.lengths[batch]
        share = self.ranks.share(batch, lengths * (self.corpus.depths[batch] + VISITS_A_TOKEN))
        seed = hash((options["seed"], state.updates, self.ranks.rank)) % (1 << 64)
        dropout, attended = self.schedule.dropout(state), self.schedule.attended(state)
        loss = learner.add_gradient(self.corpus, share, dropout, seed, self.sampler, attended)
        # Rank 0's clock travels with the gradient, so that all ranks see one time.
        passed = time.monotonic() - self.clock_origin - state.seconds
        learner.tallies[:2] = loss, passed if self.ranks.leads else 0
        self.ranks.add_up(learner.sums)
        loss, passed = learner.tallies[:2].tolist()

        tokens, number = int(lengths.sum()), state.updates + 1
        rate = self.schedule.rate(state, tokens)
        norm = math.nan
        if math.isfinite(loss):
            norm = learner.optimizer.update(
                number,
                tokens,
                rate=rate,
                weight_decay=options["weight_decay"],
                clip=options["max_grad_norm"],
                averaging=self.schedule.averaging(state),
            )
        if not math.isfinite(norm):
            raise self._diverged(f"the loss of update {number:,}")
        self.state = replace(
            state,
            updates=number,
            seconds=state.seconds + passed,
            rate=rate,
            batch=state.batch + 1,
            tokens=state.tokens + tokens,
            loss=state.loss + loss,
            busy_seconds=state.busy_seconds + time.monotonic() - began,
        )

    def _diverged(self, what: str) -> FloatingPointError:
        saved = self.checkpoint and self.checkpoint.path.exists()
        return FloatingPointError(
            f"{what} is not finite, so training has stopped; try a lower learning rate"
            + (f". The last good weights are in {self.options['checkpoint']}" if saved else "")
        )

    def _validate(self) -> float | None:
        """Without validation data, one response shows whether the last update broke the weights."""
        learner, loss = self.learner, np.zeros(1)
        if self.valid is None:
            first = self.network.log_probs(learner.workspace, self.corpus, np.zeros(1, int))
            if not math.isfinite(perplexity_of(-float(first.sum()), len(first))):
                raise self._diverged("the perplexity")
            return None
        if self.options["average"]:
            learner.optimizer.load(learner.result)
        at_once = self.ranks.decide(lambda: self.network.scored_at_once * self.ranks.size)
        for batch in Batches(self.valid, at_once):
            share = self.ranks.share(batch, self.valid.lengths[batch])
            if len(share):
                loss -= self.network.log_probs(learner.workspace, self.valid, share).sum(
                    dtype=float
                )
            self._heed_signals()
        if self.options["average"]:
            learner.optimizer.load(learner.weights)
        self.ranks.add_up(loss)
        perplexity = perplexity_of(float(loss[0]), int(self.valid.lengths.sum()))
        if not math.isfinite(perplexity):
            raise self._diverged("the validation perplexity")
        return perplexity

    def _end_epoch(self) -> None:
        state, options = self.state, self.options
        epoch = Epoch(
            epoch=len(state.history) + 1,
            loss=state.loss / state.tokens,
            valid_perplexity=self._validate(),
            learning_rate=state.rate,
            updates=state.updates,
            seconds=state.seconds,
            tokens_per_second=state.tokens / state.busy_seconds,
        )
        self.learner.renew_workspace()
        history = [*state.history, epoch]
        self.state = State(state.updates, state.seconds, state.rate, history, False, state.baseline)
        if (options["patience"] or state.baseline) and self.state.best() is epoch:
            self.best = self.learner.result.copy()
        self.report.epoch(epoch)
        if options["callback"] or not self.schedule.is_over(self.state):
            flat = self.learner.result.copy() if self.best is None else self.best
            self.owner.adopt(
                self.network.with_weights(FlatWeights(self.learner.layout, flat)), history
            )
        try:
            self.state.stopped = self.ranks.decide(lambda: self._calls_a_halt(epoch))
        finally:
            self._save()
        self._heed_signals()

    def _calls_a_halt(self, epoch: Epoch) -> bool:
        return self.options["callback"] is not None and self.options["callback"](epoch) is False

    def _save(self) -> None:
        self.saved_at = self.state.seconds
        if self.checkpoint and self.ranks.leads:
            self.learner.renew_workspace()
            with self.report.surviving("the checkpoint"):
                self.owner.write(
                    self.checkpoint.path, *self.checkpoint.contents(self.state, self.best)
                )

    def _finish(self) -> None:
        """The new network takes over the learner's packed weights."""
        learner = self.learner
        final = learner.result if self.best is None else self.best
        if final is not learner.weights:
            learner.weights[:] = final
            learner.optimizer.load(learner.weights)
        learner.parameters.end_training()
        weights = FlatWeights(learner.layout, learner.weights)
        self.owner.adopt(self.network.with_weights(weights, learner.parameters), self.state.history)
        best = self.state.best()
        if self.best is not None and best is not None:
            self.report.notice(
                f"kept epoch {best.epoch}, with validation perplexity {best.valid_perplexity:.2f}"
            )
        elif self.best is not None:
            self.report.notice(
                f"kept the weights that it began with: no epoch improved on their validation "
                f"perplexity of {self.state.baseline:.2f}",
                always=self.ranks.leads,
            )
