"""Suggestions and completions, as jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, Self

from hran.assist.assistant import HRAN
from hran.assist.completing import complete
from hran.assist.occasion import Occasion, draft_together
from hran.assist.ranking import LEADERS, Candidates
from hran.assist.suggesting import suggest
from hran.common import checks
from hran.server.batching import Job
from hran.server.errors import blaming
from hran.server.fields import Fields, turns_in
from hran.text.passages import Passage
from hran.text.stand_ins import BLANK


def parts_of(passage: Passage, text: str) -> Iterator[dict[str, str]]:
    """The text in pieces: each is a "blank", a detail that is "copied", or plain "text"."""
    spans = [(*blank.span(), "blank") for blank in BLANK.finditer(text)]
    spans += [
        (a, b, "copied") for a, b, *_ in passage.details_in(text) if passage.has_said(text[a:b])
    ]
    done = 0
    for start, end, kind in [*sorted(spans), (len(text), len(text), "text")]:
        if start >= done:
            pieces = [("text", text[done:start]), (kind, text[start:end])]
            yield from ({"kind": kind, "text": piece} for kind, piece in pieces if piece)
            done = end


class _OnAnOccasion(Job):
    def __init__(self, model: HRAN, fields: Fields) -> None:
        self.model, self.turns = model, fields.need("messages", turns_in)
        fields.ignore("model")
        fields.finish()

    def prepare(self) -> None:
        with blaming("messages"):
            self.occasion = Occasion(self.model, self.turns, {})


class Suggestions(_OnAnOccasion):
    def __init__(self, model: HRAN, fields: Fields, approved: Candidates | None) -> None:
        self.n = fields.take("n", checks.whole, 1, LEADERS, default=3)
        self.least = fields.take("min_confidence", checks.real, "[0, 1]")
        self.among = fields.take("among", lambda _, texts: Candidates.of(texts), default=approved)
        self.in_parts = fields.take("parts", checks.flag)
        super().__init__(model, fields)

    @classmethod
    def run_together(cls, jobs: Sequence[Self]) -> list[Any]:
        draft_together([job.occasion for job in jobs if job.least == 0 or job.occasion.is_familiar])
        return [{"suggestions": list(job._found())} for job in jobs]

    def _found(self) -> Iterator[dict[str, Any]]:
        with blaming("among"):
            found = suggest(self.occasion, self.n, self.least, self.among)
        for each in found:
            parts = parts_of(self.occasion.passage, each.text)
            yield asdict(each) | ({"parts": list(parts)} if self.in_parts else {})


class Completion(_OnAnOccasion):
    def __init__(self, model: HRAN, fields: Fields) -> None:
        self.typed, self.key = fields.need("typed", checks.text), self  # company gains it nothing
        super().__init__(model, fields)

    @classmethod
    def run_together(cls, jobs: Sequence[Self]) -> list[Any]:
        with blaming("typed"):
            return [asdict(complete(job.occasion, job.typed)) for job in jobs]
