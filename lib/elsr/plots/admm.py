"""The figures of notebook 5: the model, and what each step of ADMM changes."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy import ndarray
from numpy.linalg import norm

from elsr.core.admm import Round
from elsr.plots.style import COLOURS

BLUE, RED, GREEN, PINK, ORANGE, _, BLACK, GREY = COLOURS


def show_warm_up(paths: Mapping[str, ndarray], answer: Sequence[float]) -> None:
    """Each path is rounds × (w, q) × 2 weights."""
    figure, panels = plt.subplots(1, len(paths), sharex=True, sharey=True, figsize=(7.5, 3.4))
    for axes, (title, path) in zip(panels, paths.items(), strict=True):
        for pair in path:
            axes.plot(*pair.T, color="0.85", linewidth=1)
        axes.plot(*path[:, 0].T, "o-", color=BLUE, markersize=4, label="w, which fits")
        axes.plot(*path[:, 1].T, "s-", color=RED, markersize=4, label="q, which shrinks")
        axes.plot(*answer, "*", color=BLACK, markersize=13, label="the answer")
        axes.annotate("round 1", path[0, 0], (6, 2), textcoords="offset points")
        axes.set(title=title, xlabel="first weight")
        axes.margins(0.12)
    panels[0].set_ylabel("second weight")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    plt.show()


def show_model() -> None:
    """The model's matrices as blocks, beside the objective's four terms."""
    _, axes = plt.subplots(figsize=(9, 4.2))
    axes.set(xlim=(-0.4, 20.6), ylim=(-4.9, 4.7), aspect="equal")
    axes.set_axis_off()

    def block(x: float, y: float, cells: ndarray, name: str, shape: str, colour: str) -> None:
        height, width = 0.4 * np.array(cells.shape)
        for (row, column), shade in np.ndenumerate(cells):
            corner = (x + 0.4 * column, y + height / 2 - 0.4 * (row + 1))
            axes.add_patch(Rectangle(corner, 0.4, 0.4, color=colour, alpha=shade, linewidth=0))
        axes.add_patch(Rectangle((x, y - height / 2), width, height, fill=False, color="0.3"))
        axes.text(x + width / 2, y + height / 2 + 0.2, f"${name}$  ({shape})", ha="center")

    def write(x: float, y: float, text: str, size: float = 10, va: str = "top") -> None:
        axes.text(x, y, text, ha="center", va=va, size=size, linespacing=1.4)

    speckle = np.random.RandomState(0).uniform(0.15, 0.7, size=(7, 9))
    block(0.4, 2.4, speckle[:3, :7], "W", "c × d", BLUE)
    block(4.6, 2.4, speckle, "X", "d × n", GREY)
    targets = np.repeat(np.eye(3), 3, axis=1)
    block(11.0, 2.4, 0.55 * targets + 0.4 * speckle[3:6], "H", "c × n", GREEN)
    block(16.4, 2.4, speckle[2:5] * [[0], [1], [0]], "E", "c × n", RED)
    for x, sign in [(3.9, "×"), (9.6, "≈"), (15.5, "+")]:
        write(x, 2.4, sign, size=18, va="center")
    write(1.8, 1.5, "weights,\na class a row")
    write(6.4, 0.7, "the data (given),\na sample a column")
    write(12.8, 1.5, "targets: in each column,\nthe true class leads by 1")
    write(18.2, 1.5, "noise:\nmost rows are zero")

    axes.annotate("", (1.8, -1.6), (1.8, 0.1), arrowprops={"arrowstyle": "->", "color": "0.3"})
    block(0.4, -3.2, speckle[:3, :7], "W", "c × d", BLUE)
    write(3.9, -3.2, "=", size=18, va="center")
    block(5.0, -3.2, speckle[4:, :2], "A", "c × r", ORANGE)
    write(6.7, -3.2, "×", size=18, va="center")
    block(7.5, -3.2, speckle[5:, 2:], "B", "r × d", PINK)
    write(5.4, -4.05, "recipes")
    write(8.9, -4.05, "shared patterns")
    terms = {
        "a good fit": r"$\frac{1}{2}\|WX - H - E\|^2$",
        "small weights": r"$\frac{\lambda_1}{2}\|W\|^2$",
        "little noise": r"$\lambda_2\|E\|_{2,1}$",
        "few patterns": r"$\lambda_3\|W\|_*$",
    }
    axes.add_patch(Rectangle((12.4, -4.7), 7.6, 4.3, color="0.96"))
    axes.text(12.8, -0.95, "The objective asks for", weight="bold", va="center")
    for line, (wish, term) in enumerate(terms.items()):
        axes.text(12.8, -1.9 - 0.8 * line, wish)
        axes.text(16.0, -1.9 - 0.8 * line, term, size=11)
    plt.show()


def show_rank_surrogates() -> None:
    """For a 1×1 matrix: rank against nuclear norm, and the cheapest factors of w = 2."""
    _, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.2))
    left.plot([-1.5, 1.5], [1, 1], color=RED, label="rank")
    left.plot([-1.5, 0, 1.5], [1.5, 0, 1.5], color=BLUE, label="nuclear norm, |w|")
    left.plot(0, 1, "o", color=RED, markerfacecolor="white")
    left.plot(0, 0, "o", color=RED)
    left.set(xlabel="w", ylabel="penalty", title="A slope in place of a jump", ylim=(-0.1, 1.8))
    left.legend(loc="upper center")
    a = np.linspace(0.6, 3.3)
    right.plot(a, (a**2 + (2 / a) ** 2) / 2, color=ORANGE, label="½(a² + b²)")
    right.axhline(2, color=BLUE, label="|w|")
    right.plot(np.sqrt(2), 2, "o", color=BLACK, label="a = b")
    right.set(xlabel="a, with b = 2/a", ylabel="penalty", title="Factors of w = 2", ylim=(0, 6))
    right.legend(loc="upper center")
    plt.show()


def _draw_matrix(axes: Axes, matrix: ndarray, title: str, reach: float) -> None:
    axes.imshow(matrix, cmap="RdBu_r", vmin=-1.6 * reach, vmax=1.6 * reach)
    for (row, column), value in np.ndenumerate(matrix):
        text = f"{value:z.2f}".replace("-", "−") if value else "0"
        axes.text(column, row, text, ha="center", va="center", size=8)
    axes.set(title=title, xticks=range(matrix.shape[1]), yticks=range(len(matrix)))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def show_change(name: str, before: ndarray, after: ndarray, rows: str, columns: str) -> None:
    """A small matrix before and after a step, and the difference, on one scale of colour."""
    size = (1.5 + 1.5 * before.shape[1], 2.2)
    _, panels = plt.subplots(1, 3, sharey=True, figsize=size, gridspec_kw={"wspace": 0.07})
    reach = np.abs([before, after]).max()
    matrices = {f"{name} before": before, f"{name} after": after, "the change": after - before}
    for axes, (title, matrix) in zip(panels, matrices.items(), strict=True):
        _draw_matrix(axes, matrix, title, reach)
        axes.set_xlabel(columns)
    panels[0].set_ylabel(rows)
    plt.show()


def show_noise_step(residual: ndarray, before: ndarray, after: ndarray, lambda2: float) -> None:
    """The lengths of the residual's rows against λ₂, and E before and after step 2."""
    _, panels = plt.subplot_mosaic("LB;LA", figsize=(8.5, 3.8), width_ratios=(2, 3))
    bars, classes = panels["L"], range(len(after))
    absorbed = norm(after, axis=1)
    left = norm(residual, axis=1) - absorbed
    bars.bar(classes, left, color="0.75", label="stays in the misfit")
    bars.bar(classes, absorbed, bottom=left, color=RED, label="goes to E")
    bars.axhline(lambda2, color=BLACK, linestyle="--", linewidth=1, label="λ₂")
    bars.set(xlabel="class", ylabel="length of its row of WX − H", xticks=classes)
    bars.set_ylim(0, 1.45 * (left + absorbed).max())
    bars.legend(loc="upper left")
    for key, title, matrix in [("B", "E before", before), ("A", "E after", after)]:
        _draw_matrix(panels[key], matrix, title, np.abs([before, after]).max())
        panels[key].set_ylabel("class")
    panels["A"].set_xlabel("sample")
    plt.show()


