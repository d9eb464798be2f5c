"""The files of one training run: which it may write, and whether it has anything left to do."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hran.common.extras import require
from hran.common.files import StrPath, check_absent, claiming
from hran.data.dataset import paths_in
from hran.models.model import Model
from hran.plots.canvas import picture_format
from hran.recipes.options import TrainOptions


def _exists(path: StrPath | None) -> bool:
    return path is not None and Path(path).exists()


class RunFiles:
    def __init__(self, options: TrainOptions, data_files: list[StrPath]) -> None:
        self.options, self.output, self.checkpoint = (
            options,
            options["output"],
            options["checkpoint"],
        )
        bases = paths_in(options["init"])
        if self.output and options["overwrite"]:  # a model may be tuned in place
            bases = [b for b in bases if os.path.realpath(b) != os.path.realpath(self.output)]
        self._inputs = [*data_files, *bases, options["vectors"]]

    def resumes(self) -> bool:
        return self.options["resume"] and _exists(self.checkpoint)

    def is_finished(self) -> bool:
        """Whether this resumes a run that has already saved its model."""
        saved = _exists(self.output) and not (self.options["overwrite"] or self.resumes())
        return self.options["resume"] and saved

    @contextmanager
    def claimed(self) -> Iterator[None]:
        log, plot, resume = self.options["log"], self.options["plot"], self.options["resume"]
        if plot is not None:
            require("matplotlib")
            picture_format(plot)
        own = [self.checkpoint]
        own += [log] if resume or (log and _exists(log) and not Path(log).stat().st_size) else []
        own += [plot] if self.resumes() else [plot, self.output] if self.is_finished() else []
        overwrite = self.options["overwrite"]
        with claiming([self.output, self.checkpoint, log, plot], self._inputs, overwrite, own):
            if _exists(self.checkpoint) and not (resume or overwrite):
                raise FileExistsError(
                    f"{self.checkpoint} holds an unfinished run; ask to resume or overwrite it"
                )
            yield

    def save(self, model: Model[Any, Any]) -> None:
        if self.output is not None:
            if not self.options["overwrite"]:  # another program may have put one there meanwhile
                check_absent(self.output)
            model.save(self.output)
            if self.checkpoint is not None:
                Path(self.checkpoint).unlink(missing_ok=True)
