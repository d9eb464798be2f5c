"""Measure what the defaults of decoding and ranking were chosen by, on your model and data."""

import argparse
import random
from pathlib import Path

import hran
from hran.assist.ranking import SCORES
from hran.data.windows import pairs
from hran.recipes.metrics import bleu, distinct, words
from hran.recipes.retrieval import drawn_tests, retrieval_figures

SETTINGS = [
    {"no_repeat_ngram_size": 0},
    {},
    {"beam_size": 1, "no_repeat_ngram_size": 0},
    {"beam_size": 1},
    {"length_penalty": 0.0},
    {"repetition_penalty": 1.3},
    {"do_sample": True},
    {"do_sample": True, "temperature": 0.7},
]


def loops(text: str) -> bool:
    """Whether four words in a row, or characters of Chinese, come three times."""
    said = words(text)
    grams = [tuple(said[n : n + 4]) for n in range(len(said) - 3)]
    return any(grams.count(gram) >= 3 for gram in grams)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--language-model", type=Path, help="to measure reranking too")
    parser.add_argument("--responses", type=int, default=2000, help="the size of the sample")
    args = parser.parse_args()
    model = hran.load(args.model)
    every = list(pairs(hran.read_dialogues(args.data), model.config.max_context))
    sample = random.Random(0).sample(every, min(args.responses, len(every)))
    references = [model.tokenizer.normalize(response) for _, _, response in sample]
    settings = SETTINGS
    if args.language_model:
        reranker = hran.load(args.language_model)
        settings = settings + [{"language_model": reranker, "diversity": w} for w in (0.25, 0.5, 1)]

    print("| options | looping | BLEU | distinct-2 | words |\n|---|--:|--:|--:|--:|")
    for options in settings:
        replies = [r.text for r in model.generate_batch([c for _, c, _ in sample], **options)]
        said = list(map(words, replies))
        name = ", ".join(f"{k}={v}" for k, v in options.items() if k != "language_model")
        score = bleu(replies, references)
        looping = sum(map(loops, replies)) / len(said)
        print(
            f"| {name or 'the defaults'} | {looping:.1%} | {score:.2f} "
            f"| {distinct(said, 2):.3f} | {sum(map(len, said)) / len(said):.1f} |",
            flush=True,
        )
    print(f"\n{sum(map(loops, references)) / len(references):.1%} of the true responses loop")
    for by in SCORES:
        tests = drawn_tests(sample, every, random.Random(0))
        found = retrieval_figures(model, tests, by)["recall_1_of_10"]
        print(f"recall at 1 among 10, by {by}: {found:.1%}")


if __name__ == "__main__":
    main()
