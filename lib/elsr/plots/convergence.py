"""The figures of notebook 6: bounds, freezing, the two solvers, and accuracy against rounds."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter, ScalarFormatter
from numpy import ndarray

from elsr.plots.style import COLOURS

BLUE, RED, GREEN, PINK, ORANGE, _, BLACK, GREY = COLOURS
_EXCESS = "(objective − optimum) / objective"


def _by_round(axes: Axes, values: pd.Series, floor: float, **style: Any) -> None:
    """A curve on logarithmic axes. Values under ``floor`` are rounding error, and rest on it."""
    axes.loglog(np.arange(1, len(values) + 1), np.maximum(values, floor), **style)
    axes.set_xlabel("round")
    axes.xaxis.set_major_formatter(ScalarFormatter())


def show_floors() -> None:
    """½(w − 3)² + |w| above the parabolas ½(w − 3)² + Cw, and their minima against C."""
    _, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(8, 3.5))
    w, prices = np.linspace(-1, 4.5, 221), np.linspace(0, 1)
    left.plot(w, (w - 3) ** 2 / 2 + np.abs(w), color=BLACK, linewidth=2.5, label="the objective")
    right.plot(prices, 3 * prices - prices**2 / 2, color=GREY)
    right.axhline(2.5, color=BLACK, linestyle="--", linewidth=1, label="the optimum")
    for C, colour in [(0.2, BLUE), (0.6, GREEN), (1.0, ORANGE)]:
        left.plot(w, (w - 3) ** 2 / 2 + C * w, color=colour, linewidth=1.2, label=f"C = {C:g}")
        left.plot(3 - C, 3 * C - C**2 / 2, "o", color=colour)
        right.plot(C, 3 * C - C**2 / 2, "o", color=colour)
    left.set(title="Parabolas under the objective", xlabel="w", ylabel="value", ylim=(0, 7))
    right.set(title="The bottom of each parabola", xlabel="C")
    left.legend(loc="upper right", ncols=2, columnspacing=1, handlelength=1.2)
    right.legend(loc="center left")
    plt.show()


def show_sandwich(objectives: ndarray, bounds: ndarray) -> None:
    """Each round's objective and lower bound, with the optimum somewhere between them."""
    _, axes = plt.subplots(figsize=(7.5, 3.5))
    numbers = np.arange(1, len(bounds) + 1)
    axes.semilogx(numbers, objectives, color=BLUE, label="the objective")
    axes.fill_between(numbers, bounds, objectives, color="0.92", label="the optimum is in here")
    axes.semilogx(numbers, bounds, color=ORANGE, label="the lower bound")
    axes.set(xlabel="round", ylabel="value")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.legend()
    plt.show()


def show_freezing(runs: Mapping[str, pd.DataFrame], floor: float) -> None:
    """Each run's columns ``mu``, ``residual`` and ``excess``, side by side."""
    figure, panels = plt.subplots(1, 3, figsize=(9.5, 3.6))
    columns = {
        "mu": ("The stiffness", "μ", 1e-4),
        "residual": ("What the usual test sees", "‖W − AB‖", 1e-12),
        "excess": ("What matters", _EXCESS, floor),
    }
    for axes, (column, (title, label, lowest)) in zip(panels, columns.items(), strict=True):
        for (name, run), colour in zip(runs.items(), (RED, BLUE), strict=True):
            _by_round(axes, run[column], lowest, color=colour, label=name)
        axes.set(title=title, ylabel=label)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    plt.show()


def show_race(runs: Mapping[str, pd.DataFrame], floor: float) -> None:
    """Each run's ``excess`` over the optimum and, where it has that column, its proven ``gap``."""
    figure, axes = plt.subplots(figsize=(8.5, 3.8))
    for (name, run), colour in zip(runs.items(), (RED, BLUE, GREEN), strict=True):
        marker = "o" if len(run) == 1 else None
        _by_round(axes, run["excess"], floor, color=colour, marker=marker, label=name)
        if "gap" in run:
            _by_round(
                axes, run["gap"], floor, color=colour, linestyle="--", label="its duality gap"
            )
    axes.axhline(1e-4, color=GREY, linestyle=":", label="0.01%")
    axes.set_ylabel(_EXCESS)
    figure.legend(loc="outside right center")
    plt.show()


def show_accuracy_by_round(curves: Mapping[str, pd.DataFrame]) -> None:
    """A panel for each table from `elsr.tutorial.rounds`, with a mean curve for each setting."""
    _, panels = plt.subplots(1, len(curves), figsize=(9.5, 4.2))
    for axes, (title, table) in zip(panels, curves.items(), strict=True):
        for (_, rows), colour in zip(
            table.groupby(["lambda1", "lambda3"], sort=False), (PINK, ORANGE, BLUE), strict=True
        ):
            means = rows.groupby("rounds")["test_accuracy"].mean()
            label = "λ₁ = {lambda1:g}, λ₃ = {lambda3:g}".format_map(rows.iloc[0])
            axes.semilogx(means.iloc[:-1], "o-", color=colour, markersize=3, label=label)
            axes.plot([means.index[-2], 8000], means.iloc[-2:], ":", color=colour, linewidth=1)
            axes.plot(8000, means.iloc[-1], "*", color=colour, markersize=11)
        axes.axvline(30, color=GREY, linestyle=":")
        axes.set_xticks([1, 10, 30, 100, 1000, 8000], ["1", "10", "30", "100", "1000", "optimum"])
        axes.minorticks_off()
        axes.set(xlabel="rounds", ylabel="test accuracy")
        axes.set_title(title, parse_math=False, wrap=True)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.margins(x=0.08)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18))
    plt.show()
