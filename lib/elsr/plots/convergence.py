"""The figures of chapter 6: bounds, freezing, the two solvers, and early stopping."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy import ndarray

from elsr.plots.names import legible
from elsr.plots.panels import legend_below, panels, plain_log_axis
from elsr.plots.style import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED

_EXCESS = "(objective − optimum) / objective"


def _by_iteration(axes: Axes, values: pd.Series, floor: float, **style: Any) -> None:
    """A curve on logarithmic axes. Values under ``floor`` are rounding error, and rest on it."""
    axes.plot(np.arange(1, len(values) + 1), np.maximum(values, floor), **style)
    axes.set_xlabel("iteration")
    plain_log_axis(axes.xaxis)
    plain_log_axis(axes.yaxis)


def show_floors() -> None:
    """½(w − 3)² + |w| above the parabolas ½(w − 3)² + Cw, and their minima against C."""
    left, right = panels([3.3, 3.1], [2.6], gap=0.7)
    w, slopes = np.linspace(-1, 4.5, 221), np.linspace(0, 1)
    left.plot(w, (w - 3) ** 2 / 2 + np.abs(w), color=BLACK, linewidth=2.5, label="the objective")
    right.plot(slopes, 3 * slopes - slopes**2 / 2, color=GREY)
    right.axhline(2.5, color=BLACK, linestyle="--", linewidth=1)
    right.text(0, 2.7, "the optimal value")
    for C, colour in [(0.2, BLUE), (0.6, GREEN), (1.0, ORANGE)]:
        left.plot(w, (w - 3) ** 2 / 2 + C * w, color=colour, linewidth=1.2, label=f"C = {C:g}")
        left.plot(3 - C, 3 * C - C**2 / 2, "o", color=colour)
        right.plot(C, 3 * C - C**2 / 2, "o", color=colour)
    left.set(title="Primal: parabolas under the objective", xlabel="w", ylabel="value", ylim=(0, 7))
    right.set(title="Dual: the lowest value of each", xlabel="C", ylabel="value", ylim=(0, 7))
    legend_below(left, 4)


def show_sandwich(objectives: ndarray, bounds: ndarray) -> None:
    """Each iteration's objective and lower bound (NaN to skip it), with the optimum between."""
    [axes] = panels([6.2], [2.6])
    known = np.flatnonzero(~np.isnan(bounds))
    numbers, above, below = known + 1, objectives[known], bounds[known]
    axes.plot(numbers, above, color=BLUE, label="objective (upper bound)")
    axes.fill_between(numbers, below, above, color="0.92", label="duality gap")
    axes.plot(numbers, below, color=ORANGE, label="dual value (lower bound)")
    axes.set(xlabel="iteration (logarithmic scale)", ylabel="value")
    plain_log_axis(axes.xaxis)
    legend_below(axes, 3)


def show_freezing(runs: Mapping[str, pd.DataFrame], floor: float) -> None:
    """Two runs' ``mu``, ``residual``, ``excess`` and, if they have it, ``dual_residual``."""
    columns = {
        "mu": ("The penalty parameter", "μ", 1e-4),
        "residual": ("The primal residual", "‖W − AB‖", 1e-12),
        "dual_residual": ("The dual residual", "μ‖change in AB‖", 1e-7),
        "excess": ("The distance from the optimum", "relative excess", floor),
    }
    drawn = [column for column in columns if all(column in run for run in runs.values())]
    grid = panels([2.9, 2.9], [1.7, 1.7], gap=1, row_gap=0.9)
    for axes, column in zip(grid, drawn, strict=False):
        title, label, lowest = columns[column]
        for (name, run), colour in zip(runs.items(), (RED, BLUE), strict=True):
            _by_iteration(axes, run[column], lowest, color=colour, label=name)
        axes.set(title=title, ylabel=label)
        axes.set_xlim(left=0.7)
    for axes in grid[len(drawn) :]:
        axes.remove()
    legend_below(grid[0], 2)


