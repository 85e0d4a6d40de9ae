"""The benchmark in pictures. Each takes a study's rows and draws a panel a data set."""

from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from elsr.plots.style import COLOURS
from elsr.study.comparison import by_split, in_order, label
from elsr.study.methods import PAPERS, PAPERS_RIVALS, READINGS
from elsr.study.tables import Difference, validated

_WIDEST_GAP = 12


def _panels(results: pd.DataFrame, grid: np.ndarray) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    chosen = validated(results.query("experiment == 'benchmark'"))
    for axes, (dataset, rows) in zip(grid.flat, chosen.groupby("dataset"), strict=False):
        yield axes, str(dataset), rows


def _colour(method: str) -> str:
    return COLOURS[1 if method in READINGS else 0 if method in PAPERS_RIVALS else 7]


def differences_figure(results: pd.DataFrame, reference: str = PAPERS) -> Figure:
    """Each method minus the reference, averaged over the sizes, with its 95% interval."""
    methods = in_order(results.method[results.experiment == "benchmark"])
    methods.remove(reference)
    count = results.dataset.nunique()
    size = (3 + 1.8 * count, 1.2 + 0.24 * len(methods))
    figure, grid = plt.subplots(1, count, figsize=size, sharey=True, squeeze=False)
    for axes, dataset, rows in _panels(results, grid):
        means = by_split(rows).reindex(columns=[reference, *methods]).groupby("repeat").mean()
        for place, method in enumerate(methods):
            gap = Difference.of(means[method] - means[reference])
            if gap.mean < -_WIDEST_GAP:
                # One far loser would squeeze all the close contests together.
                axes.annotate(
                    f"← {gap.mean:.0f}",
                    (0.01, place),
                    xycoords=axes.get_yaxis_transform(),
                    va="center",
                    fontsize=8,
                )
                continue
            axes.errorbar(
                gap.mean, place, xerr=gap.high - gap.mean, fmt="o", ms=4, color=_colour(method)
            )
        axes.axvline(0, color=COLOURS[1], linewidth=0.8)
        axes.grid(axis="y", alpha=0.25)
        axes.set_title(dataset + " (our crop)" * (dataset == "lfw"), parse_math=False)
    grid[0, 0].set_yticks(range(len(methods)), map(label, methods), parse_math=False)
    grid[0, 0].set_ylim(len(methods) - 0.5, -0.5)
    words = f"test accuracy minus that of {reference} (points; validated settings)"
    figure.supxlabel(words, fontsize=10, parse_math=False)
    return figure


def show_differences(results: pd.DataFrame, reference: str = PAPERS) -> None:
    differences_figure(results, reference)
    plt.show()


def show_accuracy_against_time(results: pd.DataFrame) -> None:
    """The validated setting's accuracy and time to fit, at each data set's largest size."""
    methods = in_order(results.method[results.experiment == "benchmark"])
    figure, grid = plt.subplots(2, 2, figsize=(9.5, 6.5))
    for axes, dataset, rows in _panels(results, grid):
        rows = rows[rows.per_class == rows.per_class.max()]
        means = rows.groupby("method")[["seconds", "test_accuracy"]].mean().reindex(methods)
        # Plain nearest neighbour fits nothing, and would stretch both axes.
        means = means.drop("KNeighborsClassifier", errors="ignore")
        for place, (method, seconds, accuracy) in enumerate(means.itertuples()):
            marker, colour = "os^D"[place // 7 % 4], COLOURS[(place + 1) % 7]
            axes.scatter(seconds, 100 * accuracy, label=label(method), marker=marker, color=colour)
        axes.set(xscale="log", xlabel="seconds to fit, on one core", ylabel="test accuracy (%)")
        crop = " (our crop)" * (dataset == "lfw")
        axes.set_title(f"{dataset}{crop}, {rows.per_class.max()} a class")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right center")
    plt.show()
