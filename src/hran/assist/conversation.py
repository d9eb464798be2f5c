"""A conversation in progress, which encodes each turn once."""

from collections.abc import Iterable, Iterator
from typing import Any, Unpack

from hran.assist import ranking
from hran.assist.completing import complete
from hran.assist.occasion import Occasion
from hran.assist.suggesting import Suggestion, suggest
from hran.common import checks
from hran.decoding.options import SearchOptions, settle_search
from hran.models.dialogue_model import DialogueModel
from hran.models.prompts import Prompt, prompt_for
from hran.models.replies import Replier, Reply
from hran.networks.network import Encodings, Network
from hran.text.tokenizer import check_characters


class Conversation:
    """Made by `HRAN.conversation`. Use each from one thread at a time.

    `say` is the whole loop of a bot. An app that puts suggestions before a person calls `add` for
    each turn that was really sent, by either side, and `suggestions` or `complete` as needed.
    """

    def __init__(self, model: DialogueModel, **options: Unpack[SearchOptions]) -> None:
        settle_search(options)
        self.model, self.options = model, options
        self.reset()

    def reset(self) -> None:
        """Forget the turns."""
        self._turns: list[str] = []
        self._encoded: tuple[Network[Any] | None, Encodings] = None, {}
        self._latest: Occasion | None = None  # until the next turn

    @property
    def turns(self) -> tuple[str, ...]:
        """All that have been recorded, oldest first."""
        return tuple(self._turns)

    def add(self, text: str) -> None:
        """Record a turn from either side."""
        if not check_characters(checks.text("a turn", text)).strip():
            raise ValueError("the turn is empty")
        self._turns.append(text)
        self._latest = None

    def suggest(self, **options: Unpack[SearchOptions]) -> Reply:
        """A reply to the turns so far, which is not recorded."""
        replier, prompt = self._ask(options)
        return replier.replies([prompt])[0]

    def say(self, text: str, **options: Unpack[SearchOptions]) -> Reply:
        """Record a turn, reply to it, and record the reply. If that fails, neither is recorded."""
        before = len(self._turns)
        try:
            self.add(text)
            reply = self.suggest(**options)
            self.add(reply.text)
        except BaseException:
            del self._turns[before:]
            raise
        return reply

    def stream(self, **options: Unpack[SearchOptions]) -> Iterator[str]:
        """`suggest`, in pieces."""
        replier, prompt = self._ask(options)
        return replier.stream(prompt)

    def suggestions(
        self, n: int = 3, min_confidence: float | None = None, among: Iterable[str] | None = None
    ) -> list[Suggestion]:
        """`HRAN.suggestions`, on the turns so far."""
        return suggest(self._occasion(), n, min_confidence, among)

    def complete(self, typed: str) -> Suggestion:
        """`HRAN.complete`, on the turns so far."""
        return complete(self._occasion(), typed)

    def rank(
        self, candidates: Iterable[str], *, by: ranking.By = ranking.DEFAULT
    ) -> list[ranking.Ranked]:
        """`HRAN.rank`, on the turns so far."""
        every = ranking.Candidates.of(candidates)
        return ranking.rank([self._occasion()], [every], every, by)[0]

    def _known(self) -> Encodings:
        if self._encoded[0] is not self.model.network:  # the model has been trained since
            self._encoded, self._latest = (self.model.network, {}), None
        return self._encoded[1]

    def _occasion(self) -> Occasion:
        known = self._known()
        self._latest = self._latest or Occasion(self.model, self._turns, known)
        return self._latest

    def _ask(self, options: SearchOptions) -> tuple[Replier, Prompt]:
        model = self.model
        replier = Replier(model.network, model.tokenizer, self.options | options, self._known())
        prefix = replier.options["prefix"]
        return replier, prompt_for(model.tokenizer, model.config, self._turns, prefix)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_encoded": (None, {}), "_latest": None}
