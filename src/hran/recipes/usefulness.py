"""What an agent would have been shown, against what the agent really sent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from hran.assist.assistant import HRAN
from hran.assist.completing import MOST_TYPED, TYPED_ONE_IN, completion, type_along
from hran.assist.likeness import USABLE, Bags, usable_for
from hran.assist.occasion import Occasion, drafted
from hran.assist.suggesting import suggest
from hran.data.windows import Pair
from hran.recipes.search_baseline import TfIdfSearch
from hran.text.passages import NUMBER

LEAST_TYPED = 200
BINS = 10
SHARES = ["usable_first", "usable_of_three", "all_differ", "invented_numbers", "repeated_numbers"]
SHARES += ["shown", "usable_when_shown", "completions_accepted"]
SHARES += ["search_usable_first", "search_usable_of_three"]
Offer = tuple[float, bool]  # the first suggestion's confidence, and whether any was usable


def _numbers(*texts: str) -> set[str]:
    return set(NUMBER.findall("\n".join(texts)))


class Trial:
    """`offers` has those of the model, and of the search, with nothing withheld."""

    def __init__(self, model: HRAN, exchanges: Sequence[Pair]) -> None:
        self.exchanges = exchanges
        self.offers: dict[str, list[Offer]] = defaultdict(list)
        self._marks: dict[str, list[bool]] = {name: [] for name in SHARES}
        self._confidences: list[float] = []
        self._keys = self._saved = 0
        stride = min(TYPED_ONE_IN, max(1, len(exchanges) // LEAST_TYPED))
        occasions = chain.from_iterable(drafted(model, [context for _, context, _ in exchanges]))
        for n, (occasion, (_, context, reply)) in enumerate(zip(occasions, exchanges, strict=True)):
            for name, mark in self._suggest(occasion, context, reply):
                self._marks[name].append(mark)
            if n % stride == 0:
                self._type(occasion, reply)

    def _suggest(
        self, occasion: Occasion, context: list[str], reply: str
    ) -> Iterator[tuple[str, bool]]:
        three = suggest(occasion, 3, 0, None)
        texts, usable = [each.text for each in three], usable_for(reply, map(str, three))
        self._confidences.append(three[0].confidence)
        self.offers["hran"].append((three[0].confidence * occasion.is_familiar, any(usable)))
        yield "usable_first", usable[0]
        yield "usable_of_three", any(usable)
        yield "all_differ", np.count_nonzero(Bags(texts).against(texts) >= USABLE) == len(texts)
        yield "invented_numbers", bool(_numbers(texts[0]) - _numbers(*context, reply))
        if repeated := _numbers(reply) & _numbers(*context):
            yield "repeated_numbers", bool(repeated & _numbers(*texts))
        yield "shown", bool(shown := suggest(occasion, 3, None, None))
        if shown:
            yield "usable_when_shown", any(usable_for(reply, map(str, shown)))

    def _type(self, occasion: Occasion, reply: str) -> None:
        curve = occasion.model.calibration.completions
        self._keys += len(reply.strip()[:MOST_TYPED])
        for text, _, right in type_along(reply, lambda typed: completion(occasion, typed, curve)):
            self._marks["completions_accepted"].append(right)
            self._saved += right * (len(text) - 1)

    def compare(self, search: TfIdfSearch, of_the_same_data: bool) -> None:
        for dialogue, context, reply in self.exchanges:
            found = search.suggestions(context, dialogue if of_the_same_data else -1)
            if found:
                usable = usable_for(reply, map(str, found))
                self._marks["search_usable_first"].append(usable[0])
                self._marks["search_usable_of_three"].append(any(usable))
                self.offers["TF-IDF search"].append((found[0].confidence, any(usable)))

    def figures(self) -> dict[str, float | None]:
        confidences = np.array(self._confidences)
        bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
        gaps = np.bincount(bins, confidences - self._marks["usable_first"])
        shares = {name: sum(m) / len(m) if m else None for name, m in self._marks.items()}
        return shares | {
            "calibration_error": float(abs(gaps).sum() / len(confidences)),
            "keys_saved": self._saved / self._keys,
        }