def show_factor_steps(target: ndarray, products: Sequence[ndarray], threshold: float) -> None:
    """The singular values of each product AB, against those of the target less the threshold."""
    _, axes = plt.subplots(figsize=(7.5, 3.4))
    paths = np.linalg.svd(np.array(products), compute_uv=False).T
    limits = np.maximum(np.linalg.svd(target, compute_uv=False) - threshold, 0)
    for path, limit, colour, name in zip(paths, limits, COLOURS, "₁₂₃₄₅", strict=False):
        axes.plot(path, "o-", color=colour, markersize=3, label=f"σ{name} of AB")
        axes.axhline(limit, color=colour, linestyle="--", linewidth=1)
    axes.plot([], "--", color=GREY, label="σ of W + C/μ, lowered by λ₃/μ")
    axes.set(xlabel="repeats of steps 3 and 4", ylabel="singular value")
    axes.set_xticks(range(0, len(products), 2))
    axes.legend(ncols=2, loc="right", bbox_to_anchor=(1, 0.65))
    plt.show()


def show_target_step(scores: ndarray, before: ndarray, after: ndarray, y: ndarray) -> None:
    """For each sample and class: the old target, the score, and the new target."""
    figure, axes = plt.subplots(figsize=(8.5, 3.8))
    rows, columns = np.mgrid[: len(scores), : len(y)]
    x, true = columns + 0.22 * (rows - rows.mean()), rows == y
    tops = after[y, np.arange(len(y))]
    axes.use_sticky_edges = False
    axes.bar(columns[0], 1, 0.76, bottom=tops - 1, color="0.93", label="a margin of 1")
    axes.vlines(x, scores, after, color=np.where(true, GREEN, RED).ravel(), linewidth=1)
    axes.plot(x.ravel(), before.ravel(), "_", color=BLACK, markersize=9, label="H before")
    axes.plot(x.ravel(), scores.ravel(), "o", color="0.3", mfc="white", ms=5, label="WX − E")
    axes.plot(x[true], after[true], "o", color=GREEN, label="H after: true class")
    axes.plot(x[~true], after[~true], "o", color=RED, label="H after: rivals")
    axes.set(xlabel="sample (its classes side by side)", ylabel="score", xticks=columns[0])
    figure.legend(loc="outside upper center", ncols=5, columnspacing=1, handletextpad=0.3)
    plt.show()


