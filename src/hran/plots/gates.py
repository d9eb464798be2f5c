"""The gates and the state of a language model along a sentence, as heat maps."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hran.common import checks
from hran.common.files import StrPath
from hran.models.language_model import Gates
from hran.plots import canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_TOKENS = 300


def plot_gates(gates: Gates, path: StrPath | None = None, *, layer: int = 0) -> Figure:
    """A column a token, and a row a unit. Returns the figure, saved if given a path."""
    checks.whole("layer", layer, 0, len(gates.state) - 1)
    checks.whole("the number of tokens to draw", len(gates.tokens), 1, MOST_TOKENS)
    lettering = canvas.Lettering(gates.tokens, 9)
    figure = canvas.new_figure(max(6, 2 + 0.25 * len(gates.tokens)), 8.5, layout="constrained")
    panels = [
        ("update gate z (1 keeps the state)", gates.update, "viridis", 0),
        ("reset gate r (0 ignores the state)", gates.reset, "viridis", 0),
        ("state s", gates.state, "RdBu_r", -1),
    ]
    order = gates.update[layer].mean(0).argsort()
    for axes, (title, values, colours, low) in zip(
        figure.subplots(3, sharex=True), panels, strict=True
    ):
        image = axes.imshow(
            values[layer].T[order],
            colours,
            aspect="auto",
            interpolation="nearest",
            vmin=low,
            vmax=1,
        )
        axes.set(title=title, ylabel="units, by mean z", yticks=[])
        figure.colorbar(image, ax=axes, pad=0.01)
    labels = [lettering.clean(token.strip()[:24]) for token in gates.tokens]
    axes.set_xticks(range(len(labels)), labels, rotation=90, **lettering.style)
    if path is not None:
        canvas.save(figure, path)
    return figure
