"""Figures about regression targets."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from numpy import ndarray

from elsr.plots.style import COLOURS

_MARKERS = "os^"


def show_toy(model: Any, points: ndarray, y: ndarray, targets: ndarray, method: str) -> None:
    """A fit to three classes in the plane: its regions, and its scores beside their targets."""
    _, (plane, profile) = plt.subplots(1, 2, figsize=(9, 3.6))
    across, up = np.linspace(points.min(axis=0) - 0.3, points.max(axis=0) + 0.3, 300).T
    grid = np.stack(np.meshgrid(across, up), axis=-1)
    regions = model.predict(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    plane.pcolormesh(across, up, regions, cmap=ListedColormap(COLOURS[:3]), clim=(0, 2), alpha=0.15)
    scores, wrong = model.transform(points), model.predict(points) != y
    for k, (colour, marker) in enumerate(zip(COLOURS, _MARKERS, strict=False)):
        plane.scatter(*points[y == k].T, s=16, color=colour, marker=marker, label=f"class {k}")
        profile.vlines(points[:, 0], scores[:, k], targets[k], color=colour, lw=0.7, alpha=0.5)
        profile.scatter(points[:, 0], scores[:, k], s=10, color=colour, marker=marker)
    plane.scatter(*points[wrong].T, s=70, facecolors="none", edgecolors="black", label="mistake")
    plane.set(xlabel="first feature", ylabel="second feature", title=f"{method}: largest score")
    plane.legend(ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.2), handletextpad=0)
    for level in (0, 1):
        profile.axhline(level, color="black", lw=0.6, ls=":")
    profile.set(xlabel="first feature", ylabel="score", title="Scores, each tied to its target")
    plt.show()


def show_penalty_curves(accuracies: Mapping[str, pd.Series]) -> None:
    """Each method's test accuracy, in percent, against the penalties that index it."""
    _, axes = plt.subplots()
    for (method, curve), marker in zip(accuracies.items(), _MARKERS, strict=True):
        axes.semilogx(curve.index, curve, marker=marker, label=method)
    axes.set(xlabel="ridge penalty λ", ylabel="test accuracy (%)")
    axes.legend()
    plt.show()
