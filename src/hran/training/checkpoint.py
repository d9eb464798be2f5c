"""A checkpoint is a model file that also holds the state of its run."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hran.common.arrays import Floats
from hran.common.files import StrPath
from hran.runtime.tensor_file import FileWeights, ModelFile, Tensors
from hran.runtime.weights import FlatWeights
from hran.training.learner import Learner
from hran.training.options import FitOptions, dropout_rates, peak_rate, usual_schedule
from hran.training.state import Epoch, State

BLOCK = 1 << 22  # numbers read at once
# The options that a checkpoint's run must share with the one that resumes it.
FIXED = ["batch_tokens", "optimizer", "patience", "average", "seed", "weight_decay"]
FIXED += ["max_grad_norm", "learning_rate", "dropout", "dropout_ramp"]
FIXED += ["output_sample", "shallow_share"]
# What holds in the run of an older checkpoint, which does not name it.
UNNAMED = {"dropout_ramp": 0.0, "output_sample": 0, "shallow_share": 0.0}
END = ("epochs", "max_minutes")  # which may change, and count as one setting


def fixed_options(options: FitOptions) -> dict[str, Any]:
    in_full = {"learning_rate": peak_rate(options), "dropout": dropout_rates(options)}
    return {name: options.get(name) for name in FIXED} | in_full


def _open(path: StrPath) -> ModelFile:
    file = ModelFile(path)
    if "training" not in file.description:
        raise ValueError(f"{os.fspath(path)} is a model, not a checkpoint")
    return file


def stored_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options of the checkpoint that the `given` ones resume, if any, where those name none."""
    path = given.get("checkpoint")
    if given.get("resume") is not True or path is None or not Path(path).exists():
        return {}
    file = _open(path)
    with file.interpreting():
        training = file.description["training"]
        run = UNNAMED | training["run"]
        stored = {name: run[name] for name in FIXED} | training.get("changeable", {})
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
        self.path, self.learner, self.run = Path(options["checkpoint"] or ""), learner, run
        self.changeable = {name: options.get(name) for name in END}
        if options["schedule"] != usual_schedule(options):
            self.changeable["schedule"] = options["schedule"]

    def _arrays(self) -> dict[str, Floats]:
        return {
            "training/weights": self.learner.weights,
            "training/state": self.learner.state.ravel(),
        }

    def contents(self, state: State, best: Floats | None) -> tuple[Tensors, dict[str, Any]]:
        """The tensors, and what joins the description.

        Its model has the `best` weights if there are any, and otherwise the latest.
        """
        weights = FlatWeights(self.learner.layout, self.learner.result if best is None else best)
        training: dict[str, Any] = {
            "run": self.run,
            "changeable": self.changeable,
            "state": asdict(state),
        }
        training["has_best"] = best is not None
        return dict(weights) | self._arrays(), {"training": training}

    def read(self) -> tuple[State, Floats | None]:
        """Fill the learner's arrays, and return the rest of what `contents` was given."""
        file, layout = _open(self.path), self.learner.layout
        with file.interpreting():
            training = file.description["training"]
            config, vocabulary = training["run"]["config"]  # which may predate some fields
            config = asdict(type(self.learner.network.config)(**config))
            run = UNNAMED | training["run"] | {"config": [config, vocabulary]}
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
