"""Figures of the table itself."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from eqbench.expression.symbols import Variable
from eqbench.expression.tree import Floats
from eqbench.report.plots.style import BLUE, DIVERGING, INK, SMALL, panels, show_variable, wrapped

_MOST_NUMBERED = 13


class Histogram(NamedTuple):
    variable: Variable
    counts: NDArray[np.intp]
    edges: Floats


def histograms(columns: Sequence[Histogram]) -> Figure:
    across = min(4, math.ceil(math.sqrt(len(columns))))
    figure, axes = panels(len(columns), 1.4 if len(columns) > across else 2.0, across=across)
    for panel, (variable, counts, edges) in zip(axes, columns, strict=True):
        if variable.levels:
            panel.bar(range(len(counts)), counts, color=BLUE, width=0.7)
        else:
            panel.stairs(counts, edges, fill=True, color=BLUE)
        show_variable(panel.xaxis, variable, 84 // across)
        panel.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    for panel in axes[::across]:
        panel.set_ylabel("Rows")
    return figure


def heat_map(names: Sequence[str], correlations: Floats) -> Figure:
    figure, (axes,) = panels(1, min(6.0, 2.2 + 0.27 * len(names)))
    edges = np.arange(len(names) + 1) - 0.5
    cells = axes.pcolormesh(edges, edges, correlations, cmap=DIVERGING, vmin=-1, vmax=1, edgecolor="white", lw=0.5)
    labels = [wrapped(name, 32, 1) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), labels)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(cells, label="Pearson correlation", shrink=0.8, aspect=30)
    if len(names) <= _MOST_NUMBERED:
        for (row, column), value in np.ndenumerate(correlations):
            text = f"{value:z.2f}".replace("-", "−") if np.isfinite(value) else ""
            colour = "white" if abs(value) > 0.6 else INK
            axes.text(column, row, text, ha="center", va="center", size=SMALL - 0.5, color=colour, in_layout=False)
    return figure
