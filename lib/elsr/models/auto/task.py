"""What AutoLSR's candidates are fitted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from elsr.models.auto import kernels
from elsr.models.auto.kernels import Transformed
from elsr.models.auto.transforms import PATCHES
from elsr.models.patches import PatchFeatures

_FEW_FEATURES = 100


@dataclass(frozen=True)
class _OnDemand:
    """Stands for the patch features of more images than memory could hold the features of."""

    X: ndarray
    extractor: PatchFeatures

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: Any) -> ndarray:
        return self.extractor.transform(self.X[rows])


def patch_rows(X: ndarray, extractor: PatchFeatures) -> Any:
    """The patch features of X, to be indexed by rows."""
    return extractor.transform(X) if len(X) <= kernels.MOST_LANDMARKS else _OnDemand(X, extractor)


@dataclass(frozen=True)
class Task:
    """Samples, their classes counted from 0, and perhaps their patch features and class weights."""

    X: ndarray
    y: ndarray
    patches: Any = None
    class_weights: ndarray | None = None

    @property
    def has_few_features(self) -> bool:
        """Then the n³ of an eigendecomposition is nearly the whole cost, and is worth saving."""
        n, d = self.X.shape
        return self.patches is None and d <= _FEW_FEATURES and n >= max(5 * d, 150)

    def part(self, rows: ndarray) -> "Task":
        """Some of the samples. If a class has none left, the others are numbered again."""
        classes, y = np.unique(self.y[rows], return_inverse=True)
        patches = None if self.patches is None else self.patches[rows]
        weights = None if self.class_weights is None else self.class_weights[classes]
        return Task(self.X[rows], y, patches, weights)

    def samples_for(self, transform: str) -> ndarray:
        return self.patches if transform == PATCHES else self.X

    def transformed(self, transform: str) -> Transformed:
        return Transformed(transform, self.samples_for(transform), self.y, self.has_few_features)
