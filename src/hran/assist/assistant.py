"""`HRAN`: the dialogue model, with what an agent's desk asks of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from hran.assist import ranking
from hran.assist.conversation import Conversation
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

    def rank(
        self, context: Context, candidates: Iterable[str], *, by: ranking.By = ranking.DEFAULT
    ) -> list[ranking.Ranked]:
        """Order a fixed set of replies, best first. docs/replies.md explains the scores."""
        every = self.candidates(candidates)
        return ranking.rank(self, [context], [every], every, by)[0]

    def candidates(self, replies: Iterable[str]) -> ranking.Candidates:
        """The replies, in a form that spares `rank` two fifths of its work after the first call."""
        return ranking.Candidates.of(replies)
