"""Time sampling, conversation and ranking, each against the plain way to do the same."""

import argparse
from functools import partial
from pathlib import Path

import hran
import workload
from hran.assist.ranking import SCORES
from jobs import Ours
from timing import best, passes

LENGTHS = {"min_length": 16, "max_length": 16}
SAMPLINGS = [{}, {"top_k": 0}, {"top_k": 0, "top_p": 0.9, "temperature": 0.8}]


def sampling(model: hran.HRAN, contexts: list[list[str]]) -> None:
    def reply(**options: object) -> None:
        for context in contexts:
            model.generate(context, beam_size=1, **LENGTHS, **options)

    calls = {str(options): partial(reply, do_sample=True, **options) for options in SAMPLINGS}
    seconds = best({"greedy": reply} | calls, 3)
    for name in calls:
        print(
            f"sampling with {name} costs {seconds[name] / seconds['greedy']:.2f}x greedy decoding"
        )


def conversation(model: hran.HRAN, turns: list[str], **options: int) -> None:
    """Each reply follows two new turns, the bot's last and the user's, and sees ten."""
    chat = model.conversation(**options)

    def go_on(n: int) -> None:
        chat.add(turns[n - 2])
        chat.add(turns[n - 1])
        chat.suggest()

    ends = range(2, len(turns) + 1, 2)
    calls = [
        call
        for n in ends
        for call in (
            partial(go_on, n),
            partial(model.generate, turns[max(0, n - 10) : n], **options),
        )
    ]
    kept, fresh = passes(calls, 3).min(0).reshape(-1, 2)[4:].sum(0)
    print(f"a turn of a conversation with {options} is {fresh / kept:.2f}x as fast as generate")


def ranking(model: hran.HRAN, context: list[str], candidates: list[str]) -> None:
    calls = {by: partial(model.rank, context, candidates, by=by) for by in SCORES}
    calls["gain, of a kept set"] = partial(
        model.rank, context, model.candidates(candidates), by="gain"
    )
    seconds = best(calls | {"loop": lambda: [model.score(context, text) for text in candidates]})
    for by in calls:
        print(
            f"ranking {len(candidates):,} candidates by {by} takes {1000 * seconds[by]:.0f} ms, "
            f"{seconds['loop'] / seconds[by]:.1f}x as fast as a loop of score"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, help="by default, a random one of base size")
    parser.add_argument("data", nargs="?", type=Path, help="dialogues, if a model is given")
    parser.add_argument("--precision", default="auto")
    args = parser.parse_args()
    if args.model:
        model = hran.load(args.model, precision=args.precision)
        dialogues = [
            list(dialogue)
            for dialogue in hran.read_dialogues(args.data or parser.error("give data too"))
        ]
    else:
        size = workload.SIZES["base"]
        model = Ours(workload.random_weights(size), args.precision, None).model
        dialogues = list(map(workload.text, workload.made_dialogues(size.vocabulary)))
    turns = [turn for dialogue in dialogues for turn in dialogue]
    print(model)
    sampling(model, [dialogue[:5] for dialogue in dialogues[:16]])
    conversation(model, turns[:48])
    conversation(model, turns[:48], beam_size=1)
    ranking(model, turns[:5], list(dict.fromkeys(turns))[5:1005])


if __name__ == "__main__":
    main()