def show_solvers(runs: Mapping[str, pd.DataFrame], floor: float) -> None:
    """Each run's ``excess`` over the optimum and, where it has that column, its proven ``gap``."""
    [axes] = panels([6.2], [2.8])
    for (name, run), colour in zip(runs.items(), (RED, BLUE, GREEN), strict=True):
        marker = "o" if len(run) == 1 else None
        _by_iteration(axes, run["excess"], floor, color=colour, marker=marker, label=name)
        if "gap" in run:
            _by_iteration(axes, run["gap"], floor, color=colour, ls="--", label="its duality gap")
    axes.axhline(1e-4, color=GREY, linestyle=":")
    axes.set_ylabel(_EXCESS)
    legend_below(axes, 4)


def _to_the_optimum(axes: Axes, values: pd.Series, colour: str, label: str) -> None:
    """Mean values by iteration, and a star for the last, which is the optimum's."""
    means = values.groupby(level="rounds").mean()
    last = means.index[-2]
    axes.plot(means.iloc[:-1], "o-", color=colour, markersize=3, label=label)
    axes.plot([last, 8 * last], means.iloc[-2:], ":", color=colour, linewidth=1)
    axes.plot(8 * last, means.iloc[-1], "*", color=colour, markersize=11)
    plain_log_axis(axes.xaxis)
    ticks = [tick for tick in (1, 30, 200 if last < 1000 else 1000) if tick <= last]
    axes.set_xticks([*ticks, 8 * last], [*map(str, ticks), "     optimum"])
    axes.set(xlabel="iterations", xlim=(0.7, 14 * last))


def _name_panels(row: list[Axes], titles: Mapping[str, object]) -> None:
    labels, font = legible(titles, longest=38)
    for axes, label in zip(row, labels, strict=True):
        axes.set_title(label, **font)


def _as_accuracy(axes: Axes) -> None:
    axes.set_ylabel("test accuracy")
    axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def show_accuracy_by_round(curves: Mapping[str, pd.DataFrame]) -> None:
    """One panel per table of checkpoints, with a mean curve for each setting."""
    row = panels([3] * len(curves), [2.5], gap=1)
    for axes, table in zip(row, curves.values(), strict=True):
        settings = table.set_index("rounds").groupby(["lambda1", "lambda3"], sort=False)
        for (_, rows), colour in zip(settings, (PINK, ORANGE, BLUE), strict=True):
            label = "λ₁ = {lambda1:g}, λ₃ = {lambda3:g}".format_map(rows.iloc[0])
            _to_the_optimum(axes, rows["test_accuracy"], colour, label)
        axes.axvline(30, color=GREY, linestyle=":")
        _as_accuracy(axes)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), labelspacing=0.2)
    _name_panels(row, curves)


def show_scatter_by_round(curves: Mapping[str, pd.DataFrame]) -> None:
    """For each table of one setting: the classes' scatter, and the accuracy of both rules."""
    grid = panels([3] * len(curves), [1.8, 1.8], gap=1, row_gap=0.65)
    upper, lower = grid[: len(curves)], grid[len(curves) :]
    for spread, accuracy, table in zip(upper, lower, curves.values(), strict=True):
        rows = table.set_index("rounds")
        _to_the_optimum(spread, rows["test_scatter"], RED, "test samples")
        _to_the_optimum(spread, rows["train_scatter"], GREY, "training samples")
        spread.set(ylabel="scatter ratio", ylim=(0, 1.1 * spread.get_ylim()[1]))
        spread.locator_params("y", nbins=4)
        _to_the_optimum(accuracy, rows["test_accuracy"], BLUE, "nearest neighbour")
        _to_the_optimum(accuracy, rows["argmax_accuracy"], GREEN, "largest score")
        _as_accuracy(accuracy)
    upper[-1].legend(labelspacing=0.2)
    lower[-1].legend(labelspacing=0.2)
    _name_panels(upper, curves)
