"""The learning curve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hran.common.files import StrPath
from hran.networks.network import perplexity_of
from hran.plots import canvas
from hran.training.state import Epoch

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_history(history: Sequence[Epoch], path: StrPath | None = None) -> Figure:
    """Perplexity by epoch. Returns the matplotlib figure, and saves it if given a path."""
    figure = canvas.new_figure(6.4, 4, layout="constrained")
    axes, epochs = figure.subplots(), [epoch.epoch for epoch in history]
    losses = [perplexity_of(epoch.loss, 1) for epoch in history]
    axes.plot(epochs, losses, "o-", label="training, with dropout")
    if any(valid := [epoch.valid_perplexity for epoch in history]):
        axes.plot(epochs, np.array(valid, float), "o-", label="validation")
    axes.set(xlabel="epoch", ylabel="perplexity")
    axes.locator_params("x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    if path is not None:
        canvas.save(figure, path)
    return figure
