"""The steps from an image to its patch features."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy import ndarray

from elsr.plots.style import COLOURS


def _show(axes: Axes, image: ndarray, title: str) -> None:
    """Height × width × channel, stretched from black to white."""
    image = (image - image.min()) / (np.ptp(image) or 1)
    axes.imshow(image if image.shape[2] == 3 else image[..., 0], "gray", vmin=0, vmax=1)
    axes.set(title=title, xticks=[], yticks=[], frame_on=False)


def _tiles(patches: ndarray, columns: int) -> ndarray:
    """Patches side by side on mid-grey, each at its own full contrast."""
    tiles = np.moveaxis(patches.reshape(len(patches), -1, 5, 5), 1, 3)
    tiles = tiles / np.maximum(np.abs(tiles).max(axis=(1, 2, 3), keepdims=True), 1e-9)
    tiles = np.pad(tiles, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=1)
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, len(tiles) // columns)])


def show_patches(image: ndarray, patches: ndarray, places: ndarray) -> None:
    """An image with a frame around each of eight places, and the patches cut from there."""
    _, (left, right) = plt.subplots(1, 2, figsize=(7, 2.8), width_ratios=(1, 2))
    _show(left, image, "the image")
    _show(right, _tiles(patches[places], 4), "its patches")
    for number, place in enumerate(places):
        colour = plt.get_cmap("Set1")(number)  # It has no black or grey to vanish into the image.
        row, column = divmod(place, image.shape[1])
        left.add_patch(Rectangle((column - 2.5, row - 2.5), 5, 5, fill=False, ec=colour))
        corner = 7 * (number % 4) + 0.5, 7 * (number // 4) + 0.5
        right.add_patch(Rectangle(corner, 5, 5, fill=False, ec=colour, lw=3))


def show_whitening(patches: ndarray, whitened: ndarray) -> None:
    """Two neighbouring pixels of many patches, and the variance along each principal direction."""
    _, (left, middle, right) = plt.subplots(1, 3, figsize=(7.5, 2.7))
    for axes, values, title, colour in zip(
        (left, middle), (patches, whitened), ("before", "after"), COLOURS, strict=False
    ):
        some = values[:: max(1, len(values) // 3000)]
        axes.plot(some[:, 12], some[:, 13], ".", color=colour, ms=1.5, alpha=0.4)
        axes.set(title=title, xlabel="centre pixel", xlim=(-4, 4), ylim=(-4, 4))
        variances = np.linalg.eigvalsh(np.cov(values.T))[:0:-1]
        right.plot(np.arange(len(variances)) + 1, variances, ".-", color=colour, label=title)
    left.set_ylabel("the pixel to its right")
    right.set(xlabel="direction", ylabel="variance")
    right.legend()


def show_filters(filters: ndarray) -> None:
    _show(plt.subplots(figsize=(7.5, 3.8))[1], _tiles(filters, 16), "")


def show_responses(image: ndarray, filters: ndarray, maps: ndarray, pooled: ndarray) -> None:
    """For the four filters that respond most: the filter, its map, and that map pooled."""
    strongest = np.argsort(-maps[..., : len(filters)].sum(axis=(0, 1)), kind="stable")[:16:4]
    _, grid = plt.subplots(3, 5, figsize=(7.5, 4.6))
    _show(grid[1, 0], image, "the image")
    grid[0, 0].axis("off")
    grid[2, 0].axis("off")
    for (top, middle, bottom), k in zip(grid.T[1:], strongest, strict=True):
        _show(top, _tiles(filters[[k]], 1)[1:-1, 1:-1], f"filter {k}")
        _show(middle, maps[..., [k]], "its responses")
        _show(bottom, pooled[..., [k]], "pooled")
