"""Grids of images, and confusion matrices."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from numpy import ndarray


def show_images(
    rows: ndarray,
    image_shape: tuple[int, int] | None,
    titles: Sequence[object] | ndarray | None = None,
    columns: int = 10,
    signed: bool = False,
) -> None:
    """Draw each row as an image; with ``signed``, red is above zero and blue below."""
    if image_shape is None or len(rows) == 0:
        return
    columns = min(columns, len(rows))
    lines = -(-len(rows) // columns)
    _, grid = plt.subplots(lines, columns, figsize=(0.8 * columns, lines), squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    for index, (axes, row) in enumerate(zip(grid.flat, rows, strict=False)):
        reach = np.abs(row).max() or 1
        colours = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach} if signed else {"cmap": "gray"}
        axes.imshow(row.reshape(image_shape), **colours)
        if titles is not None:
            axes.set_title(str(list(titles)[index]), fontsize=8, parse_math=False)
    plt.show()


def show_confusion(y_true: ndarray, y_pred: ndarray) -> None:
    """Draw how often each true class (a row) was given each label (a column)."""
    classes, codes = np.unique(np.concatenate([y_true, y_pred]), return_inverse=True)
    counts = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(counts, (codes[: len(y_true)], codes[len(y_true) :]), 1)
    _, axes = plt.subplots()
    axes.imshow(counts, cmap="Blues")
    axes.set(xlabel="predicted class", ylabel="true class")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(range(len(classes)), map(str, classes), parse_math=False)
    plt.show()
