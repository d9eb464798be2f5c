"""The race's chart: a panel for each job, and a bar for each contestant."""

import argparse
from typing import Any

from matplotlib.figure import Figure

OURS, THEIRS = "#2171b5", "#a6a6a6"


def draw(
    results: dict[str, dict[str, Any]],
    ratios: dict[str, float],
    args: argparse.Namespace,
    path: str,
) -> None:
    figure = Figure(
        (1.6 + 1.9 * len(args.jobs), 1.1 + 0.27 * len(results)), 130, layout="constrained"
    )
    panels = figure.subplots(1, len(args.jobs), sharey=True, squeeze=False)[0]
    names = [name.replace(":", " ") for name in results]
    colours = [OURS if name.startswith("hran") else THEIRS for name in results]
    for axes, job in zip(panels, args.jobs, strict=True):
        rates = [
            found[job]["tokens_per_second"] if job in found else 0 for found in results.values()
        ]
        bars = axes.barh(names, rates, color=colours)
        axes.bar_label(bars, [f"{rate:,.0f}" if rate else "" for rate in rates], padding=2, size=8)
        axes.set_title(f"{job}: {ratios[job]:.1f}x" if job in ratios else job, size=11, loc="left")
        axes.set(xlim=(0, 1.4 * max(*rates, 1)), xticks=[])
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    about = f"Tokens a second at size {args.size} on {args.threads} threads"
    figure.supxlabel(about + "; the ratio is to the fastest peer" * bool(ratios), size=9)
    figure.savefig(path)
