"""Figures about proximal operators."""

from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy import ndarray

from elsr.core import prox
from elsr.plots.panels import panels, shade_matrix, without_zeros
from elsr.plots.style import BLACK, BLUE, GREEN, GREY, RED


def show_soft_threshold() -> None:
    """½(e − z)² + |e| for two values of z, and its minimiser for every z."""
    costs, answers = panels([3.2, 3.2], [2.4])
    e, z = np.linspace(-1.2, 4, 105), np.linspace(-3.5, 3.5, 141)
    answers.plot(z, z, ":", color=GREY, label="no penalty")
    answers.plot(z, prox.shrink_entries(z, 1), color=BLACK, label="penalty |e|")
    for start, colour in [(3.0, BLUE), (0.6, RED)]:
        best = float(prox.shrink_entries(np.array(start), 1))
        costs.plot(e, (e - start) ** 2 / 2 + np.abs(e), color=colour, label=f"z = {start:g}")
        costs.plot(best, (best - start) ** 2 / 2 + best, "o", color=colour)
        answers.plot(start, best, "o", color=colour)
    costs.set(xlabel="e", ylabel="½(e − z)² + |e|", title="The cost, for two inputs", ylim=(0, 7))
    answers.set(xlabel="input z", ylabel="best e", title="Soft-thresholding, with τ = 1")
    answers.set(xticks=[-3, -1, 0, 1, 3], yticks=[-2, 0, 2])
    costs.legend(loc="upper center")
    answers.legend()


def threshold_frames(Z: ndarray) -> Callable[[float], Figure]:
    """A function of τ that draws what each of the three proximal operators makes of Z."""
    operators = {
        "entries": (prox.shrink_entries, np.sort(np.abs(Z), axis=None)[::-1]),
        "rows": (prox.shrink_rows, prox.row_norms(Z)),
        "singular values": (prox.shrink_singular_values, np.linalg.svd(Z, compute_uv=False)),
    }
    headings = ["ℓ₁ norm: entries", "ℓ₂,₁ norm: rows", "Nuclear norm: singular values"]
    grid = panels([2.15] * 3, [1.5, 1.3], gap=0.3, row_gap=0.45)
    top = 1.05 * np.linalg.norm(Z, 2)
    parts = []
    for above, below, heading, (_, sizes) in zip(
        grid[:3], grid[3:], headings, operators.values(), strict=True
    ):
        places = np.arange(len(sizes))
        width = 110 / len(sizes)
        above.vlines(places, 0, sizes, "0.85", linewidth=width, label="before")
        after = above.vlines(places, 0, sizes, GREEN, linewidth=width, label="after")
        line = above.axhline(0, color=BLACK, linestyle="--", linewidth=1, label="τ")
        above.set(title=heading, xticks=[], yticks=[], xlim=(-0.6, len(sizes) - 0.4), ylim=(0, top))
        below.set_xlabel("the resulting matrix")
        parts.append((after, line, above, shade_matrix(below, Z, np.abs(Z).max())))
    grid[0].set(ylabel="size", yticks=range(0, int(top) + 1, 2))
    grid[0].legend(loc="upper right", ncols=3, handlelength=1, handletextpad=0.4, columnspacing=0.7)

    def draw(tau: float) -> Figure:
        for (name, (shrink, sizes)), (after, line, axes, image) in zip(
            operators.items(), parts, strict=True
        ):
            left = np.maximum(sizes - tau, 0)
            after.set_segments([[(place, 0), (place, size)] for place, size in enumerate(left)])
            line.set_ydata([tau, tau])
            axes.set_xlabel(f"{np.count_nonzero(left)} of {len(sizes)} {name} remain")
            image.set_data(without_zeros(shrink(Z, tau)))
        return figure

    figure = plt.gcf()
    return draw
