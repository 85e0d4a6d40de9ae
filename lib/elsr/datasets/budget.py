"""How the notebooks cut any data set down, so that each takes about as long as on the digits."""

from dataclasses import dataclass
from math import inf

import numpy as np
from numpy import ndarray

from elsr.datasets.splits import Seed, subsample


@dataclass(frozen=True)
class Budget:
    """The most work that a notebook takes on."""

    rows: int = 5000
    training_rows: int = 1000
    target_entries: float = inf  # classes × training rows, the size of a target matrix
    classes: int = 100

    def per_class(self, classes: int, share: float = 1) -> int:
        """The training samples per class that fit in this share of the budget."""
        return int(share * min(self.training_rows / classes, self.target_entries / classes**2))

    def of_classes(self, y: ndarray, largest: bool = False) -> ndarray:
        """The rows of the first, or the largest, classes that fit."""
        labels, sizes = np.unique(y, return_counts=True)
        labels = labels[np.argsort(-sizes, kind="stable")] if largest else labels
        return np.flatnonzero(np.isin(y, labels[: self.classes]))

    def sample(self, y: ndarray, seed: Seed, among: ndarray | None = None) -> ndarray:
        """About ``rows`` of all the rows, or of ``among``, in the classes' proportions."""
        among = np.arange(len(y)) if among is None else among
        return among[subsample(y[among], self.rows, seed)]
