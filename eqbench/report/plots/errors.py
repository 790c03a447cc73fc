"""Figures of predictions against measurements, row by row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from eqbench.expression.tree import Floats, Mask
from eqbench.report.document import with_unit
from eqbench.report.plots.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    ORANGE,
    SMALL,
    binned,
    legend_below,
    mark_logarithmic,
    panels,
    wrapped,
)

_TREND_ROWS = 20
_TREND_POINTS = 8


@dataclass(frozen=True)
class Predictions:
    """`by_ratio` says that errors are judged in proportion, so that logarithmic axes suit them."""

    model: str
    measured: Floats
    predicted: Floats
    is_test: Mask
    outside: Mask
    unit: str
    by_ratio: bool

    @property
    def errors(self) -> Floats:
        return 100 * (self.predicted / self.measured - 1) if self.by_ratio else self.predicted - self.measured

    @property
    def error_label(self) -> str:
        return with_unit("Predicted − measured", "% of measured" if self.by_ratio else self.unit)

    @property
    def is_logarithmic(self) -> bool:
        return self.by_ratio and not (self.predicted <= 0).any()


def measured_against_predicted(models: Sequence[Predictions]) -> Figure:
    figure, axes = panels(len(models), 3.6 if len(models) > 1 else 5.0)
    values = np.concatenate([models[0].measured, *(model.predicted for model in models)])
    low, high = np.nanmin(values), np.nanmax(values)
    logarithmic = all(model.is_logarithmic for model in models)
    margin = 0.04 * (high - low) or 1.0
    low, high = (low / 1.3, high * 1.3) if logarithmic else (low - margin, high + margin)
    ends = np.array([low, high])
    for panel, model, colour in zip(axes, models, COLOURS, strict=False):
        _scatter(panel, model, model.measured, model.predicted, colour)
        panel.plot(ends, ends, color=INK, lw=0.8, label="Equal")
        for band, dashes in ((0.1, "--"), (0.2, ":")):
            panel.plot(ends, ends * (1 + band), dashes, color=INK, lw=0.7, label=f"±{band:.0%}")
            panel.plot(ends, ends * (1 - band), dashes, color=INK, lw=0.7)
        if logarithmic:
            panel.set(xscale="log", yscale="log")
            mark_logarithmic(panel.xaxis, low, high)
            mark_logarithmic(panel.yaxis, low, high)
        panel.set(xlim=ends, ylim=ends, title=model.model, xlabel=with_unit("Measured", model.unit))
        panel.set_ylabel(with_unit("Predicted", model.unit))
    legend_below(figure, axes[0], across=6)
    return figure


def residuals(model: Predictions, judged: Mask) -> Figure:
    figure, (left, right) = panels(2, 3.0, sharey=True, width_ratios=(3, 1))
    _scatter(left, model, model.predicted, model.errors, BLUE)
    rows = np.flatnonzero(judged & np.isfinite(model.errors))
    if (points := min(_TREND_POINTS, len(rows) // _TREND_ROWS)) > 1:
        runs = np.array_split(rows[np.argsort(model.predicted[rows])], points)
        means = np.array([(model.predicted[run].mean(), model.errors[run].mean()) for run in runs])
        left.plot(*means.T, color=ORANGE, label="Local bias")
    if model.is_logarithmic:
        left.set_xscale("log")
        mark_logarithmic(left.xaxis, *left.get_xlim())
    left.set(xlabel=with_unit("Predicted", model.unit), ylabel=model.error_label)
    right.stairs(*binned(model.errors[rows]), orientation="horizontal", fill=True, color=BLUE)
    right.set_xlabel("Test rows" if model.is_test.any() else "Rows")
    right.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    for panel in (left, right):
        panel.axhline(0, color=INK, lw=0.8)
    legend_below(figure, left)
    return figure


def specimens(model: Predictions) -> Figure:
    """The rows are drawn in the order given."""
    figure, (above, below) = panels(2, 1.9, across=1, sharex=True, height_ratios=(3, 2))
    places = np.arange(1, len(model.measured) + 1)
    above.plot(places, model.measured, "o-", color=INK, lw=0.6, ms=1.8, label="Measured")
    above.plot(places, model.predicted, "o", color=BLUE, ms=2.6, mew=0, label="Predicted")
    _ring_outside(above, model, places, model.predicted)
    above.set_ylabel(with_unit("Value", model.unit))
    if model.is_logarithmic:
        above.set_yscale("log")
        mark_logarithmic(above.yaxis, *above.get_ylim())
    below.vlines(places, 0, model.errors, color=BLUE, lw=min(6.0, 280 / len(places)))
    below.axhline(0, color=INK, lw=0.6)
    below.set(xlabel="Specimen, in order of measured value", ylabel=wrapped(model.error_label, 21))
    below.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.align_ylabels()
    legend_below(figure, above)
    return figure


def error_bands(bands: Sequence[str], counts: Mapping[str, Sequence[int]], rows: str) -> Figure:
    figure, (axes,) = panels(1, 2.5)
    width = 0.8 / len(counts)
    for place, (model, heights) in enumerate(counts.items()):
        centres = np.arange(len(bands)) - 0.4 + width * (place + 0.5)
        axes.bar_label(axes.bar(centres, heights, width, color=COLOURS[place], label=model), size=SMALL, padding=1)
    axes.set_xticks(range(len(bands)), bands)
    axes.set(xlabel="Size of the error (% of the measured value)", ylabel=rows)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.margins(y=0.1)
    legend_below(figure, axes)
    return figure


def interval_band(model: Predictions, interval: tuple[Floats, Floats], characteristic: Floats | None) -> Figure:
    """The rows come in order of prediction."""
    figure, (axes,) = panels(1, 3.2)
    axes.fill_between(model.predicted, *interval, color=BLUE, alpha=0.15, lw=0, label="90% interval")
    axes.plot(model.predicted, model.predicted, color=INK, lw=0.8, label="Prediction")
    if characteristic is not None:
        axes.plot(model.predicted, characteristic, "--", color=ORANGE, label="5% characteristic value")
    _scatter(axes, model, model.predicted, model.measured, BLUE)
    if model.is_logarithmic:
        axes.set(xscale="log", yscale="log")
        mark_logarithmic(axes.xaxis, *axes.get_xlim())
        mark_logarithmic(axes.yaxis, *axes.get_ylim())
    axes.set(xlabel=with_unit("Predicted", model.unit), ylabel=with_unit("Measured", model.unit))
    legend_below(figure, axes, across=3 if model.outside.any() else 4)
    return figure


def _scatter(axes: Axes, model: Predictions, x: Floats, y: Floats, colour: str) -> None:
    size = 4.0 if len(x) < 200 else 2.8
    for rows, marker, shade, name in ((~model.is_test, "s", GREY, "Training"), (model.is_test, "o", colour, "Test")):
        if rows.any():
            faded = shade == GREY
            axes.plot(
                x[rows], y[rows], marker, color=shade, ms=size - faded, mew=0, alpha=0.85 - 0.4 * faded, label=name
            )
    _ring_outside(axes, model, x, y)


def _ring_outside(axes: Axes, model: Predictions, x: NDArray[np.number], y: Floats) -> None:
    if model.outside.any():
        axes.plot(x[model.outside], y[model.outside], "o", ms=6, mfc="none", mec=INK, mew=0.6, label="Out of range")
