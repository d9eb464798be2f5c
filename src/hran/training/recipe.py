"""`hran.train`: from data to a trained model, with defaults that look after the run."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hran import checks
from hran.data.corpus import Corpus
from hran.data.dataset import Data, Dataset, load_sentences, paths_in
from hran.data.dialogue import mark_responses
from hran.data.holding_out import hold_out
from hran.data.summary import summarize, summarize_sentences
from hran.dialogue_model import HRAN
from hran.extras import require
from hran.files import StrPath, check_absent, claiming
from hran.language_model import LanguageModel
from hran.loading import TOKENIZERS, load
from hran.reading.reader import ReadOptions
from hran.text.tokenizer import Tokenizer, is_readable
from hran.training import defaults
from hran.training.checkpoint import is_resumed, refuse_changes, stored_options
from hran.training.options import FitOptions, TrainOptions
from hran.training.ranks import Ranks
from hran.training.report import Report
from hran.training.state import Epoch
from hran.weights import Layout, initial_weights


def train(data: Data, **options: Any) -> HRAN:
    """Train an HRAN on dialogues, a file of them, or several files.

    The options are the fields of `TrainOptions`, `Config` and `FitOptions`, those of
    `read_dialogues`, and `preset="paper"`.
    """
    with Ranks(options.get("comm")) as ranks:
        model: HRAN = _Recipe(HRAN, data, options, ranks).run()
    return model


def train_language_model(data: Any, **options: Any) -> LanguageModel:
    """Train a language model on sentences, on a file with one a line, or on any dialogues.

    The options are as for `train`, with `LanguageModelConfig` and `preset="classic"`.
    """
    with Ranks(options.get("comm")) as ranks:
        model: LanguageModel = _Recipe(LanguageModel, data, options, ranks).run()
    return model


def _take(options: dict[str, Any], owner: Any) -> dict[str, Any]:
    return {f.name: options.pop(f.name) for f in fields(owner) if f.name in options}


def _same_file(init: Any, output: StrPath) -> bool:
    return any(os.path.realpath(path) == os.path.realpath(output) for path in paths_in(init))


class _Recipe:
    """Everything that can be checked is checked before the data is read."""

    def __init__(self, model_type: Any, data: Any, options: dict[str, Any], ranks: Ranks) -> None:
        self.began, self.model_type, self.data = time.monotonic(), model_type, data
        options = defaults.with_preset(model_type.kind, options)
        self.named = dict(options)
        fixed = {"tokenizer", "vocab_size", "lowercase", "vectors"} & options.keys()
        self.own = TrainOptions(**_take(options, TrainOptions))
        self.reading = ReadOptions(**_take(options, ReadOptions))
        self.fitting = _take(options, FitOptions)
        sizes = _take(options, model_type.config_type)
        if options:
            raise TypeError(f"unknown option {next(iter(options))!r}")
        if self.own.init is not None and (fixed := fixed | sizes.keys()):
            raise ValueError(f"{', '.join(sorted(fixed))} cannot change when fine-tuning a model")
        self.config = model_type.config_type(**defaults.with_sizes(model_type.kind, sizes))
        if self.own.output is not None:
            self.fitting.setdefault("checkpoint", f"{Path(self.own.output)}.checkpoint")
        self.settings = FitOptions(**self.fitting)
        if self.own.speaker is not None and model_type is not HRAN:
            raise ValueError("a language model learns every turn, so it takes no speaker")
        self.ranks, self.threads = ranks, ranks.threads(self.own.threads)
        self.report = Report(self.settings.progress and ranks.leads)

    def _claim(self) -> AbstractContextManager[None]:
        own, settings, strings = self.own, self.settings, self.model_type is HRAN
        if own.plot is not None:
            require("matplotlib")
            from hran.plots.canvas import picture_format

            picture_format(own.plot)
        read = [*paths_in(self.data, strings), *paths_in(own.valid, strings), own.vectors]
        in_place = own.output and own.overwrite and _same_file(own.init, own.output)
        read += [] if in_place else paths_in(own.init)
        unfinished = settings.checkpoint and Path(settings.checkpoint).exists()
        log, ours = settings.log, [settings.checkpoint]
        if settings.resume:
            ours += [log, own.plot] if unfinished or self._is_finished() else [log]
            ours += [] if unfinished else [own.output]
        elif log and Path(log).is_file() and not Path(log).stat().st_size:
            ours.append(log)
        written = [own.output, settings.checkpoint, log, own.plot]
        return claiming(written, read, own.overwrite, ours)

    def _is_finished(self) -> bool:
        """Whether this resumes a run that has already saved its model."""
        if self.own.output is None or not Path(self.own.output).exists():
            return False
        return self.settings.resume and not (self.own.overwrite or is_resumed(self.fitting))

    def run(self) -> Any:
        own, checkpoint = self.own, self.settings.checkpoint
        with ExitStack() as claims:
            self.ranks.decide(lambda: claims.enter_context(self._claim()))
            if self.ranks.decide(self._is_finished):
                model = self.ranks.decide(lambda: self._model_in(own.output))
                self.report.notice(f"{own.output} is finished; ask to overwrite it to train again")
                return model
            may_be_there = own.overwrite or self.settings.resume or not self.ranks.leads
            if checkpoint and Path(checkpoint).exists() and not may_be_there:
                raise FileExistsError(
                    f"{checkpoint} holds an unfinished run; ask to resume or overwrite it"
                )
            model = self._train()
            self.ranks.decide(lambda: self._save(model))
        return model

    def _model_in(self, source: Any) -> Any:
        own = self.own
        if paths_in(source):
            model = load(source, precision=own.precision, threads=self.threads)
        else:
            model = source
        if not isinstance(model, self.model_type):
            raise ValueError(f"{source} must be a {self.model_type.__name__}, not {model!r}")
        return model

    def _resume(self) -> Any:
        """Take on the settings of the checkpoint wherever none is named, and return its model."""
        path = self.settings.checkpoint or ""
        model = self.ranks.decide(lambda: self._model_in(path))
        tokenizer = model.tokenizer
        own = {"mask": tokenizer.mask, "speaker": model.speaker}
        stored = asdict(model.config) | own | {"lowercase": tokenizer.lowercase}
        if not isinstance(self.own.tokenizer, Tokenizer):
            stored["tokenizer"] = tokenizer.kind
        stored["vocab_size"] = max(len(tokenizer), self.own.vocab_size or 0)
        refuse_changes(path, [n for n, was in stored.items() if self.named.get(n, was) != was])
        self.own = replace(self.own, **own)
        self.fitting |= self.ranks.decide(lambda: stored_options(self.fitting))
        self.settings = FitOptions(**self.fitting)
        return model

    def _train(self) -> Any:
        init = self.own.init
        if self.ranks.decide(lambda: is_resumed(self.fitting)):
            base = self._resume()
        else:
            base = None if init is None else self._model_in(init)
        model, corpus, valid = self._prepare(base)
        del base
        fitting = defaults.for_fitting(model, corpus, valid, init is not None, self.fitting)
        if (minutes := self.named.get("max_minutes")) is not None:  # reading was part of the time
            spent = self.ranks.decide(lambda: (time.monotonic() - self.began) / 60)
            fitting["max_minutes"] = max(minutes - spent, minutes / 2)
        if self.own.plot is not None:
            fitting["callback"] = self._plotting(model, self.own.plot)
        ranks = f" in each of {self.ranks.size} ranks" if self.ranks.size > 1 else ""
        self.report.notice(
            f"{'model':12}{model.parameter_count:,} weights and {len(model.tokenizer):,} tokens; "
            f"{model.precision} on {model.threads} thread{'s' * (model.threads > 1)}{ranks}"
        )
        model.fit(corpus, valid=valid, **fitting)
        return model

    def _examples(self, data: Any, shown: bool) -> list[Any]:
        if self.model_type is not HRAN:
            sentences, readings = load_sentences(data, self.reading)
            brief = f"{'validation':12}{len(sentences):,} sentences"
            self.report.notice(summarize_sentences(len(sentences), readings) if shown else brief)
            return sentences
        dataset = Dataset.load(data, self.reading, self.own.speaker)
        if self.report.shown:
            brief = f"{'validation':12}{len(dataset.dialogues):,} dialogues"
            self.report.notice(summarize(dataset, self.own.mask) if shown else brief)
        return dataset.dialogues

    def _prepare(self, base: Any) -> tuple[Any, Corpus, Corpus | None]:
        """The text is let go when this returns; only the ids stay."""
        own = self.own
        examples = self._examples(self.data, True)
        if own.valid is not None:
            held_out = self._examples(own.valid, False)
        else:
            examples, held_out = hold_out(examples, self.settings.seed)
            self.report.notice(
                f"{'validation':12}"
                + (f"{len(held_out):,} held out" if held_out else "none: the data is too small")
            )
        tokenizer = self.ranks.decide(lambda: self._tokenizer(examples, base))
        config = self.config if base is None else base.config
        to_corpus = partial(self.model_type._checked_corpus, config, tokenizer, skip_long=True)
        corpus, valid = to_corpus(examples), to_corpus(held_out) if held_out else None
        weights = self._first_weights(tokenizer, corpus) if base is None else base.weights
        model = self.model_type(
            config, tokenizer, weights=weights, precision=own.precision, threads=self.threads
        )
        model.speaker = own.speaker
        if base is not None and (base.unmasked_base or not base.tokenizer.mask):
            model.unmasked_base = True
            if own.mask:
                self.report.notice(
                    "Warning: the base model was trained without masking, so this one may still "
                    "repeat addresses and numbers from that data",
                    always=self.ranks.leads,
                )
        return model, corpus, valid

    def _tokenizer(self, examples: list[Any], base: Any) -> Tokenizer:
        own = self.own
        given = own.tokenizer if base is None else base.tokenizer
        if isinstance(given, Tokenizer):
            return given.from_bytes(given.to_bytes(), lowercase=given.lowercase, mask=own.mask)
        train = partial(TOKENIZERS[given].train, lowercase=own.lowercase, mask=own.mask)
        # Only a tokenizer can tell which turns are too long to learn, so it may take a second one.
        unread: set[str] = set()
        while True:
            tokenizer = train(self._texts_in_use(examples, unread), own.vocab_size)
            texts = self._texts_in_use(examples, unread)
            long = {t for t in texts if 4 * len(t) >= checks.MOST_TOKENS}
            if not (found := {text for text in long if not is_readable(tokenizer, text)}):
                return tokenizer
            unread |= found

    def _texts_in_use(self, examples: list[Any], unread: set[str]) -> Iterator[str]:
        """The turns that are a response, or in the context of one."""
        if self.model_type is not HRAN:
            yield from (sentence for sentence in examples if sentence not in unread)
            return
        for turns, wanted in map(mark_responses, examples):
            waiting: list[str] = []
            follows = False
            for turn, is_response in zip(turns, wanted, strict=True):
                if turn in unread:
                    waiting, follows = [], False
                    continue
                waiting.append(turn)
                if is_response and follows:
                    yield from waiting[-1 - self.config.max_context :]
                    waiting = []
                follows = True

    def _first_weights(self, tokenizer: Tokenizer, corpus: Corpus) -> dict[str, Any]:
        weights = initial_weights(Layout(self.config.shapes(len(tokenizer))), self.settings.seed)
        counts = corpus.count_tokens(len(tokenizer)) + 1
        weights["output.bias"] = np.log(counts / counts.sum())  # so it starts as a unigram model
        if self.own.vectors is not None:
            from hran.vectors import start_from_vectors

            found = start_from_vectors(weights["embedding"], tokenizer, self.own.vectors)
            self.report.notice(f"{'vectors':12}{found:,} of {len(tokenizer):,} tokens have one")
        return weights

    def _plotting(self, model: Any, path: StrPath) -> Any:
        from hran.plots.curve import plot_history

        def callback(epoch: Epoch) -> bool | None:
            with self.report.surviving("the learning curve"):
                plot_history(model.history, path)
            return self.settings.callback(epoch) if self.settings.callback else None

        return callback

    def _save(self, model: Any) -> None:
        if self.own.output is not None:
            if not self.own.overwrite:  # another program may have put one there meanwhile
                check_absent(self.own.output)
            model.save(self.own.output)
            if self.settings.checkpoint is not None:
                Path(self.settings.checkpoint).unlink(missing_ok=True)
            self.report.notice(f"saved {self.own.output}")
