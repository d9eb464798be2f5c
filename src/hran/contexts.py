"""From the contexts that a user gives to a decoder that is ready to run on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from typing import NamedTuple

from hran._core.encoder import Encoder
from hran._core.hran_decoder import HranDecoder
from hran._core.job import Job
from hran.config import Config
from hran.data.messages import Context, turns_of
from hran.text.tokenizer import Tokenizer, encode_utterance

ContextIds = list[list[int]]  # of each utterance, with its </s>

SEARCHED_AT_ONCE = 160  # hypotheses for each thread
BYTES_A_THREAD, MOST_BYTES = 64 << 20, 256 << 20  # of the contexts that are searched together
REPLIES_RECALLED = 3  # of the replying side's last turns, which it should not just repeat


class Prompt(NamedTuple):
    ids: ContextIds
    said: list[str]  # lately, by the side that replies


def lately_said(turns: list[str]) -> list[str]:
    return turns[-2 : -2 - 2 * REPLIES_RECALLED : -2]


def newest_turns(context: Context, config: Config) -> list[str]:
    turns = turns_of(context)[-config.max_context :]
    if not any(turn and not turn.isspace() for turn in turns):
        raise ValueError("the context is empty: a reply needs an utterance to answer")
    return turns


def context_ids(context: Context, config: Config, tokenizer: Tokenizer) -> ContextIds:
    utterances = [encode_utterance(tokenizer, t, True) for t in newest_turns(context, config)]
    return [list(chain(*utterances))] if config.flat_context else utterances


def prompt_for(context: Context, config: Config, tokenizer: Tokenizer) -> Prompt:
    turns = turns_of(context)
    return Prompt(context_ids(turns, config, tokenizer), lately_said(turns))


def groups(
    prompts: Iterable[Prompt], config: Config, vocabulary: int, beams: int, threads: int
) -> Iterator[list[Prompt]]:
    """Contexts to search together, in a bounded amount of memory."""
    group: list[Prompt] = []
    size, floats = max(config.hidden_size, config.attention_size, config.embedding_size), 0
    for prompt in prompts:
        group.append(prompt)
        tokens = sum(map(len, prompt.ids))
        floats += 10 * size * tokens + beams * (vocabulary + tokens + 20 * size)
        floats += beams * 2 * size * config.max_context
        full = 4 * floats >= min(BYTES_A_THREAD * threads, MOST_BYTES)
        if full or len(group) * beams >= SEARCHED_AT_ONCE * threads:
            yield group
            group, floats = [], 0
    if group:
        yield group


def encode(job: Job, utterances: list[list[int]]) -> Encoder:
    encoder = Encoder(job, list(chain(*utterances)), [0, *accumulate(map(len, utterances))])
    encoder.run_forward()
    return encoder


def decoder_for(job: Job, contexts: list[ContextIds]) -> HranDecoder:
    depths = [len(context) for context in contexts]
    encoder = encode(job, list(chain(*contexts)))
    return HranDecoder(job, encoder.memory, [0, *accumulate(depths[:-1])], depths)
