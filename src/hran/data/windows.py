"""Which turns a response sees: the one rule for training, evaluation and replies."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from hran.data.dialogue import mark_responses

Pair = tuple[int, list[str], str]  # the number of a dialogue, a context in it, and the response


def window(place: int, depth: int, start: int = 0) -> slice:
    """The context of the turn at this place: the newest `depth` turns, from `start` on."""
    return slice(max(start, place - depth), place)


def windows(wanted: Iterable[bool], readable: Iterable[bool], depth: int) -> Iterator[slice]:
    """The context of each response of a dialogue, which is the turn at its `stop`.

    A dialogue starts afresh after a turn that is not readable. With depth 0, no context is needed.
    """
    start = 0
    for place, (is_wanted, is_readable) in enumerate(zip(wanted, readable, strict=True)):
        if not is_readable:
            start = place + 1
        elif is_wanted and (place > start or not depth):
            yield window(place, depth, start)


def pairs(
    dialogues: Iterable[Sequence[str]], depth: int, readable: Callable[[str], bool] = bool
) -> Iterator[Pair]:
    for number, (turns, wanted) in enumerate(map(mark_responses, dialogues)):
        for context in windows(wanted, map(readable, turns), depth):
            yield number, turns[context], turns[context.stop]


def places_in_use(wanted: Iterable[bool], readable: Iterable[bool], depth: int) -> Iterator[int]:
    """Of the turns that are a response, or in the context of one."""
    done = 0
    for context in windows(wanted, readable, depth):
        yield from range(max(done, context.start), context.stop + 1)
        done = context.stop + 1
