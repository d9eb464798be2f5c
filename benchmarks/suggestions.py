"""Time suggestions, type-ahead and approved replies, as multiples of one reply with a beam of 5."""

import argparse
import random
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import hran
from hran.data.dataset import Dataset
from hran.data.windows import pairs
from timing import passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("train", type=Path, help="whose commonest replies are the approved ones")
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--turns", type=int, default=50)
    parser.add_argument("--approved", type=int, nargs="*", default=[2000, 20_000])
    args = parser.parse_args()
    model, rng = hran.HRAN.load(args.model), random.Random(0)
    train, held_out = (
        list(pairs(Dataset.load(path, {}).dialogues, model.config.max_context))
        for path in (args.train, args.held_out)
    )
    _, contexts, replies = zip(*rng.sample(held_out, args.turns), strict=True)

    def typing(context: list[str], reply: str) -> Callable[[], object]:
        chat, words = model.conversation(), reply.split()
        for turn in context:
            chat.add(turn)
        return partial(chat.complete, " ".join(words[: rng.randrange(len(words))]))

    def report(name: str, calls: list[Callable[[], object]]) -> None:
        plain = [partial(model.generate, context) for context in contexts]
        beam, own = passes(plain + calls, 1).min(0).reshape(2, -1).mean(1)
        print(f"{name}: {own / beam:.2f}x, or {1000 * own:.1f} ms")

    report("suggestions", [partial(model.suggestions, c, min_confidence=0) for c in contexts])
    report("complete, in a conversation", list(map(typing, contexts, replies, strict=True)))
    for count in args.approved:
        common = Counter(reply for _, _, reply in train).most_common(count)
        approved = model.candidates(text for text, _ in common)
        calls = [partial(model.suggestions, c, 3, 0, approved) for c in contexts]
        report(f"the best three of {len(approved):,}", list(calls))
        checked = contexts[: max(1, args.turns * min(args.approved) // count)]
        same = sum(
            {each.text for each in call()} == {r.text for r in model.rank(c, approved)[:3]}
            for c, call in zip(checked, calls, strict=False)
        )
        print(f"  the same three as a full ranking in {same} of {len(checked)} turns")


if __name__ == "__main__":
    main()
