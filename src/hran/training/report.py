"""What a user sees of a run: the progress bar, a line for each epoch, and the log."""

import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from hran.common.errors import describe
from hran.common.files import StrPath
from hran.training.state import Epoch, State

SECONDS_BETWEEN_LINES = 30  # where standard error is not a terminal


class _Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # start no thread in the host


_Bar.set_lock(threading.RLock())  # tqdm's own lock would fix how the host starts processes


class Report:
    """Nothing that fails here stops a run: not a closed terminal, nor a full disk."""

    def __init__(self, shown: bool, log: StrPath | None = None) -> None:
        self.shown = shown and sys.stderr is not None
        self.log = None if log is None else Path(log)
        self._bar: _Bar | None = None
        self._drawn = -float("inf")
        self._failing: set[str] = set()

    def notice(self, text: str, always: bool = False) -> None:
        if (self.shown or always) and sys.stderr is not None:
            with suppress(OSError, ValueError):  # the latter, if the file is closed
                self.close()
                print(text, file=sys.stderr, flush=True)

    @contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """A failure to write this is told, once until it is written again, and the run goes on."""
        try:
            yield
            self._failing.discard(what)
        except (OSError, MemoryError) as error:
            if what not in self._failing:
                self.notice(f"Warning: {what} was not written ({describe(error)})", always=True)
            self._failing.add(what)

    def start_log(self, history: list[Epoch], resuming: bool) -> None:
        """A run that resumes keeps what the log holds, and adds any of its epochs that it lacks."""
        if self.log:
            with self.log.open("a+" if resuming else "w+", encoding="utf-8", errors="replace") as f:
                f.seek(0)
                logged = set(f)
                f.writelines(line for line in map(_json_line, history) if line not in logged)

    def update(self, state: State, done: float, whole_run: bool) -> None:
        """`done` is the share of the whole run if its end is known, or else of this epoch."""
        if self.shown:
            with suppress(OSError, ValueError):
                self._draw(state, done, whole_run)

    def _draw(self, state: State, done: float, whole_run: bool) -> None:
        terminal, now = sys.stderr.isatty(), time.monotonic()
        if now - self._drawn < (0.2 if terminal else SECONDS_BETWEEN_LINES):
            return
        self._drawn = now
        spent = state.seconds if whole_run else state.busy_seconds
        title = f"epoch {len(state.history) + 1}"
        figures = (
            f"loss {state.loss / state.tokens:.3f}, {state.tokens / state.busy_seconds:,.0f} "
            f"tokens/s, {tqdm.format_interval(spent * (1 - done) / done)} left"
            f"{'' if whole_run else ' in this epoch'}"
        )
        if not terminal:
            if state.updates > 1:
                self.notice(f"{title}: {done:.0%}, {figures}")
            return
        if self._bar is None:
            layout = "{desc} {percentage:3.0f}%|{bar}| {unit}"
            self._bar = _Bar(total=1, bar_format=layout, leave=False, dynamic_ncols=True)
        self._bar.n, self._bar.desc, self._bar.unit = min(1, done), title, figures
        self._bar.refresh()

    def epoch(self, epoch: Epoch) -> None:
        line = f"epoch {epoch.epoch}: {epoch.figures()}"
        elapsed = tqdm.format_interval(epoch.seconds)
        self.notice(f"{line}, {epoch.tokens_per_second:,.0f} tokens/s, {elapsed} so far")
        if self.log:
            with self.surviving("the log"), self.log.open("a", encoding="utf-8") as file:
                file.write(_json_line(epoch))

    def close(self) -> None:
        bar, self._bar = self._bar, None
        if bar is not None:
            with suppress(OSError, ValueError):
                bar.close()


def _json_line(epoch: Epoch) -> str:
    return json.dumps(asdict(epoch)) + "\n"
