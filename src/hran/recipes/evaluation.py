"""How good a model is on some dialogues. docs/evaluation.md defines each figure."""

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, Unpack

from hran.assist.assistant import HRAN
from hran.common import checks
from hran.common.extras import MissingExtraError
from hran.common.files import StrPath
from hran.common.options import settle
from hran.data.dataset import Data, Dataset, load_texts, sentences_in
from hran.data.readers.reader import ReadOptions
from hran.data.readers.vectors import read_vectors
from hran.data.summary import name_some
from hran.data.windows import Pair, pairs
from hran.decoding.options import SearchOptions, settle_search
from hran.models.language_model import LanguageModel
from hran.networks.network import perplexity_of
from hran.recipes.metrics import bleu, distinct, embedding_metrics, words
from hran.recipes.retrieval import Test, drawn_tests, retrieval_figures, tests_in
from hran.recipes.search_baseline import TURN_WEIGHTS, TfIdfSearch
from hran.recipes.usefulness import Offer, Trial
from hran.text.passages import can_read
from hran.text.stand_ins import Cast

MOST_TRIED = 2000  # responses, for the figures of suggestions


@dataclass(frozen=True)
class Exchange:
    """A context, the model's reply to it, and the true response."""

    context: list[str]
    reply: str
    reference: str


@dataclass(frozen=True)
class Evaluation:
    """`metrics` has None for a figure that could not be made, and `notes` says why.

    `offers` is for `hran.plots.plot_usefulness`.
    """

    metrics: dict[str, float | None]
    exchanges: list[Exchange] = field(repr=False)
    notes: list[str]
    offers: dict[str, list[Offer]] = field(default_factory=dict, repr=False)


def evaluate(
    model: HRAN | LanguageModel,
    data: Data | Iterable[str],
    *,
    speaker: str | None = None,
    perplexity_only: bool = False,
    max_responses: int | None = None,
    vectors: StrPath | None = None,
    train: Data | None = None,
    read: ReadOptions | None = None,
    **options: Unpack[SearchOptions],
) -> Evaluation:
    """Measure a model on data or its files, made ready as for training.

    Perplexity is over every response, and the rest over a sample of `max_responses` if that is
    given. `train` is the training data, for the search that suggestions are compared with.
    `read` has options of `read_dialogues`; the other options are those of `generate`.
    A language model gets its perplexity alone.
    """
    if not isinstance(model, HRAN | LanguageModel):
        raise TypeError(f"evaluate needs a model, not {model!r}")
    settle_search(options)
    if max_responses is not None:
        checks.whole("max_responses", max_responses, 1)
    reading, result = settle(ReadOptions, read or {}), Evaluation({}, [], [])
    if isinstance(model, LanguageModel):
        if any(given is not None for given in (speaker, vectors, train)):
            raise ValueError("speaker, vectors and train are for dialogue models")
        examples: list[Any] = sentences_in(load_texts(data, reading)[0])
    else:
        load = partial(Dataset.load, options=reading, speaker=speaker or model.speaker)
        dataset = load(data, required=bool(speaker), candidates=not perplexity_only)
        examples = dataset.dialogues
        if dataset.answerers:
            result.notes.append(f"only the turns of {name_some(sorted(dataset.answerers))} count")
    corpus: Any = model.encode(examples, skip_long=True)
    if corpus.too_long:
        result.notes.append(f"left out {corpus.too_long:,} utterances past the limit on length")
    result.metrics["perplexity"] = model.perplexity(corpus)
    if isinstance(model, HRAN) and not perplexity_only:
        searched = None if train is None else load(train, required=False).dialogues
        every = list(pairs(examples, model.config.max_context, partial(can_read, model.tokenizer)))
        rng = random.Random(0)
        sample = _sample(every, max_responses, rng)
        _judge_replies(result, model, sample, vectors, options)
        tests = _sample(_tests_of(dataset, model, result.notes), max_responses, rng)
        _judge_ranking(result, model, tests, drawn_tests([] if tests else sample, every, rng))
        result.metrics["context_swap_rise"] = rise = _swap_rise(model, sample, every, rng)
        if None in (result.metrics["recall_1_of_10"], rise):
            result.notes.append("recall needs ten different responses, and swapping two dialogues")
        trial = Trial(model, _sample(sample, max_responses or MOST_TRIED, rng))
        _judge_suggestions(result, model, trial, every, searched)
    result.metrics["responses"] = len(corpus.responses)
    return result


def _sample(items: list[Any], most: int | None, rng: random.Random) -> list[Any]:
    if most is None or most >= len(items):
        return items
    return [items[n] for n in sorted(rng.sample(range(len(items)), most))]


def _tests_of(dataset: Dataset, model: HRAN, notes: list[str]) -> list[Test]:
    """The sets of candidates that the files bring."""
    offered = [each for reading in dataset.readings for each in reading.candidates or ()]
    readable = partial(can_read, model.tokenizer)
    tests = [
        test
        for test in tests_in(offered)
        if any(map(str.strip, context := test[0].context[-model.config.max_context :]))
        and all(map(readable, [*filter(str.strip, context), *(each.text for each in test)]))
    ]
    if tests:
        notes.append(f"recall is among the data's own candidates, for {len(tests):,} contexts")
    elif wrong := sum(not each.is_right for each in offered):
        notes.append(
            f"the data's {wrong:,} distractors, or candidates labelled 0, are not used, as they "
            "do not come in tens; recall draws its own from the true responses"
        )
    return tests


def _judge_ranking(result: Evaluation, model: HRAN, own: list[Test], drawn: list[Test]) -> None:
    figures = retrieval_figures(model, own or drawn)
    result.metrics.update(figures if own else {"recall_1_of_10": figures.get("recall_1_of_10")})


def _judge_suggestions(
    result: Evaluation, model: HRAN, trial: Trial, every: list[Pair], train: list[Any] | None
) -> None:
    searched = every if train is None else list(pairs(train, len(TURN_WEIGHTS)))
    trial.compare(TfIdfSearch(searched), of_the_same_data=train is None)
    if train is None:
        result.notes.append("the search had only these chats; name the training data to be fair")
    if not model.calibration.exchanges:
        result.notes.append(f"the model's confidence is {model.calibration}")
    result.metrics.update(trial.figures())
    result.offers.update(trial.offers)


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
