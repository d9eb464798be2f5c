"""`HRAN`: the dialogue model, with what an agent's desk asks of it."""

from collections.abc import Iterable
from typing import Unpack

from hran.assist import ranking
from hran.assist.completing import complete
from hran.assist.conversation import Conversation
from hran.assist.occasion import Occasion
from hran.assist.suggesting import Suggestion, suggest
from hran.data.messages import Context
from hran.decoding.options import SearchOptions
from hran.models.dialogue_model import DialogueModel


class HRAN(DialogueModel):
    """The Hierarchical Recurrent Attention Network.

    A context is a list of utterances or OpenAI messages, oldest first; a bare string is one turn.
    """

    def conversation(self, **options: Unpack[SearchOptions]) -> Conversation:
        """A conversation that keeps what it has encoded. `options` are its replies' defaults."""
        return Conversation(self, **options)

    def suggestions(
        self,
        context: Context,
        n: int = 3,
        min_confidence: float | None = None,
        among: Iterable[str] | None = None,
    ) -> list[Suggestion]:
        """Up to `n` replies that say different things, best first.

        There are none if the model is unsure, or the context is unlike its data. `min_confidence`
        replaces the fitted threshold, and 0 withholds nothing. `among` is the approved replies to
        choose from; make them `candidates` if they are many.
        """
        return suggest(
            Occasion(self, context, None if among is None else {}), n, min_confidence, among
        )

    def complete(self, context: Context, typed: str) -> Suggestion:
        """What follows the start of a reply, as far as the model is sure. Its text may be ""."""
        return complete(Occasion(self, context), typed)

    def rank(
        self, context: Context, candidates: Iterable[str], *, by: ranking.By = ranking.DEFAULT
    ) -> list[ranking.Ranked]:
        """Order a whole set of replies, best first. docs/suggestions.md explains the scores."""
        every = self.candidates(candidates)
        return ranking.rank([Occasion(self, context, {})], [every], every, by)[0]

    def candidates(self, replies: Iterable[str]) -> ranking.Candidates:
        """The replies, in a form that keeps the work which no context changes."""
        return ranking.Candidates.of(replies)
