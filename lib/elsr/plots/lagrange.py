"""Figures about Lagrange multipliers, and ADMM on very small problems."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy import ndarray

from elsr.plots.panels import legend_below, panels
from elsr.plots.style import BLACK, BLUE, GREEN, RED


def _constraint_and_answer(axes: Axes) -> None:
    axes.axline((0, 0), slope=1, color=GREEN, label="the constraint w = q")
    axes.plot(2, 2, "*", color=BLACK, markersize=13, label="the solution")


def show_multiplier(multipliers: Sequence[float]) -> None:
    """Contours of ½(w − 3)² + ½(q − 1)² + C(w − q), whose lowest point moves with C."""
    row = panels([2.15] * len(multipliers), [2.15], gap=0.35)
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 80))[:, None] * np.sqrt([0.2, 0.8, 2, 3.6])
    for axes, C in zip(row, multipliers, strict=True):
        axes.plot(3 - C + circle.real, 1 + C + circle.imag, color="0.8", linewidth=1)
        _constraint_and_answer(axes)
        axes.plot(3 - C, 1 + C, "o", color=RED, markersize=5, label="the Lagrangian's minimum")
        axes.set(title=f"C = {C:g}", xlabel="w", xlim=(0.3, 4), ylim=(0, 3.7), xticks=[1, 2, 3])
        axes.set_yticks([1, 2, 3] if axes is row[0] else [])
    row[0].set_ylabel("q")
    legend_below(row[0], 3)


def show_two_variables(paths: Mapping[str, ndarray]) -> None:
    """Each path has a row (w, q, ...) per iteration, from w = q = 0. First w moves, then q."""
    row = panels([2.9] * len(paths), [2.9], gap=0.6)
    for axes, (title, path) in zip(row, paths.items(), strict=True):
        w, q = np.vstack([[0, 0], path[:, :2]]).T
        _constraint_and_answer(axes)
        axes.step(w, q, where="post", color=BLUE, linewidth=1.2)
        axes.plot(w, q, "o", color=BLUE, markersize=4, label="after each iteration")
        axes.annotate("start", (0, 0), (4, -12), textcoords="offset points")
        for number in (1, 2):
            axes.annotate(str(number), (w[number], q[number]), (-11, 1), textcoords="offset points")
        axes.set(title=title, xlabel="w", ylabel="q", xlim=(-0.3, 2.4), ylim=(-0.3, 2.4))
        axes.set(xticks=[0, 1, 2], yticks=[0, 1, 2])
    legend_below(row[0], 3)
