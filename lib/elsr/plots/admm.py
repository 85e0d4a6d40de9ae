"""The figures of chapter 5 that show what the steps of ADMM change."""

from collections.abc import Callable, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy import ndarray
from numpy.linalg import norm

from elsr.core.admm import Round
from elsr.plots.panels import (
    legend_below,
    panels,
    plain_log_axis,
    shade_matrix,
    without_zeros,
    write_matrix,
)
from elsr.plots.style import BLACK, BLUE, COLOURS, GREEN, GREY, ORANGE, RED


def show_change(name: str, before: ndarray, after: ndarray, rows: str, columns: str) -> None:
    """A small matrix before and after a step, and the difference, on one scale of colour."""
    height, width = before.shape
    row = panels([0.44 * width] * 3, [0.4 * height], gap=0.25)
    reach = np.abs([before, after]).max()
    matrices = {f"{name} before": before, f"{name} after": after, "The change": after - before}
    for axes, (title, matrix) in zip(row, matrices.items(), strict=True):
        write_matrix(axes, matrix, title, reach)
        axes.set_xlabel(columns)
    row[0].set_ylabel(rows)


def show_noise_step(residual: ndarray, before: ndarray, after: ndarray, lambda2: float) -> None:
    """The lengths of the residual's rows against λ₂, and E before and after step 2."""
    bars, upper, spare, lower = panels([2.3, 4], [1.1, 1.1], gap=0.6, row_gap=0.45)
    bars.set_position(bars.get_position().union([bars.get_position(), spare.get_position()]))
    spare.remove()
    classes, absorbed = range(len(after)), norm(after, axis=1)
    left = norm(residual, axis=1) - absorbed
    bars.bar(classes, left, color="0.75", label="stays in the residual")
    bars.bar(classes, absorbed, bottom=left, color=RED, label="goes into E")
    bars.axhline(lambda2, color=BLACK, linestyle="--", linewidth=1, label="λ₂")
    bars.set(xlabel="class", ylabel="length of its row of WX − H", xticks=classes)
    bars.locator_params("y", nbins=3)
    for axes, title, matrix in [(upper, "E before", before), (lower, "E after", after)]:
        write_matrix(axes, matrix, title, np.abs([before, after]).max())
        axes.set_ylabel("class")
    lower.set_xlabel("sample")
    legend_below(bars, 3)


def show_factor_steps(target: ndarray, products: Sequence[ndarray], threshold: float) -> None:
    """The singular values of each product AB, against those of the target less the threshold."""
    [axes] = panels([6.2], [2.3])
    paths = np.linalg.svd(np.array(products), compute_uv=False).T
    limits = np.maximum(np.linalg.svd(target, compute_uv=False) - threshold, 0)
    for path, limit, colour, name in zip(paths, limits, COLOURS, "₁₂₃₄₅", strict=False):
        axes.plot(path, "o-", color=colour, markersize=3, label=f"σ{name} of AB")
        axes.axhline(limit, color=colour, linestyle="--", linewidth=1)
    axes.plot([], "--", color=GREY, label="σ of W + C/μ, lowered by λ₃/μ")
    axes.set(xlabel="repeats of steps 3 and 4", ylabel="singular value")
    axes.set_xticks(range(0, len(products), 2))
    legend_below(axes, 4)


def show_target_step(scores: ndarray, before: ndarray, after: ndarray, y: ndarray) -> None:
    """For each sample and class: the old target, the score, and the new target."""
    [axes] = panels([6.9], [2.6])
    rows, columns = np.mgrid[: len(scores), : len(y)]
    x, true = columns + 0.22 * (rows - rows.mean()), rows == y
    tops = after[y, np.arange(len(y))]
    axes.use_sticky_edges = False
    axes.bar(columns[0], 1, 0.76, bottom=tops - 1, color="0.93", label="a margin of 1")
    axes.vlines(x, scores, after, color=np.where(true, GREEN, RED).ravel(), linewidth=1)
    axes.plot(x.ravel(), before.ravel(), "_", color=BLACK, markersize=9, label="H before")
    axes.plot(x.ravel(), scores.ravel(), "o", color="0.3", mfc="white", ms=5, label="WX − E")
    axes.plot(x[true], after[true], "^", color=GREEN, label="H after: true class")
    axes.plot(x[~true], after[~true], "v", color=RED, label="H after: rivals")
    axes.set(xlabel="sample (its classes side by side)", ylabel="score", xticks=columns[0])
    axes.locator_params("y", nbins=4)
    axes.legend(loc="lower center", bbox_to_anchor=(0.47, 1), ncols=5, columnspacing=0.8,
                handletextpad=0.3, handlelength=1.4)  # fmt: skip


