"""A checkpoint is a model file that also holds the state of its run."""

from __future__ import annotations

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hran.arrays import Floats
from hran.files import StrPath
from hran.storage import FileWeights, ModelFile, write_model
from hran.training.learner import Learner
from hran.training.options import FitOptions
from hran.training.state import Epoch, State
from hran.weights import FlatWeights

BLOCK = 1 << 22  # numbers read at once
# The options that a checkpoint's run must share with the one that resumes it.
FIXED = ["batch_tokens", "optimizer", "patience", "average", "seed", "weight_decay"]
FIXED += ["max_grad_norm", "learning_rate", "dropout"]
END = ("epochs", "max_minutes")  # which may change, and count as one setting


def fixed_options(options: FitOptions) -> dict[str, Any]:
    in_full = {"learning_rate": options.peak_rate, "dropout": options.dropout_rates}
    return {name: getattr(options, name) for name in FIXED} | in_full


def _open(path: StrPath) -> ModelFile:
    file = ModelFile(path)
    if "training" not in file.description:
        raise ValueError(f"{os.fspath(path)} is a model, not a checkpoint")
    return file


def is_resumed(options: dict[str, Any]) -> bool:
    path = options.get("checkpoint")
    return options.get("resume") is True and path is not None and Path(path).exists()


def stored_options(given: dict[str, Any]) -> dict[str, Any]:
    """The options of the checkpoint that the `given` ones resume, if any, where those name none."""
    if not is_resumed(given):
        return {}
    file = _open(given["checkpoint"])
    with file.interpreting():
        training = file.description["training"]
        stored = {name: training["run"][name] for name in FIXED} | training.get("changeable", {})
    named = given.keys() | (END if given.keys() & END else ())
    return {name: value for name, value in stored.items() if name not in named}


def refuse_changes(path: StrPath, changed: list[str]) -> None:
    if changed:
        raise ValueError(
            f"cannot resume from {os.fspath(path)}: its run differs from this one in "
            f"{', '.join(changed)}; use the same again, or delete the checkpoint"
        )


class Checkpoint:
    """`run` describes the data and the options, which must be the same to resume."""

    def __init__(self, options: FitOptions, learner: Learner, run: dict[str, Any]) -> None:
        self.path, self.learner, self.run = Path(options.checkpoint or ""), learner, run
        self.changeable = {name: getattr(options, name) for name in END}
        if options.schedule != options.usual_schedule:
            self.changeable["schedule"] = options.schedule

    def _arrays(self) -> dict[str, Floats]:
        return {
            "training/weights": self.learner.weights,
            "training/state": self.learner.state.ravel(),
        }

    def write(self, state: State, best: Floats | None) -> None:
        """Its model has the `best` weights if there are any, and otherwise the latest."""
        weights = FlatWeights(self.learner.layout, self.learner.result if best is None else best)
        training = {"run": self.run, "changeable": self.changeable, "state": asdict(state)}
        tensors = dict(weights) | self._arrays()
        write_model(
            self.path,
            self.learner.model,
            tensors,
            training=training | {"has_best": best is not None},
        )

    def read(self) -> tuple[State, Floats | None]:
        """Fill the learner's arrays, and return the rest of what `write` was given."""
        file, layout = _open(self.path), self.learner.layout
        with file.interpreting():
            training = file.description["training"]
            config, vocabulary = training["run"]["config"]  # which may predate some fields
            config = asdict(type(self.learner.model.config)(**config))
            run = training["run"] | {"config": [config, vocabulary]}
            changed = [name for name, value in self.run.items() if run[name] != value]
        refuse_changes(self.path, changed)
        with file.interpreting():
            for name, array in self._arrays().items():
                size = len(array)
                blocks = [slice(n, min(n + BLOCK, size)) for n in range(0, size, BLOCK)]
                for block, numbers in zip(blocks, file.read(name, blocks), strict=True):
                    array[block] = numbers
            history = [Epoch(**epoch) for epoch in training["state"]["history"]]
            state = State(**training["state"] | {"history": history})
            best = layout.flatten(FileWeights(layout, file)) if training["has_best"] else None
        return state, best
