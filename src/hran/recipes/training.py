"""`hran.train`: from data to a trained model, with defaults that look after the run."""

import math
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, fields
from itertools import compress
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from hran.assist.assistant import HRAN
from hran.assist.calibrating import calibration_for, sample_exchanges
from hran.common.files import StrPath
from hran.common.options import among, settle
from hran.data.corpus import Corpus
from hran.data.dataset import Data, paths_in
from hran.data.dialogue import mark_responses
from hran.data.hiding import DetailOptions, hide, learn_details
from hran.data.holding_out import hold_out
from hran.data.readers.reader import ReadOptions
from hran.data.readers.vectors import start_from_vectors
from hran.data.summary import summarize_hiding
from hran.models.calibration import Calibration
from hran.models.familiarity import Familiarity
from hran.models.language_model import LanguageModel
from hran.models.model import Model
from hran.models.provenance import plain_options
from hran.networks.first_weights import initial_weights
from hran.plots.curve import plot_history
from hran.recipes.first_vectors import start_from_company
from hran.recipes.kinds import DIALOGUES, SENTENCES, Kind, Read
from hran.recipes.options import LanguageTrainOptions, TrainOptions
from hran.recipes.run_files import RunFiles
from hran.recipes.vocabulary import tokenizer_for
from hran.runtime.pace import multiply_adds_a_second
from hran.runtime.weights import Layout
from hran.text.details import Details
from hran.text.tokenizer import Tokenizer
from hran.training.checkpoint import refuse_changes, stored_options
from hran.training.options import FitOptions, settle_fit
from hran.training.ranks import Ranks
from hran.training.report import Report
from hran.training.state import Epoch

AnyModel = Model[Any, Any]
CALIBRATING_SHARE = 0.025  # of `max_minutes`
FIXED_BY_A_BASE = {"tokenizer", "vocab_size", "lowercase", "vectors"}  # beside the config
SETS_A_SIZE = {"hidden_size", "embedding_size", "attention_size", "vectors"}


def train(data: Data, **options: Unpack[TrainOptions]) -> HRAN:
    """Train an HRAN on dialogues, a file of them, or several files."""
    with Ranks(options.get("comm")) as ranks:
        return cast(HRAN, _Recipe(DIALOGUES, data, options, ranks).run())


def train_language_model(
    data: Data | Iterable[str], **options: Unpack[LanguageTrainOptions]
) -> LanguageModel:
    """Train a language model on sentences, on a file with one a line, or on any dialogues."""
    with Ranks(options.get("comm")) as ranks:
        return cast(LanguageModel, _Recipe(SENTENCES, data, options, ranks).run())


