"""Type-ahead: what follows the agent's own start, as far as the model is sure."""

import math
import re
from collections.abc import Callable, Iterator

from hran.assist.drafts import guesses_in, unsure
from hran.assist.occasion import Occasion
from hran.assist.suggesting import Suggestion
from hran.common import checks
from hran.decoding.guessing import Completer
from hran.models.calibration import Curve
from hran.models.prompts import Prompt
from hran.text.details.scripts import UNSPACED
from hran.text.prefixes import start_for
from hran.text.stand_ins import BLANK
from hran.text.tokenizer import check_characters

# A wrong end spoils the whole offer, and a right one saves just one more key than a second offer.
# So an offer goes on only while it keeps this share of the chance of its first word.
KEPT_CHANCE = 0.9
MOST_TYPED = 300  # characters of one reply, in a trial
TYPED_ONE_IN = 4  # of the replies of a trial, since typing along costs a search a word
NOTHING = Suggestion("", 0.0)
_IN_A_WORD = re.compile(rf"(?<=[^\W{UNSPACED}])['’]?[^\W{UNSPACED}]|(?<=\w['’])\w|(?<=\d[:.,])\d")
_WORD = re.compile(rf"\s*(?:[{UNSPACED}]|[^\s{UNSPACED}]+)")


def _stops(occasion: Occasion, typed: str) -> Iterator[tuple[str, float]]:
    """Each text that might be offered, shortest first, with its probability."""
    passage, tokenizer = occasion.passage, occasion.model.tokenizer
    start = start_for(passage, typed)
    found, spaces = Completer(occasion.model.network, tokenizer.spelling_table).complete(
        Prompt(passage.context, start).request(tokenizer), occasion.known
    )
    forced = len(start.forced)
    before = tokenizer.spell(start.forced, start.given) + start.stem
    pieces = [tokenizer.spell([token], start.given) for token in found.ids[forced:]]
    skipped = len(start.stem) or int(not forced and b"".join(pieces).startswith(b" "))
    text = b"".join(pieces)[skipped:].decode(errors="ignore")

    # It ends before a blank, and before a detail that would be one in a suggestion.
    head = before.decode(errors="ignore").removeprefix(" ")
    spans = [span for span in passage.details_in(head + text) if span.start >= len(head)]
    limits = [s.start - len(head) for s in unsure(guesses_in(passage, head + text, spans, found))]
    limits += [blank.start() for blank in BLANK.finditer(text)]

    log_prob, spelt = 0.0, b""
    for n, piece in enumerate(pieces[:-1]):  # the last is </s>, or was too unlikely
        log_prob, spelt = log_prob + found.log_probs[forced + n], spelt + piece
        offer = spelt[skipped:].decode(errors="ignore")
        if len(offer) > min(limits, default=len(text)):
            return
        if not _IN_A_WORD.match(text, len(offer)) or spaces[n + 1] > 0.5:
            yield offer, math.exp(log_prob)
            if not offer.endswith(" "):
                yield offer + " ", math.exp(log_prob) * float(spaces[n + 1])


def completion(occasion: Occasion, typed: str, curve: Curve) -> tuple[str, float]:
    """The offer and the model's own probability of it. One character would save no key."""
    check_characters(checks.text("typed", typed))
    best, first = ("", 0.0), 0.0
    for offer, chance in _stops(occasion, typed if typed.strip() else ""):
        if len(offer.strip()) > 1 and curve(min(1, chance)) >= curve.least:
            first = first or chance
            best = (offer, min(1, chance)) if chance >= KEPT_CHANCE * first else best
    return best


def complete(occasion: Occasion, typed: str) -> Suggestion:
    curve = occasion.model.calibration.completions
    text, chance = completion(occasion, typed, curve)
    return Suggestion(text, curve(chance)) if text else NOTHING


def type_along(
    reply: str, offer_after: Callable[[str], tuple[str, float]]
) -> Iterator[tuple[str, float, bool]]:
    """An agent types word by word, and takes each right offer. Yields them, and which were."""
    typed, reply = 0, reply.strip()[:MOST_TYPED]
    while word := _WORD.match(reply, typed):
        text, chance = offer_after(reply[:typed])
        if right := bool(text) and reply.startswith(text, typed):
            typed += len(text)
        else:
            typed = word.end()
        if text:
            yield text, chance, right
