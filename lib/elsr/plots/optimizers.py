"""The figures of notebook 3."""

from collections.abc import Callable
from typing import Protocol

import matplotlib.pyplot as plt
import numpy as np
from numpy import ndarray


class Run(Protocol):
    """An optimiser's lowest cost so far, against the work spent."""

    evaluations: list[int]
    seconds: list[float]
    costs: list[float]


def show_paths(cost: Callable[[ndarray], ndarray], paths: dict[str, list[ndarray]]) -> None:
    """Each method's steps over the contours of a cost with two weights."""
    points = np.vstack([np.array(path) for path in paths.values()])
    edges = zip(points.min(axis=0) - 0.4, points.max(axis=0) + 0.4, strict=True)
    across, up = np.meshgrid(*(np.linspace(low, high, 120) for low, high in edges))
    heights = cost(np.stack([across, up], axis=-1))
    lowest = np.unravel_index(heights.argmin(), heights.shape)
    levels = heights.min() + np.geomspace(0.002, 2, 11)
    _, grid = plt.subplots(1, len(paths), figsize=(7.5, 2.9), sharex=True, sharey=True)
    for axes, (name, path) in zip(grid, paths.items(), strict=True):
        axes.contour(across, up, heights, levels, colors="0.8", linewidths=0.8)
        axes.plot(*np.transpose(path), "o-", markersize=3, linewidth=1)
        axes.plot(across[lowest], up[lowest], "*", markersize=11, zorder=1.9)
        axes.set(title=f"{name}, {len(path) - 1} steps", xlabel="bias θ₀")
    grid[0].set_ylabel("weight θ₁")
    plt.show()


def show_race(runs: dict[str, Run], optimum: float) -> None:
    """Distance from the optimum against evaluations and against time. A dot marks each end."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.8), sharey=True)
    for name, run in runs.items():
        gaps = np.maximum(np.array(run.costs) - optimum, 1e-14)
        left.loglog(run.evaluations, gaps, "o-", markevery=[-1], label=name)
        right.loglog(np.maximum(run.seconds, 1e-5), gaps, "o-", markevery=[-1])
    left.set(xlabel="evaluations", ylabel="lowest cost so far − optimum")
    right.set(xlabel="processor seconds")
    figure.legend(loc="outside upper center", ncols=len(runs))
    plt.show()