def show_staircase(values: Sequence[float]) -> None:
    """The augmented Lagrangian before a round, and after each of its six steps."""
    _, axes = plt.subplots(figsize=(7.5, 3.2))
    changes = np.diff(values)
    names = [f"{number}: {name}" for number, name in enumerate([*"WEABH", "C, μ"], start=1)]
    bars = axes.bar(names, changes, bottom=values[:-1], color=np.where(changes > 0, RED, BLUE))
    axes.bar_label(bars, [f"{change:+.3f}".replace("-", "−") for change in changes], padding=2)
    axes.set(xlabel="step", ylabel="augmented Lagrangian")
    axes.use_sticky_edges = False
    axes.margins(y=0.15)
    plt.show()


def show_history(history: Sequence[Round], stop: int) -> None:
    """The objective, the sizes of W and AB, and μ, with a line at round ``stop``."""
    _, panels = plt.subplots(1, 3, figsize=(9.5, 3.2))
    objective, sizes, penalty = panels
    numbers = np.arange(1, len(history) + 1)
    objective.plot(numbers, [state.objective for state in history])
    objective.set(title="The objective (9)", ylabel="value")
    sizes.plot(numbers, [norm(state.W) for state in history], label="‖W‖")
    sizes.plot(numbers, [norm(state.A @ state.B) for state in history], color=ORANGE, label="‖AB‖")
    sizes.plot(numbers, [state.residual for state in history], "--", color=RED, label="‖W − AB‖")
    sizes.set(title="The constraint W = AB", ylabel="size")
    sizes.legend()
    penalty.plot(numbers, [state.mu for state in history])
    penalty.set(title="The stiffness", ylabel="μ", yscale="log" if history[0].mu else "linear")
    for axes in panels:
        axes.axvline(stop, color=GREY, linestyle=":")
        axes.set_xlabel("round")
    plt.show()
