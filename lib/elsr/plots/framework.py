"""The LRSR-eLSR framework as a diagram."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Rectangle
from numpy import ndarray

from elsr.plots.style import BLUE, GREEN, GREY, ORANGE, PINK, RED

_CELL = 0.36


def _block(axes: Axes, x: float, y: float, cells: ndarray, name: str, colour: str) -> None:
    """A matrix centred on (x, y), under its name."""
    height, width = _CELL * np.array(cells.shape)
    across = np.linspace(x - width / 2, x + width / 2, cells.shape[1] + 1)
    down = np.linspace(y + height / 2, y - height / 2, cells.shape[0] + 1)
    shades = 1 - cells[..., None] * (1 - to_rgba_array(colour)[0, :3])
    axes.pcolormesh(across, down, shades)
    axes.add_patch(Rectangle((across[0], down[-1]), width, height, fill=False, color="0.3"))
    axes.text(x, down[0] + 0.18, name, ha="center")


def show_model() -> None:
    """What is learnt in training, how W is kept to low rank, and how a new sample is classified."""
    axes = plt.figure(figsize=(7.8, 5.6), layout="none").add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, 19.5), ylim=(0, 14))
    axes.set_axis_off()
    bands = [
        (8.5, 5.4, "Training: the scores should match the targets, apart from noise"),
        (4.4, 3.9, "Low rank: the classes share a few patterns"),
        (0.1, 4.1, "Classifying a new sample"),
    ]
    for bottom, height, heading in bands:
        axes.add_patch(Rectangle((0.1, bottom), 19.3, height, color="0.96", zorder=0))
        axes.text(0.4, bottom + height - 0.6, heading, weight="bold")

    speckle = np.random.RandomState(0).uniform(0.15, 0.7, size=(7, 9))
    weights, targets = speckle[:3, :7], np.repeat(np.eye(3), 3, axis=1)
    blocks = [
        (2.2, 11, weights, "W  (c × d)", BLUE, "weights,\none row per class"),
        (6.7, 11, speckle, "X  (d × n)", GREY, "data (given),\none column per sample"),
        (11.9, 11, 0.55 * targets + 0.4 * speckle[3:6], "H  (c × n)", GREEN,
         "learnt targets: the true\nclass leads by at least 1"),
        (17.1, 11, speckle[2:5] * [[0], [1], [0]], "E  (c × n)", RED, "noise,\nzero in most rows"),
        (2.2, 6.3, weights, "W  (c × d)", BLUE, ""),
        (6.7, 6.3, speckle[4:, :2], "A  (c × r)", ORANGE,
         "how much of each pattern\neach class uses"),
        (11.9, 6.3, speckle[5:, 2:], "B  (r × d)", PINK, "the patterns,\none per row"),
        (2.2, 1.7, weights, "W", BLUE, ""),
        (5.0, 1.7, speckle[:, :1], "", GREY, ""),
        (8.4, 1.7, np.array([[0.15], [0.9], [0.25]]), "scores", GREEN, ""),
    ]  # fmt: skip
    for x, y, cells, name, colour, note in blocks:
        _block(axes, x, y, cells, name, colour)
        below = y - _CELL * len(cells) / 2 - 0.2
        axes.text(x, below, note, ha="center", va="top", size=9)
    signs = [(4.25, 11, "×"), (9.3, 11, "≈"), (14.5, 11, "+"), (4.7, 6.3, "="), (9, 6.3, "×")]
    for x, y, sign in [*signs, (4.15, 1.7, "×"), (7.3, 1.7, "="), (9.9, 1.7, "→"), (16, 1.7, "→")]:
        axes.text(x, y, sign, ha="center", va="center", size=17)
    axes.text(5.35, 1.7, "new\nsample", va="center", size=9)
    box = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": "0.3"}
    for x, words in [
        (12.95, "find the training\nsample with the\nnearest scores"),
        (17.8, "take its\nlabel"),
    ]:
        axes.text(x, 1.7, words, ha="center", va="center", bbox=box)
