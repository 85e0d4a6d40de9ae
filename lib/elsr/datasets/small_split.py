"""One split of any data set, small enough for the tutorial's slowest loops."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from elsr.datasets import Dataset
from elsr.datasets.budget import Budget
from elsr.datasets.splits import largest_per_class, split

_BUDGET = Budget(target_entries=15_000)


@dataclass(frozen=True)
class Split:
    """Training and test samples, a sample a row, and a sentence on how they were chosen."""

    X_train: ndarray
    y_train: ndarray
    X_test: ndarray
    y_test: ndarray
    description: str


def small_split(dataset: Dataset, per_class: int, seed: int | Sequence[int]) -> Split:
    """``per_class`` training samples per class, or as many as keep a long solver run quick."""
    classes = np.unique(dataset.y)
    rows = _BUDGET.of_classes(dataset.y)
    y, is_test = dataset.y[rows], None if dataset.is_test is None else dataset.is_test[rows]
    c = min(len(classes), _BUDGET.classes)
    quick = max(2, _BUDGET.per_class(c))
    spare = largest_per_class(y, is_test)
    taken = min(per_class, quick, spare)
    train, test = split(y, taken, seed, is_test)
    train, test = rows[train], _BUDGET.sample(dataset.y, seed, rows[test])
    which = f"the first {c} of {len(classes):,}" if c < len(classes) else f"the {c}"
    description = (
        f"We train on {taken} from each of {which} classes, {len(train):,} samples in all, "
        f"and test on {len(test):,} others."
    )
    if taken < per_class:
        reason = "the smallest class can spare" if taken == spare else "keeps this notebook quick"
        description += f" ({per_class} per class is more than {reason}.)"
    X, y = dataset.X, dataset.y
    return Split(X[train], y[train], X[test], y[test], description)
