"""A conversation in progress, which encodes each turn once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from hran import checks
from hran._core.hran_decoder import HranDecoder
from hran._core.job import Job
from hran._core.memory import Memory
from hran.contexts import ContextIds, encode, lately_said
from hran.decoding.options import SearchOptions
from hran.decoding.search import Reply, Request
from hran.ranking import DEFAULT, Ranked
from hran.text.tokenizer import encode_utterance

if TYPE_CHECKING:
    from hran.dialogue_model import HRAN


class Conversation:
    """Made by `HRAN.conversation`. Use each from one thread at a time.

    `say` is the whole loop of a bot. An app that puts suggestions before a person calls `add` for
    each turn that was really sent, by either side, and `suggest` or `rank` when it wants one.
    """

    def __init__(self, model: HRAN, **options: Any) -> None:
        SearchOptions(**options)
        self.model, self.options = model, options
        self.reset()

    def reset(self) -> None:
        self._turns: list[str] = []
        self._ids: ContextIds = []  # of the newest turns
        self._encoded: list[Any] = []  # of the oldest of those
        self._engine = self.model._engine

    @property
    def turns(self) -> tuple[str, ...]:
        return tuple(self._turns)

    def add(self, text: str) -> None:
        """Record a turn from either side."""
        if not checks.text("a turn", text).strip():
            raise ValueError("the turn is empty")
        self._ids.append(encode_utterance(self.model.tokenizer, text, shorten=True))
        self._turns.append(text)
        if len(self._ids) > self.model.config.max_context:
            del self._ids[0], self._encoded[:1]

    def suggest(self, **options: Any) -> Reply:
        """A reply to the turns so far, which is not recorded."""
        if self.model.config.flat_context or not self._turns:
            return self.model.generate(self._turns, **self.options | options)
        searcher = self.model._searcher(self.options | options)
        if self._engine is not self.model._engine:  # the model has been trained since
            self._engine, self._encoded = self.model._engine, []
        request = Request(self._ids, searcher.start, lately_said(self._turns))
        with self._engine.workspace() as workspace:
            return searcher.finish(self._decoder(workspace.job()), [request])[0]

    def say(self, text: str, **options: Any) -> Reply:
        """Record a turn, reply to it, and record the reply. If that fails, neither is recorded."""
        before = self._turns.copy(), self._ids.copy(), self._encoded.copy(), self._engine
        try:
            self.add(text)
            reply = self.suggest(**options)
            self.add(reply.text)
        except BaseException:
            self._turns, self._ids, self._encoded, self._engine = before
            raise
        return reply

    def stream(self, **options: Any) -> Iterator[str]:
        """`suggest`, in pieces."""
        return self.model.stream(self._turns, **self.options | options)

    def rank(self, candidates: Iterable[str], *, by: str = DEFAULT) -> list[Ranked]:
        return self.model.rank(self._turns, candidates, by=by)

    def __getstate__(self) -> tuple[HRAN, dict[str, Any], list[str]]:
        return self.model, self.options, self._turns

    def __setstate__(self, state: tuple[HRAN, dict[str, Any], list[str]]) -> None:
        self.model, self.options, turns = state
        self.reset()
        for turn in turns:
            self.add(turn)

    def _decoder(self, job: Job) -> HranDecoder:
        if new := self._ids[len(self._encoded) :]:
            self._encoded += encode(job, new).memory.split()
        return HranDecoder(job, Memory.join(job, self._encoded), [0], [len(self._encoded)])
