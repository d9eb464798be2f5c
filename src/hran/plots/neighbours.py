"""A word's nearest neighbours, as bars."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hran.common import checks
from hran.common.files import StrPath
from hran.plots import canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_BARS = 200


def plot_neighbours(
    word: str, neighbours: list[tuple[str, float]], path: StrPath | None = None
) -> Figure:
    """Draws what `neighbours` returned. Returns the figure, and saves it if given a path."""
    checks.whole("the number of neighbours to draw", len(neighbours), 1, MOST_BARS)
    tokens, cosines = zip(*neighbours, strict=True)
    lettering = canvas.Lettering([word, *tokens], 10)
    figure = canvas.new_figure(5, 1.2 + 0.25 * len(tokens), layout="constrained")
    axes, places = figure.subplots(), range(0, -len(tokens), -1)
    axes.barh(places, cosines)
    axes.set_yticks(places, [lettering.clean(token[:24]) for token in tokens], **lettering.style)
    axes.set_xlabel(f"cosine with {lettering.clean(word[:24])}", **lettering.style)
    axes.spines[["top", "right"]].set_visible(False)
    if path is not None:
        canvas.save(figure, path)
    return figure
