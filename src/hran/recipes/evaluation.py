"""How good a model is on some dialogues. docs/evaluation.md defines each figure."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, Unpack

from hran.assist import ranking
from hran.assist.assistant import HRAN
from hran.common import checks
from hran.common.extras import MissingExtraError
from hran.common.files import StrPath
from hran.common.options import settle
from hran.data.dataset import Data, Dataset, load_texts, sentences_in
from hran.data.readers.reader import ReadOptions
from hran.data.readers.source import WRONG_RESPONSES
from hran.data.readers.vectors import read_vectors
from hran.data.summary import name_some
from hran.data.windows import Pair, pairs
from hran.decoding.options import SearchOptions, settle_search
from hran.models.language_model import LanguageModel
from hran.networks.network import perplexity_of
from hran.recipes.metrics import bleu, distinct, embedding_metrics, words
from hran.text.stand_ins import Cast
from hran.text.tokenizer import Tokenizer, is_readable

CANDIDATES = 10


@dataclass(frozen=True)
class Exchange:
    """A context, the model's reply to it, and the true response."""

    context: list[str]
    reply: str
    reference: str


@dataclass(frozen=True)
class Evaluation:
    """`metrics` has None for a figure that could not be made, and `notes` says why."""

    metrics: dict[str, float | None]
    exchanges: list[Exchange] = field(repr=False)
    notes: list[str]


def evaluate(
    model: HRAN | LanguageModel,
    data: Data | Iterable[str],
    *,
    speaker: str | None = None,
    perplexity_only: bool = False,
    max_responses: int | None = None,
    vectors: StrPath | None = None,
    read: ReadOptions | None = None,
    **options: Unpack[SearchOptions],
) -> Evaluation:
    """Measure a model on data or its files, made ready as for training.

    Perplexity is over every response, and the rest over a sample of `max_responses` if that is
    given. `read` has options of `read_dialogues`; the other options are those of `generate`.
    A language model gets its perplexity alone.
    """
    if not isinstance(model, HRAN | LanguageModel):
        raise TypeError(f"evaluate needs a model, not {model!r}")
    settle_search(options)
    if max_responses is not None:
        checks.whole("max_responses", max_responses, 1)
    reading, result = settle(ReadOptions, read or {}), Evaluation({}, [], [])
    if isinstance(model, LanguageModel):
        if speaker is not None or vectors is not None:
            raise ValueError("speaker and vectors are for dialogue models")
        examples: list[Any] = sentences_in(load_texts(data, reading)[0])
    else:
        dataset = Dataset.load(data, reading, speaker or model.speaker, required=bool(speaker))
        examples = dataset.dialogues
        if dataset.answerers:
            result.notes.append(f"only the turns of {name_some(sorted(dataset.answerers))} count")
        if unused := sum(file.left_out[WRONG_RESPONSES] for file in dataset.readings):
            result.notes.append(
                f"the data's {unused:,} distractors, or candidates labelled 0, are not used; "
                "recall draws its own from the true responses"
            )
    corpus: Any = model.encode(examples, skip_long=True)
    if corpus.too_long:
        result.notes.append(f"left out {corpus.too_long:,} utterances past the limit on length")
    result.metrics["perplexity"] = model.perplexity(corpus)
    if isinstance(model, HRAN) and not perplexity_only:
        readable = partial(_is_readable, model.tokenizer) if corpus.too_long else bool
        every = sample = list(pairs(examples, model.config.max_context, readable))
        rng = random.Random(0)
        if max_responses is not None and max_responses < len(every):
            sample = [every[n] for n in sorted(rng.sample(range(len(every)), max_responses))]
        _judge_replies(result, model, sample, vectors, options)
        result.metrics["recall_1_of_10"] = found = recall(model, sample, every, rng)
        result.metrics["context_swap_rise"] = rise = _swap_rise(model, sample, every, rng)
        if None in (found, rise):
            result.notes.append("recall needs ten different responses, and swapping two dialogues")
    result.metrics["responses"] = len(corpus.responses)
    return result


def _is_readable(tokenizer: Tokenizer, turn: str) -> bool:
    return is_readable(tokenizer, Cast(tokenizer.details, [turn]).turns[0])


def _judge_replies(
    result: Evaluation,
    model: HRAN,
    sample: list[Pair],
    vectors: StrPath | None,
    options: SearchOptions,
) -> None:
    """All are taken as the model sees them, with blanks for their details."""
    tokenizer, (_, contexts, truths) = model.tokenizer, zip(*sample, strict=True)
    found = model.generate_batch(contexts, **options)
    for context, reply, truth in zip(contexts, found, truths, strict=True):
        cast = Cast(tokenizer.details, context)
        shown = [tokenizer.show(turn) for turn in [*cast.turns, cast.hide(truth)]]
        blanked = max(reply.ids) >= len(tokenizer)
        text = tokenizer.decode(reply.ids) if blanked else reply.text
        result.exchanges.append(Exchange(shown[:-1], text, shown[-1]))
    replies = [exchange.reply for exchange in result.exchanges]
    references = [exchange.reference for exchange in result.exchanges]
    try:
        result.metrics["bleu"] = bleu(replies, references)
    except MissingExtraError as error:
        result.metrics["bleu"] = None
        result.notes.append(f"no BLEU: {error}")
    said = list(map(words, replies))
    result.metrics.update(distinct_1=distinct(said, 1), distinct_2=distinct(said, 2))
    result.metrics["mean_length"] = sum(map(len, said)) / len(said)
    if vectors is not None:
        meant = list(map(words, references))
        known = read_vectors(vectors, set(chain(*said, *meant)))
        result.metrics.update(embedding_metrics(said, meant, known))


def recall(
    model: HRAN,
    sample: list[Pair],
    every: list[Pair],
    rng: random.Random,
    by: ranking.By = ranking.DEFAULT,
) -> float | None:
    """How often the true response ranks above nine others. A tie counts against it."""
    pool = list({tuple(words(text)): text for _, _, text in every}.values())
    if len(pool) < CANDIDATES:
        return None
    candidates: list[Sequence[str]] = []
    for _, _, truth in sample:
        others = [text for text in rng.sample(pool, CANDIDATES) if words(text) != words(truth)]
        candidates.append([*others[: CANDIDATES - 1], truth])
    contexts: list[Any] = [context for _, context, _ in sample]
    rankings = ranking.rank(model, contexts, candidates, model.candidates(chain(*candidates)), by)
    return sum(ranked[0].index == CANDIDATES - 1 for ranked in rankings) / len(rankings)


def _swap_rise(
    model: HRAN, sample: list[Pair], every: list[Pair], rng: random.Random
) -> float | None:
    """The share by which perplexity rises when each response gets another dialogue's context."""
    if every[0][0] == every[-1][0]:
        return None
    swapped = []
    for dialogue, _, _ in sample:
        while (other := rng.choice(every))[0] == dialogue:
            pass
        swapped.append(other[1])
    _, contexts, responses = zip(*sample, strict=True)
    own, others = (model.score_batch(given, responses) for given in (contexts, swapped))
    lost = math.fsum(a.log_prob - b.log_prob for a, b in zip(own, others, strict=True))
    return perplexity_of(lost, sum(len(score.token_log_probs) for score in own)) - 1
