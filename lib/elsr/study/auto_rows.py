"""AutoLSR's rows in the study, with three rivals that show where its gain comes from.

AutoRidge is AutoLSR without LRSR-eLSR, TransformedSVC has its transforms but not its regression,
and SVC has neither. The grids come from splits seeded from 1000 up, which the study does not use.
"""

from typing import Any, Self

import numpy as np
from numpy import ndarray
from sklearn import svm
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

from elsr.models import checks
from elsr.models.auto import AutoLSR
from elsr.models.auto.kernels import Kernel, Transformed, blocks, median_distance, squared_distances
from elsr.models.auto.search import GAMMAS, Model, search
from elsr.models.auto.task import Task
from elsr.models.auto.transforms import RECIPES, Transform

# The kernel matrix of this many samples takes 3.2 GB.
_MOST_SAMPLES = 20_000


class AutoRidge(AutoLSR):
    """AutoLSR's ridge stage alone: the same search and averaging, and no LRSR-eLSR rounds."""

    def _contenders(self, task: Task) -> list[Model]:
        return search(task)


class PartOfAutoRidge(AutoLSR):
    """AutoRidge, with or without its choice of transform and its choice of kernel."""

    def __init__(self, transforms: bool = True, kernels: bool = True) -> None:
        self.transforms = transforms
        self.kernels = kernels

    def _contenders(self, task: Task) -> list[Model]:
        names = list(RECIPES) if self.transforms else ["unit length"]
        return search(task, names, GAMMAS if self.kernels else [0.0])


class AutoFeatures(TransformerMixin, BaseEstimator):
    """The features of the transform and kernel that AutoRidge ranks first, for another method."""

    def fit(self, X: ndarray, y: ndarray) -> Self:
        y = np.unique(y, return_inverse=True)[1]
        best = search(Task(X, y))[0]
        self.spectrum_ = Transformed(best.kernel.transform.name, X, y).spectrum(best.gamma)
        return self

    def transform(self, X: ndarray) -> ndarray:
        return np.vstack([self.spectrum_.features_of(X[block]) for block in blocks(len(X))])


class TransformedSVC(ClassifierMixin, BaseEstimator):
    """scikit-learn's SVC after one of AutoLSR's transforms.

    The Gaussian kernel is computed beforehand by matrix products, which is many times faster than
    libsvm's own. ``gamma`` is in units of 1 / the median squared distance between samples.
    """

    def __init__(
        self, transform_name: str = "standardised", C: float = 10.0, gamma: float = 1.0
    ) -> None:
        self.transform_name = transform_name
        self.C = C
        self.gamma = gamma

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X, a sample a row, and its labels y."""
        checks.one_of(list(RECIPES), transform_name=self.transform_name)
        checks.positive(C=self.C, gamma=self.gamma)
        X, y = checks.training_data(self, X, y)
        if len(X) > _MOST_SAMPLES:
            raise ValueError(f"This SVC takes up to {_MOST_SAMPLES:,} samples; got {len(X):,}.")
        transform = Transform(self.transform_name, X)
        K = squared_distances(transform.samples, transform.samples)
        self._kernel = Kernel(transform, transform.samples, self.gamma / median_distance(K))
        K *= -self._kernel.width
        self._svc = svm.SVC(C=self.C, kernel="precomputed").fit(np.exp(K, out=K), y)
        return self

    def predict(self, X: Any) -> ndarray:
        """The label of each row of X."""
        X = checks.new_data(self, X)
        parts = [self._svc.predict(self._kernel(X[block])) for block in blocks(len(X))]
        return self.classes_[np.concatenate(parts)]


class SVC(TransformedSVC):
    """scikit-learn's SVC on unit-length samples, with the Gaussian kernel computed beforehand."""

    transform_name = "unit length"

    def __init__(self, C: float = 10.0, gamma: float = 1.0) -> None:
        self.C = C
        self.gamma = gamma


# A wide kernel needs a large C to fit at all, so C falls as gamma rises.
_PLAIN = [
    {"C": C, "gamma": gamma}
    for gamma, values in {
        0.001: (1e5,),
        0.01: (1e3, 1e4),
        0.1: (100.0, 1e3),
        0.5: (10.0, 100.0),
        1.0: (3.0, 30.0),
        2.0: (1.0, 10.0),
        4.0: (10.0,),
    }.items()
    for C in values
]
_TRANSFORMED = [
    {"transform_name": name, "C": 100 / gamma, "gamma": gamma}
    for name, gammas in {
        "standardised": (0.1,),
        "fourth root, standardised": (0.01, 0.5),
        "ranks": (0.1,),
        "raw": (1.0,),
        "unit length": (0.5,),
        "square root, unit length": (0.5, 2.0, 8.0),
        "fourth root, unit length": (0.001, 0.01, 2.0),
        "contrast": (0.1, 2.0),
    }.items()
    for gamma in gammas
]

AUTO_ROWS: dict[str, tuple[Any, list[dict[str, Any]]]] = {
    "AutoLSR": (AutoLSR(), [{}]),
    "AutoRidge": (AutoRidge(), [{}]),
    "TransformedSVC": (TransformedSVC(), _TRANSFORMED),
    "SVC": (SVC(), _PLAIN),
}

# The steps from plain ridge to AutoRidge: its way of tuning alone, then with one choice more.
STEPS = {
    "AutoRidge-tuning": PartOfAutoRidge(transforms=False, kernels=False),
    "AutoRidge-transform": PartOfAutoRidge(kernels=False),
    "AutoRidge-kernel": PartOfAutoRidge(transforms=False),
}
ON_AUTO_FEATURES = "-auto_features"
