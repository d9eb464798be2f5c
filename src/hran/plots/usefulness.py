"""How often a suggestion is usable, against how often one is shown."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from hran.common.files import StrPath
from hran.plots import canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEAST_SHOWN = 0.05  # below that, a curve is mostly chance


def plot_usefulness(
    offers: Mapping[str, Sequence[tuple[float, bool]]],
    path: StrPath | None = None,
    shown: float | None = None,
) -> Figure:
    """A curve for each of an `Evaluation`'s `offers`, as the threshold falls.

    `shown` marks a share of the turns. Returns the matplotlib figure, and saves it if given a path.
    """
    figure = canvas.new_figure(6.4, 4, layout="constrained")
    axes = figure.subplots()
    for name, own in offers.items():
        usable = np.cumsum([hit for _, hit in sorted(own, key=lambda offer: -offer[0])])
        counts, first = np.arange(1, len(own) + 1), int(LEAST_SHOWN * len(own))
        axes.plot(100 * counts[first:] / len(own), (100 * usable / counts)[first:], label=name)
    if shown is not None:
        axes.axvline(100 * shown, color="grey", linestyle=":", label="the default threshold")
    axes.set(xlabel="turns that get suggestions, %", xlim=(0, 100))
    axes.set(ylabel="of those, with a usable one, %", ylim=(0, 101))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    if path is not None:
        canvas.save(figure, path)
    return figure
