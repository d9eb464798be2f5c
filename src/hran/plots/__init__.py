"""Pictures of a model's insides and of its training. They need matplotlib, the `plot` extra."""

from hran.plots.attention import plot_attention
from hran.plots.curve import plot_history
from hran.plots.gates import plot_gates
from hran.plots.neighbours import plot_neighbours
from hran.plots.usefulness import plot_usefulness

__all__ = ["plot_attention", "plot_gates", "plot_history", "plot_neighbours", "plot_usefulness"]
