"""Seeded, stratified choices of rows. Every function returns sorted row indices."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

Seed = int | Sequence[int]


def ranks_in_class(y: ndarray, seed: Seed) -> tuple[ndarray, ndarray]:
    """Each row's place in a random order of its own class, and that class's size."""
    _, classes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    # RandomState's stream is frozen, so stored results keep their splits under any NumPy.
    order = np.lexsort((np.random.RandomState(seed).random_sample(len(y)), classes))
    ranks = np.empty(len(y), dtype=int)
    ranks[order] = np.arange(len(y)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks, sizes[classes]


def largest_per_class(y: ndarray, is_test: ndarray | None = None) -> int:
    """The most training samples per class that `split` can draw."""
    if is_test is None:
        return int(np.unique(y, return_counts=True)[1].min()) - 1
    return min(int(np.sum(y[~is_test] == label)) for label in np.unique(y))


def split(
    y: ndarray, per_class: int, seed: Seed, is_test: ndarray | None = None
) -> tuple[ndarray, ndarray]:
    """``per_class`` training rows per class, and test rows: the source's own, or the rest."""
    most = largest_per_class(y, is_test)
    if not 1 <= per_class <= most:
        raise ValueError(f"per_class must be from 1 to {most} for these classes; got {per_class}.")
    pool = np.arange(len(y)) if is_test is None else np.flatnonzero(~is_test)
    chosen = ranks_in_class(y[pool], seed)[0] < per_class
    return pool[chosen], pool[~chosen] if is_test is None else np.flatnonzero(is_test)


def hold_out(y: ndarray, share: float, seed: Seed) -> tuple[ndarray, ndarray]:
    """The rows kept, and about ``share`` of each class held out. A lone sample is always kept."""
    ranks, sizes = ranks_in_class(y, seed)
    held = ranks < np.minimum(np.maximum(np.floor(share * sizes + 0.5), 1), sizes - 1)
    return np.flatnonzero(~held), np.flatnonzero(held)


def subsample(y: ndarray, limit: int, seed: Seed) -> ndarray:
    """About ``limit`` rows in the classes' proportions, at least two of each; all, if no more."""
    ranks, sizes = ranks_in_class(y, seed)
    return np.flatnonzero(ranks < np.maximum(sizes * limit // len(y), 2))
