"""Train HRAN, its three ablations and both baselines alike on your corpus, and print the table."""

import argparse
from pathlib import Path

import hran
from hran.data.holding_out import essence, hold_out

MODELS = {
    "HRAN": {},
    "no utterance feedback": {"utterance_feedback": False},
    "no word attention": {"word_attention": False},
    "no utterance attention": {"utterance_attention": False},
    "HRED": {"word_attention": False, "utterance_attention": False},
    "attention seq2seq": {"flat_context": True},
}
LONG = 20  # letters of an utterance that is not just a greeting


def unrepeated(valid: list[hran.Dialogue], train: list[hran.Dialogue]) -> list[hran.Dialogue]:
    """Less the dialogues that have half of their longer utterances in the training data."""
    seen = {essence(turn) for dialogue in train for turn in dialogue}

    def is_new(dialogue: hran.Dialogue) -> bool:
        turns = list(map(essence, dialogue))
        turns = [turn for turn in turns if len(turn) >= LONG] or turns
        return 2 * sum(turn in seen for turn in turns) < len(turns)

    return list(filter(is_new, valid))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--valid", type=Path, help="by default some of the data is held out")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--hidden-size", type=int, default=256)
    parser.add_argument("--vocab-size", type=int)
    parser.add_argument("--tokenizer", default="subword")
    parser.add_argument("--lowercase", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--threads", type=int)
    options = vars(parser.parse_args())
    train, path = hran.read_dialogues(options.pop("data")), options.pop("valid")
    train, valid = (train, hran.read_dialogues(path)) if path else hold_out(train, options["seed"])
    new = unrepeated(valid, train)
    if not new:
        parser.error("no validation dialogue is left that does not repeat training ones")
    print(f"{len(new):,} of {len(valid):,} validation dialogues do not repeat training ones\n")
    print("| model | weights | perplexity | unrepeated | contexts swapped | BLEU | tokens/s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, settings in MODELS.items():
        model = hran.train(
            train, valid=valid, copy=False, mask=False, progress=False, **options, **settings
        )
        found = hran.evaluate(model, new, max_responses=2000).metrics
        print(
            f"| {name} | {model.parameter_count / 1e6:.2f} M "
            f"| {min(epoch.valid_perplexity for epoch in model.history):.2f} "
            f"| {found['perplexity']:.2f} | {found['context_swap_rise'] or 0:+.0%} "
            f"| {'-' if found['bleu'] is None else format(found['bleu'], '.2f')} "
            f"| {max(epoch.tokens_per_second for epoch in model.history):,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