class _Recipe:
    """Everything that can be checked is checked before the data is read."""

    def __init__(self, kind: Kind, data: Any, given: Mapping[str, Any], ranks: Ranks) -> None:
        self.began, self.kind, self.data, self.ranks = time.monotonic(), kind, data, ranks
        named = {name: value for name, value in given.items() if value is not None}
        self.named = named = dict(kind.defaults.preset) | named if "preset" in named else named
        if "output" in named:
            named.setdefault("checkpoint", f"{Path(named['output'])}.checkpoint")
        self.options: TrainOptions = settle(kind.options, named)
        self.fitting = among(FitOptions, named)
        settle_fit(self.fitting)
        sizes = {f.name: named[f.name] for f in fields(kind.model.config_type) if f.name in named}
        if "init" in named and (fixed := FIXED_BY_A_BASE & named.keys() | sizes.keys()):
            raise ValueError(f"{', '.join(sorted(fixed))} cannot change when fine-tuning a model")
        if not self.options["mask"] and (rules := among(DetailOptions, named)):
            raise ValueError(f"{', '.join(rules)} can have no effect without masking")
        self.sizes, self.config = sizes, kind.config(sizes)
        self.threads = ranks.threads(self.options["threads"])
        self.report = Report(self.options["progress"] and ranks.leads)
        self.unseen: list[Any] = []  # the held-out dialogues, with their details
        self.files = RunFiles(self.options, kind.files(data) + kind.files(self.options["valid"]))

    def run(self) -> AnyModel:
        decide, output = self.ranks.decide, self.options["output"]
        with ExitStack() as claims:
            decide(lambda: claims.enter_context(self.files.claimed()))
            if decide(self.files.is_finished):
                model = decide(lambda: self._model_in(output))
                self.report.notice(f"{output} is finished; ask to overwrite it to train again")
                return model
            model = self._train()
            decide(lambda: self.files.save(model))
        if output is not None:
            self.report.notice(f"saved {output}")
        return model

    def _model_in(self, source: Any) -> AnyModel:
        if paths_in(source):
            precision = self.options["precision"]
            return self.kind.model.load(source, precision=precision, threads=self.threads)
        if not isinstance(source, self.kind.model):
            raise ValueError(f"init must be a {self.kind.model.__name__}, not {source!r}")
        return source

    def _base(self) -> AnyModel | None:
        """The model to start from. A checkpoint brings its settings, wherever none is named."""
        options, checkpoint = self.options, self.options["checkpoint"] or ""
        if not self.ranks.decide(self.files.resumes):
            return None if options["init"] is None else self._model_in(options["init"])
        model = self.ranks.decide(lambda: self._model_in(checkpoint))
        tokenizer = model.tokenizer
        options["mask"], options["speaker"] = tokenizer.hides, model.speaker
        stored = asdict(model.config) | {"mask": tokenizer.hides, "speaker": model.speaker}
        stored["lowercase"] = tokenizer.lowercase
        stored["vocab_size"] = max(len(tokenizer), options["vocab_size"] or 0)
        if not isinstance(options["tokenizer"], Tokenizer):
            stored["tokenizer"] = tokenizer.kind
        refuse_changes(
            checkpoint, [n for n, was in stored.items() if self.named.get(n, was) != was]
        )
        self.fitting |= self.ranks.decide(lambda: stored_options(self.fitting))
        options["seed"] = self.fitting["seed"]
        return model

    def _train(self) -> AnyModel:
        model, corpus, valid = self._prepare(self._base())
        fitting = self.kind.defaults.for_fitting(
            model.network, corpus, valid is not None, "init" in self.named, self.fitting
        )
        if (minutes := self.options["max_minutes"]) is not None:  # reading was part of the time
            spent = self.ranks.decide(lambda: (time.monotonic() - self.began) / 60)
            spent += minutes * CALIBRATING_SHARE * isinstance(model, HRAN)
            fitting["max_minutes"] = max(minutes - spent, minutes / 2)
        if self.options["plot"] is not None:
            fitting["callback"] = self._plotting(model, self.options["plot"])
        precision = model.network.engine.training_precision
        ranks = f" in each of {self.ranks.size} ranks" if self.ranks.size > 1 else ""
        self.report.notice(
            f"{'model':12}{model.parameter_count:,} weights and {len(model.tokenizer):,} tokens; "
            f"{precision} on {model.threads} thread{'s' * (model.threads > 1)}{ranks}"
        )
        model.fit(cast(Any, corpus), valid=cast(Any, valid), **fitting)
        if isinstance(model, HRAN):
            model.calibration = self.ranks.decide(lambda: self._calibration(model, corpus))
            self.report.notice(f"{'confidence':12}{model.calibration}")
        return model

    def _calibration(self, model: HRAN, corpus: Corpus) -> Calibration:
        seconds = 60 * CALIBRATING_SHARE * (self.options["max_minutes"] or math.inf)
        familiarity = Familiarity.of(corpus, len(model.tokenizer))
        return calibration_for(model, sample_exchanges(model, self.unseen), familiarity, seconds)

    def _read(self, data: Any) -> Read:
        reading = settle(ReadOptions, among(ReadOptions, self.options))
        return self.kind.read(data, reading, self.options.get("speaker"))

    def _details(self, dialogues: list[Any], base: Tokenizer | None) -> Details | None:
        inherited = None if base is None else base.details
        if self.files.resumes():
            return inherited
        return learn_details(dialogues, self.options, inherited) if self.options["mask"] else None

    def _examples(self, base: AnyModel | None) -> tuple[Details | None, list[Any], list[Any]]:
        """The details, and without them the examples to learn and those to validate on."""
        options, kind = self.options, self.kind
        dialogues, summary = self._read(self.data)
        if self.report.shown:
            self.report.notice(summary())
        tokenizer = None if base is None else base.tokenizer
        details = self.ranks.decide(lambda: self._details(dialogues, tokenizer))
        hidden = hide(details, dialogues, practise=(base or self).config.copy)
        self.report.notice(summarize_hiding(details, hidden))
        examples = kind.examples_in(hidden.dialogues)
        if options["valid"] is not None:
            self.unseen = self._read(options["valid"])[0]
            held_out = kind.examples_in(hide(details, self.unseen).dialogues)
            told = f"{len(held_out):,} {kind.examples}"
        else:
            examples, held_out = hold_out(examples, options["seed"])
            held = set(map(id, held_out))
            self.unseen = list(compress(dialogues, (id(d) in held for d in hidden.dialogues)))
            told = f"{len(held_out):,} held out" if held_out else "none: the data is too small"
        self.report.notice(f"{'validation':12}{told}")
        return details, examples, held_out

    def _prepare(self, base: AnyModel | None) -> tuple[AnyModel, Corpus, Corpus | None]:
        """The text is let go when this returns; only the ids stay."""
        options, (details, examples, held_out) = self.options, self._examples(base)
        config, inherited = (self.config, None) if base is None else (base.config, base.tokenizer)
        tokenizer = self.ranks.decide(
            lambda: tokenizer_for(examples, config.depth, options, inherited, details)
        )
        corpus, valid = (
            Corpus.build(tokenizer, map(mark_responses, some), config.depth, config.copy, True)
            for some in (examples, held_out)
        )
        if base is None:
            config = self.config = self.ranks.decide(lambda: self._sized(corpus.checked()))
        weights = self._first_weights(tokenizer, corpus) if base is None else base.weights
        model = self.kind.model(
            config, tokenizer, weights=weights, precision=options["precision"], threads=self.threads
        )
        model.speaker = options.get("speaker")
        own = {name: value for name, value in self.named.items() if name not in self.fitting}
        own |= {
            "precision": model.network.engine.training_precision,
            "threads": model.threads,
            "tuned": "init" in self.named,
        }
        model.record = {"recipe": plain_options(own)}
        if base is not None and details is not None:
            model.unmasked_base = base.unmasked_base or base.tokenizer.details is None
        if model.unmasked_base:
            self.report.notice(
                "Warning: the base model was trained without masking, or without that of names, so "
                "this one may still repeat details from that data",
                always=self.ranks.leads,
            )
        return model, corpus, valid if held_out else None

    def _sized(self, corpus: Corpus) -> Any:
        """Where time is short, a smaller model learns more, unless something sets a size."""
        if (minutes := self.options["max_minutes"]) is None or SETS_A_SIZE & self.named.keys():
            return self.config
        work = 60 * minutes * multiply_adds_a_second(self.threads) * self.ranks.size
        size = self.kind.defaults.size_for(work, corpus)
        return self.kind.config(self.sizes | {"hidden_size": size})

    def _first_weights(self, tokenizer: Tokenizer, corpus: Corpus) -> dict[str, Any]:
        weights = initial_weights(Layout(self.config.shapes(len(tokenizer))), self.options["seed"])
        counts = corpus.count_tokens(len(tokenizer)) + 1
        weights["output.bias"] = np.log(counts / counts.sum())  # so it starts as a unigram model
        if self.options["vectors"] is not None:
            found = start_from_vectors(weights["embedding"], tokenizer, self.options["vectors"])
            self.report.notice(f"{'vectors':12}{found:,} of {len(tokenizer):,} tokens have one")
        elif "preset" not in self.named:
            start_from_company(weights["embedding"], corpus, self.options["seed"])
        return weights

    def _plotting(self, model: AnyModel, path: StrPath) -> Any:
        def callback(epoch: Epoch) -> bool | None:
            with self.report.surviving("the learning curve"):
                plot_history(model.history, path)
            return self.options["callback"](epoch) if self.options["callback"] else None

        return callback
