"""Whether a sample is like any of those that a model was trained on."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from numpy import ndarray

from elsr.core.neighbours import unit_rows
from elsr.datasets.readers.pixels import resized, within
from elsr.models.auto.kernels import blocks, squared_distances

FLAGGED = 0.01
_MOST_REFERENCES = 3000
_LONGEST_SIDE = 24


def _patterns(X: ndarray, image_shape: tuple[int, ...]) -> ndarray:
    """Small images at length 1, without their brightness. A flat one has an axis of its own."""
    small = within(image_shape, _LONGEST_SIDE)
    rows = np.array([resized(row.reshape(image_shape), small).ravel() for row in X], dtype=float)
    rows -= rows[:, :1].copy()
    rows = unit_rows(rows - rows.mean(axis=1, keepdims=True))
    return np.c_[rows, ~rows.any(axis=1)].astype(np.float32)


@dataclass(frozen=True, eq=False)
class Familiarity:
    """A sample is familiar if its squared distance to the nearest reference is within ``reach``.

    The references are training samples, and 99% of them are that close to another. A new sample of
    the same kind is as likely as any of them to be the farthest, so about 1% are flagged (as in
    conformal prediction). With n < 99 references, about 1 in n + 1 is.
    """

    image_shape: tuple[int, ...] | None
    centre: ndarray
    spread: ndarray
    references: ndarray
    reach: float

    @classmethod
    def of(cls, X: ndarray, image_shape: tuple[int, ...] | None) -> Self:
        some = X[np.random.RandomState(0).permutation(len(X))[:_MOST_REFERENCES]]
        centre, spread = np.zeros(1), np.ones(1)
        if image_shape:
            points = _patterns(some, image_shape)
        else:
            centre, spread = X.mean(axis=0), X.std(axis=0)
            spread[spread <= 1e-12 * np.abs(centre)] = 1
            points = (some - centre) / spread
        # A copy is no evidence of how near a new sample will come.
        points = np.unique(points, axis=0)
        distances = squared_distances(points.astype(float), points.astype(float))
        np.fill_diagonal(distances, np.inf if len(points) > 1 else 0)
        nearest = np.sort(distances.min(axis=1))
        place = min(ceil((1 - FLAGGED) * (len(points) + 1)), len(points)) - 1
        return cls(image_shape, centre, spread, points, float(nearest[place]) * (1 + 1e-9) + 1e-9)

    def __call__(self, X: ndarray) -> ndarray:
        """For each row of X, whether it is familiar."""
        X, references = np.asarray(X), self.references.astype(float)
        nearest = np.empty(len(X))
        for block in blocks(len(X)):
            points = _patterns(X[block], self.image_shape) if self.image_shape else X[block]
            points = (points - self.centre) / self.spread
            nearest[block] = squared_distances(points, references).min(axis=1)
        return nearest <= self.reach
