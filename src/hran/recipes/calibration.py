"""`hran.calibrate`: fits a model's confidences to a user's data."""

from typing import Unpack

from hran.assist.assistant import HRAN
from hran.assist.calibrating import LEAST_EXCHANGES, calibration_for, sample_exchanges
from hran.common.options import settle
from hran.data.dataset import Data, Dataset
from hran.data.readers.reader import ReadOptions
from hran.models.familiarity import Familiarity


def calibrate(
    model: HRAN, data: Data, *, speaker: str | None = None, **options: Unpack[ReadOptions]
) -> None:
    """Fit the confidences and thresholds of a model, in place, to chats that it has not learnt.

    A model that has no record of what its training data was like takes these chats for it.
    """
    if not isinstance(model, HRAN):
        raise TypeError(f"calibrate needs a dialogue model, not {model!r}")
    reading = settle(ReadOptions, options)
    dialogues = Dataset.load(data, reading, speaker or model.speaker, bool(speaker)).dialogues
    if len(exchanges := sample_exchanges(model, dialogues)) < LEAST_EXCHANGES:
        raise ValueError(
            f"a calibration needs at least {LEAST_EXCHANGES} responses, but the data has "
            f"{len(exchanges)}"
        )
    familiarity = model.calibration.familiarity or Familiarity.of(
        model.encode(dialogues, skip_long=True), len(model.tokenizer)
    )
    model.calibration = calibration_for(model, exchanges, familiarity)
