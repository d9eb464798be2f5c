"""From what a user gives to what the search needs."""

from collections.abc import Sequence
from typing import NamedTuple

from hran.data.messages import Context, turns_of
from hran.data.windows import window
from hran.decoding.search import Request
from hran.networks.config import Config
from hran.networks.network import ContextIds
from hran.text.passages import Passage
from hran.text.prefixes import Start, start_for
from hran.text.tokenizer import Tokenizer

REPLIES_RECALLED = 3  # of the replying side's last turns, which it should not just repeat


class Prompt(NamedTuple):
    context: ContextIds
    start: Start
    said: Sequence[str] = ()  # lately, by the side that replies

    def request(self, tokenizer: Tokenizer) -> Request:
        given, _, forced, stem = self.start
        past = range(len(tokenizer), max(given, default=0) + 1)
        return Request(self.context, forced, stem, [tokenizer.spell([n], given) for n in past])


def newest_turns(context: Context, depth: int) -> list[str]:
    turns = turns_of(context)
    turns = turns[window(len(turns), depth)]
    if not any(turn and not turn.isspace() for turn in turns):
        raise ValueError("the context is empty: a reply needs an utterance to answer")
    return turns


def passage_for(tokenizer: Tokenizer, config: Config, context: Context) -> Passage:
    return Passage(tokenizer, newest_turns(context, config.depth), config.copy)


def prompt_for(tokenizer: Tokenizer, config: Config, context: Context, prefix: str = "") -> Prompt:
    turns = turns_of(context)
    passage, said = (
        passage_for(tokenizer, config, turns),
        turns[-2 : -2 - 2 * REPLIES_RECALLED : -2],
    )
    return Prompt(passage.context, start_for(passage, prefix), said)