def show_staircase(values: Sequence[float]) -> None:
    """The augmented Lagrangian before an iteration, and after each of its six steps."""
    [axes] = panels([6.2], [2.2])
    changes = np.diff(values)
    names = [f"{number}: {name}" for number, name in enumerate([*"WEABH", "C, μ"], start=1)]
    bars = axes.bar(names, changes, bottom=values[:-1], color=np.where(changes > 0, RED, BLUE))
    axes.bar_label(bars, [f"{change:+.3f}".replace("-", "−") for change in changes], padding=2)
    axes.set(xlabel="step", ylabel="augmented Lagrangian")
    axes.use_sticky_edges = False
    axes.margins(y=0.15)
    axes.locator_params("y", nbins=4)


def iteration_frames(
    history: Sequence[Round], restore: Callable[[ndarray], ndarray]
) -> Callable[[int], Figure]:
    """A function that draws the matrices of a small problem after a given iteration, from 1.

    ``restore`` turns a matrix shaped like W back to the original feature axes.
    """
    views: dict[str, tuple[Callable[[Round], ndarray], str]] = {
        "Weights W": (lambda state: restore(state.W), "feature"),
        "Their copy AB": (lambda state: restore(state.A @ state.B), "feature"),
        "Primal residual W − AB": (lambda state: restore(state.W - state.A @ state.B), "feature"),
        "Targets H": (lambda state: state.H, "sample"),
        "Noise E": (lambda state: without_zeros(state.E), "sample"),
    }
    *cells, curve = panels([2.05] * 3, [1.15, 1.15], gap=0.45, row_gap=0.7)
    figure, images = plt.gcf(), []
    for axes, (title, (view, columns)) in zip(cells, views.items(), strict=True):
        # The three matrices shaped like W share its scale, so that they can be compared.
        scale = views["Weights W"][0] if columns == "feature" else view
        reach = np.abs(np.array([scale(state) for state in history])).max()
        images.append(shade_matrix(axes, view(history[0]), reach))
        axes.set(title=title, xlabel=f"{columns} (scale ±{reach:.1f})")
    for axes in cells[::3]:
        axes.set_ylabel("class")
    residuals = [state.residual for state in history]
    curve.plot(range(1, len(history) + 1), residuals, color=GREY)
    [dot] = curve.plot(1, residuals[0], "o", color=RED, clip_on=False)
    curve.set(xlabel="iteration", xticks=[1, len(history)], yticks=[0, round(max(residuals), 1)])

    def draw(number: int) -> Figure:
        state = history[number - 1]
        for image, (view, _) in zip(images, views.values(), strict=True):
            image.set_data(view(state))
        dot.set_data([number], [state.residual])
        curve.set_title(f"‖W − AB‖ = {state.residual:.4f}")
        return figure

    return draw


def show_history(history: Sequence[Round], stop: int) -> None:
    """The objective, the sizes of W and AB, and μ, with a line at iteration ``stop``."""
    objective, sizes, penalty = row = panels([1.85] * 3, [2.1], gap=0.85)
    numbers = np.arange(1, len(history) + 1)
    objective.plot(numbers, [state.objective for state in history], color=BLACK)
    objective.set(title="The objective", ylabel="value")
    sizes.plot(numbers, [norm(state.W) for state in history], label="‖W‖")
    sizes.plot(numbers, [norm(state.A @ state.B) for state in history], color=ORANGE, label="‖AB‖")
    sizes.plot(numbers, [state.residual for state in history], "--", color=RED, label="‖W − AB‖")
    sizes.set(title="The constraint W = AB", ylabel="norm")
    penalty.plot(numbers, [state.mu for state in history], color=BLACK)
    penalty.set(title="The penalty parameter", ylabel="μ")
    if history[0].mu:
        plain_log_axis(penalty.yaxis)
    for axes in row:
        axes.axvline(stop, color=GREY, linestyle=":")
        axes.set(xlabel="iteration", xticks=sorted({1, stop, len(history)}))
    legend_below(sizes, 3)
