"""Holds back the signals that stop a job, until the run is at a point where it can be saved."""

import signal
import threading
from typing import Any

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class HeldSignals:
    """A signal still does what the host has set it to do, only later. An ignored one stays so."""

    def __init__(self, wanted: bool) -> None:
        self.heard: set[int] = set()
        self._holds = wanted and threading.current_thread() is threading.main_thread()
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> HeldSignals:
        for number in STOPS if self._holds else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                self._handlers[number] = signal.signal(number, lambda n, _: self.heard.add(n))
        return self

    def __exit__(self, *_: object) -> None:
        while self._handlers:
            signal.signal(*self._handlers.popitem())
        while self.heard:
            signal.raise_signal(self.heard.pop())

    def deliver(self) -> None:
        """Returns only if the host's handlers do."""
        self.__exit__()
        self.__enter__()
