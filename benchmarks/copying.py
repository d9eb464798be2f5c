"""Time training and replies with copying and details, against the same without both."""

import argparse
import time
from functools import partial
from pathlib import Path

import hran
from hran._core.product.formats import FORMATS
from timing import passes

LENGTHS = {"min_length": 16, "max_length": 16}
REPLIES = {"beam": {}, "greedy": {"beam_size": 1}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dialogues", type=int, default=2000, help="to train on, for one epoch")
    parser.add_argument("--vocab-size", type=int, default=8000)
    args = parser.parse_args()
    dialogues = hran.read_dialogues(args.data)
    train, other = dialogues[: args.dialogues], dialogues[args.dialogues :][:64]
    options = {"epochs": 1, "vocab_size": args.vocab_size, "valid": other, "progress": False}
    models, whole = [], []
    for on in (False, True):
        began = time.perf_counter()
        models.append(hran.train(train, copy=on, mask=on, **options))
        whole.append(time.perf_counter() - began)
    plain, full = (model.history[0].seconds for model in models)
    print(f"an epoch costs {full / plain - 1:+.1%}; with preparing, {whole[1] / whole[0] - 1:+.1%}")

    contexts = [list(dialogue)[: 1 + 2 * (n % 6)] for n, dialogue in enumerate(other)]
    for precision in FORMATS:
        twins = [
            hran.HRAN(model.config, model.tokenizer, weights=model.weights, precision=precision)
            for model in models
        ]
        for name, search in REPLIES.items():
            calls = [partial(m.generate, c, **LENGTHS, **search) for m in twins for c in contexts]
            plain, full = passes(calls, 2).min(0).reshape(2, -1).mean(1)
            print(
                f"a {name} reply in {precision} costs {full / plain - 1:+.1%}: {1000 * full:.2f} ms"
            )


if __name__ == "__main__":
    main()
