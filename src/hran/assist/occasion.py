"""A moment at which the agent has to reply."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from hran.assist.drafts import Drafts, drafts_for
from hran.data.messages import Context
from hran.models.dialogue_model import DialogueModel
from hran.models.prompts import passage_for
from hran.networks.network import Encodings, Ids

AT_ONCE = 32


class Occasion:
    """A context as a model has read it, with what has been worked out about it so far."""

    def __init__(
        self, model: DialogueModel, context: Context, known: Encodings | None = None
    ) -> None:
        self.model, self.known = model, known
        self.passage = passage_for(model.tokenizer, model.config, context)

    @cached_property
    def drafts(self) -> Drafts:
        return next(drafts_for(self.model, [self.passage], self.known))

    @property
    def is_familiar(self) -> bool:
        familiarity = self.model.calibration.familiarity
        return familiarity is None or familiarity.knows(self.passage.context)


def draft_together(occasions: Sequence[Occasion]) -> None:
    """Of one model. It is faster than each on its own."""
    if len(waiting := [each for each in occasions if "drafts" not in vars(each)]) > 1:
        found = drafts_for(waiting[0].model, [each.passage for each in waiting])
        for occasion, drafts in zip(waiting, found, strict=True):
            occasion.drafts = drafts


def drafted(model: DialogueModel, contexts: Sequence[Context]) -> Iterator[list[Occasion]]:
    """The occasions of many contexts, a few at a time so that their encodings do not pile up."""
    for start in range(0, len(contexts), AT_ONCE):
        some = [Occasion(model, context, {}) for context in contexts[start : start + AT_ONCE]]
        draft_together(some)
        yield some


def score_together(
    occasions: Sequence[Occasion], candidates: Sequence[Sequence[Ids]]
) -> list[dict[Ids, float]]:
    """For each occasion of one model, the log-probability of each of its candidates."""
    known = occasions[0].known if len(occasions) == 1 else None
    contexts = [occasion.passage.context for occasion in occasions]
    return occasions[0].model.network.score_among(contexts, candidates, known)
