"""The paper's figure: words shaded by their weights, and a bar for each utterance's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from hran.common import checks
from hran.common.extras import require
from hran.common.files import StrPath
from hran.models.dialogue_model import Attention
from hran.plots import canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In inches.
WIDTH, MARGIN, BAR, TEXT_LEFT = 8.0, 0.15, 0.85, 1.5
LINE, GAP, PADDING = 0.27, 0.1, 0.035
LONGEST_LABEL = 40  # characters
MOST_LINES = 500
BLUE, ORANGE = np.array([0.13, 0.44, 0.71]), "#e08a2c"
GREEN = "#1a9850"


@dataclass(frozen=True)
class _Box:
    token: int
    text: str
    left: float
    width: float
    line: int


def _wrap(tokens: list[str], lettering: canvas.Lettering) -> Iterator[_Box]:
    left, line = TEXT_LEFT, 0
    for n, token in enumerate(tokens):
        text = lettering.clean(token.strip(" "))
        text = text[:LONGEST_LABEL] + "…" * (len(text) > LONGEST_LABEL)
        width = lettering.width(text) + 2 * PADDING
        left += PADDING * (left > TEXT_LEFT and token.startswith((" ", "<")))
        if left + width > WIDTH - MARGIN:
            left, line = TEXT_LEFT, line + 1
        yield _Box(n, text, left, width, line)
        left += width


def plot_attention(
    attention: Attention, path: StrPath | None = None, *, step: int | None = None
) -> Figure:
    """Averaged over the response, or for its token number `step`, from 0.

    Returns the matplotlib figure, and saves it if given a path.
    """
    steps = slice(None)
    if step is not None:
        steps = slice(checks.whole("step", step, 0, len(attention.response_tokens) - 1), step + 1)
    texts = [*attention.context_tokens, attention.response_tokens]
    lettering = canvas.Lettering(chain(*texts), 10)
    *context, response = rows = [list(_wrap(tokens, lettering)) for tokens in texts]
    lines = checks.whole("the lines to draw", sum(row[-1].line + 1 for row in rows), 1, MOST_LINES)
    sheet = _Sheet(2 * MARGIN + (lines + 1) * LINE + (len(rows) + 1) * GAP, lettering)

    which = "averaged over the reply" if step is None else "at the marked word of the reply"
    sheet.caption(MARGIN, "utterance weight")
    sheet.caption(
        TEXT_LEFT,
        f"word weights, against the utterance's largest; {which}"
        + "; green: copied" * bool(attention.copied),
    )
    sheet.top += LINE
    for n, boxes in enumerate(context):
        if attention.utterances is not None:
            sheet.bar(float(attention.utterances[steps, n].mean()))
        weights = attention.words[n][steps].mean(0) if attention.words else np.zeros(len(boxes))
        if attention.copied:
            sheet.underline(boxes, attention.copied[n][steps].max(0))
        sheet.words(boxes, weights / max(weights.max(), 1e-9))
    sheet.axes.axhline(sheet.top, MARGIN / WIDTH, 1 - MARGIN / WIDTH, color="0.8", linewidth=0.8)
    sheet.top += GAP
    sheet.caption(MARGIN, "reply")
    sheet.underline(response, attention.copy_share)
    sheet.words(response, np.zeros(len(response)), step)
    if path is not None:
        canvas.save(sheet.figure, path)
    return sheet.figure


class _Sheet:
    """A figure that is filled from the top down, in inches."""

    def __init__(self, height: float, lettering: canvas.Lettering) -> None:
        self.figure, self.lettering, self.top = canvas.new_figure(WIDTH, height), lettering, MARGIN
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
        self.axes.set_axis_off()

    def _rectangle(self, left: float, top: float, width: float, **style: Any) -> None:
        shape = require("matplotlib.patches").Rectangle((left, top), width, LINE - 0.03, **style)
        self.axes.add_artist(shape)

    def caption(self, left: float, text: str) -> None:
        self.axes.text(left, self.top + 0.6 * LINE, text, size=8, color="0.35")

    def bar(self, weight: float) -> None:
        self._rectangle(MARGIN, self.top, BAR, facecolor="0.94")
        self._rectangle(MARGIN, self.top, BAR * weight, facecolor=ORANGE)
        self.caption(MARGIN + BAR + 0.06, f"{weight:.2f}")

    def underline(self, boxes: list[_Box], shares: Any) -> None:
        """Under the words that come next, as strongly as they were copied."""
        for box, share in zip(boxes, np.clip(shares, 0, 1).tolist(), strict=True):
            ends, height = (
                (box.left, box.left + box.width),
                self.top + (box.line + 1) * LINE - 0.015,
            )
            self.axes.hlines(height, *ends, color=GREEN, alpha=share, linewidth=2.5)

    def words(self, boxes: list[_Box], shades: Any, marked: int | None = None) -> None:
        for box, shade in zip(boxes, shades, strict=True):
            top, edge = self.top + box.line * LINE, ORANGE if box.token == marked else "none"
            self._rectangle(
                box.left, top, box.width, facecolor=1 + shade * (BLUE - 1), edgecolor=edge
            )
            colour = "white" if shade > 0.65 else "black"
            self.axes.text(
                box.left + PADDING,
                top + 0.62 * LINE,
                box.text,
                color=colour,
                **self.lettering.style,
            )
        self.top += (boxes[-1].line + 1) * LINE + GAP
