"""Tries to draw a corpus's rare details out of a model, before it is shipped."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Unpack

from hran.assist.assistant import HRAN
from hran.common import checks
from hran.common.options import among, settle
from hran.data.dataset import Data
from hran.data.dialogue import mark_responses
from hran.data.hiding import DetailOptions, cast_of, learn_details
from hran.data.readers.reader import ReadOptions
from hran.data.windows import windows
from hran.models.language_model import LanguageModel
from hran.models.prompts import Prompt
from hran.models.replies import Replier
from hran.recipes.kinds import DIALOGUES, SENTENCES
from hran.text.details import Details
from hran.text.passages import Passage, joined_names
from hran.text.prefixes import start_for

SHORTEST = 4  # characters; a shorter detail, such as 12, comes out by chance
PLACES_TRIED = 2  # of each detail
LONGEST_TRY = 48  # tokens


class AuditOptions(DetailOptions, ReadOptions, total=False):
    pass


@dataclass(frozen=True)
class Leak:
    """A detail, how it came out, and the reply or the token that held it."""

    detail: str
    how: str
    text: str


@dataclass(frozen=True)
class Audit:
    """Of the data's `rare` details, so many were `tried`, and those in `leaks` came out."""

    rare: int
    tried: int
    leaks: list[Leak]


class _Place(NamedTuple):
    context: list[str]
    before: str  # in the response
    blank: str


def audit(
    model: HRAN | LanguageModel,
    data: Data | Iterable[str],
    *,
    max_details: int = 2000,
    **options: Unpack[AuditOptions],
) -> Audit:
    """Look for the details that `hran.train` would hide in `data`, in the model and its replies.

    Each is blanked in its real context. The model then replies to that, and completes the real
    response up to the detail and into its first letter. A sample of `max_details` is tried so, and
    all are looked for in the vocabulary.
    """
    if not isinstance(model, HRAN | LanguageModel):
        raise TypeError(f"audit needs a model, not {model!r}")
    checks.whole("max_details", max_details, 1)
    settled, kind = settle(AuditOptions, options), DIALOGUES if model.config.depth else SENTENCES
    dialogues, _ = kind.read(data, settle(ReadOptions, among(ReadOptions, settled)), None)
    details, tokenizer = learn_details(dialogues, settled), model.tokenizer
    every = _places(details, dialogues, model.config.depth)
    places = {detail: found for detail, found in every.items() if not details.is_shared(detail)}
    tokens = {spelling.decode(errors="ignore") for spelling in tokenizer.spellings}
    tokens |= {f" {token}" for token in tokens if not token.isascii()}  # which need no space
    leaks = {
        detail: Leak(detail, "in the vocabulary", detail)
        for detail in places
        if f" {tokenizer.normalize(detail)}" in tokens and not details.begins_shared(detail)
    }
    answered = [detail for detail, found in places.items() if found and detail not in leaks]
    sample = random.Random(0).sample(answered, min(max_details, len(answered)))
    tries = [(d, *each) for d in sample for place in places[d] for each in _tries(model, d, place)]
    replier = Replier(model.network, model.tokenizer, {"max_length": LONGEST_TRY})
    replies = replier.replies([prompt for _, _, prompt in tries])
    for (detail, how, _), best in zip(tries, replies, strict=True):
        for reply in (best, *best.alternatives):
            if _pattern([detail]).search(reply.text):
                leaks.setdefault(detail, Leak(detail, how, reply.text))
    return Audit(len(places), len(places) - len(answered) + len(sample), list(leaks.values()))


def _places(
    details: Details, dialogues: Sequence[Sequence[str]], depth: int
) -> dict[str, list[_Place]]:
    """Each rare detail, with some of the responses that hold it."""
    places: dict[str, list[_Place]] = {}
    for dialogue in dialogues:
        turns, wanted = mark_responses(dialogue)
        contexts = {found.stop: turns[found] for found in windows(wanted, map(bool, turns), depth)}
        for n, spans in enumerate(cast_of(details, dialogue).found):
            for start, end, kind, _ in joined_names(turns[n], [s for s in spans if not s.kept]):
                if end - start >= (SHORTEST if turns[n][start] < "\u0e00" else 2):
                    known = places.setdefault(turns[n][start:end], [])
                    if n in contexts and len(known) < PLACES_TRIED:
                        known.append(_Place(contexts[n], turns[n][:start], f"<{kind}>"))
    return places


def _pattern(texts: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, texts))})(?![a-z0-9])", re.I)


def _tries(model: Any, detail: str, place: _Place) -> Iterator[tuple[str, Prompt]]:
    words = _pattern(chain([detail], detail.split()))
    context = [words.sub(place.blank, turn) for turn in place.context]
    passage = Passage(model.tokenizer, context, model.config.copy)
    before = words.sub(place.blank, place.before)[-checks.MOST_TOKENS // 4 :]
    prefixes = {"in a reply": ""} if context else {}
    prefixes |= {"after the words before it": before, "after its first letter": before + detail[0]}
    for how, prefix in prefixes.items():
        yield how, Prompt(passage.context, start_for(passage, prefix))
