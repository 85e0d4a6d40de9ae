"""The scikit-learn classifier that searches, refines and averages."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy import ndarray
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from elsr.models import checks
from elsr.models.auto.kernels import blocks
from elsr.models.auto.refinement import linear_rival, refined
from elsr.models.auto.search import Model, search
from elsr.models.auto.task import Task, patch_rows
from elsr.models.auto.transforms import PATCHES
from elsr.models.patches import PatchFeatures

MOST_CLASSES = 1500
_LEAST_WEIGHT = 0.03
_LARGEST_VALUE = 1e100


class Choice(NamedTuple):
    """One of the models that a fitted `AutoLSR` averages."""

    weight: float
    transform: str
    kernel: str  # "linear" or "Gaussian"
    gamma: float  # in units of 1 / the median squared distance; 0 for the linear kernel
    lam: float
    rule: str
    rounds: int  # of LRSR-eLSR; 0 is plain ridge
    held_out_accuracy: float  # on training samples left out; a little high, as it won a contest


def without_copies(X: ndarray, y: ndarray) -> tuple[ndarray, ndarray]:
    """Drop repeats of a labelled sample: one that is left out must leave no twin behind.

    Where the features take so few values that samples coincide by chance, repeats are evidence,
    and stay.
    """
    keys = [hash((row.tobytes(), label)) for row, label in zip(X, y.tolist(), strict=True)]
    first = np.sort(np.unique(keys, return_index=True)[1])
    if len(first) == len(y):
        return X, y
    chance_twins = len(y) ** 2 / 2
    for feature in X.T:
        chance_twins *= np.sum((np.unique(feature, return_counts=True)[1] / len(y)) ** 2)
        if chance_twins < 1:
            return X[first], y[first]
    return X, y


class AutoLSR(ClassifierMixin, BaseEstimator):
    """Kernel ridge regression that chooses its own settings from the training data.

    It tries eight transforms of the features, each with a linear and two Gaussian kernels, nine
    values of λ and two decision rules, and scores them by leave-one-out in closed form. The best
    candidate is refined by LRSR-eLSR if cross-validation shows that it helps, and where samples far
    outnumber features a linear LRSR-eLSR competes too. The best few are averaged. The same data
    always give the same fit.

    Past 3,000 samples it uses Nyström features on 3,000 landmarks, a block of samples at a time,
    and runs no LRSR-eLSR on those. It takes up to 1,500 classes; past 100, the candidates are
    shortlisted on the 100 largest.

    Parameters
    ----------
    image_shape : tuple of int, optional
        ``(height, width)`` or ``(height, width, 3)``, if each row is a flattened image. Models on
        its `PatchFeatures` then compete with those on the pixels.
    class_weight : "balanced" or dict, optional
        With ``"balanced"``, every class counts equally, however rare it is: the fit aims at
        balanced accuracy, and its probabilities are those of equally common classes. A dict gives
        a label's weight, which is 1 if it is left out. With weights, LRSR-eLSR is not tried.

    Attributes
    ----------
    chosen_
        The averaged models, heaviest first, as named tuples: ``pandas.DataFrame(model.chosen_)``
        makes a table of them.
    classes_
        The labels, in the order of ``predict_proba``'s columns.

    References
    ----------
    Our own method. For leave-one-out in closed form, see Rifkin and Lippert (2007), Notes on
    regularized least squares.

    Examples
    --------
    >>> X = [[0, 1], [1, 0], [1, 1], [7, 8], [8, 7], [8, 8]]
    >>> AutoLSR().fit(X, ["low"] * 3 + ["high"] * 3).predict([[0, 0]]).tolist()
    ['low']
    """

    # For models that were pickled before these existed.
    image_shape: tuple[int, ...] | None = None
    class_weight: str | dict[Any, float] | None = None
    _extractor: PatchFeatures | None = None

    def __init__(
        self,
        image_shape: tuple[int, ...] | None = None,
        class_weight: str | dict[Any, float] | None = None,
    ) -> None:
        self.image_shape = image_shape
        self.class_weight = class_weight

    def _contenders(self, task: Task) -> list[Model]:
        best, *others = search(task)
        if task.class_weights is not None:  # LRSR-eLSR's objective has no place for weights.
            return [best, *others]
        return [refined(best, task), *others, *linear_rival(task.X, task.y)]

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X, with one sample per row, and its labels y."""
        X, y = checks.training_data(self, X, y)
        if len(self.classes_) > MOST_CLASSES:
            found = len(self.classes_)
            raise ValueError(f"y holds {found:,} classes; AutoLSR takes up to {MOST_CLASSES:,}.")
        if (largest := max(abs(float(X.min())), abs(float(X.max())))) > _LARGEST_VALUE:
            raise ValueError(
                f"X holds a value of size {largest:.0e}; past {_LARGEST_VALUE:.0e}, sums of "
                "squares may overflow. Rescale that feature, or remove it."
            )
        X, y = without_copies(X, y)
        weights, patches = checks.class_weights(self.class_weight, self.classes_, y), None
        self._extractor = None
        if self.image_shape is not None:
            self._extractor = PatchFeatures(self.image_shape).fit(X)
            patches = patch_rows(X, self._extractor)
        models = sorted(self._contenders(Task(X, y, patches, weights)), key=lambda m: m.loss)
        # A loss is uncertain by about 1/√n, so candidates that close share the vote.
        votes = softmax([-2.5 * np.sqrt(len(y)) * model.loss for model in models])
        votes = votes[votes >= _LEAST_WEIGHT]
        self._models = models[: len(votes)]
        self.chosen_ = [
            Choice(
                float(vote / votes.sum()),
                model.kernel.transform.name,
                "Gaussian" if model.gamma else "linear",
                model.gamma,
                model.lam,
                model.rule,
                model.rounds,
                model.accuracy,
            )
            for vote, model in zip(votes, self._models, strict=True)
        ]
        return self

    def _log_probabilities(self, X: Any) -> ndarray:
        X = checks.new_data(self, X)
        extractor = self._extractor if any(c.transform == PATCHES for c in self.chosen_) else None
        total = np.full((len(X), len(self.classes_)), -np.inf)
        for block in blocks(len(X)):
            patches = extractor.transform(X[block]) if extractor else X[:0]
            for choice, model in zip(self.chosen_, self._models, strict=True):
                scores = model.scores(patches if choice.transform == PATCHES else X[block])
                share = np.log(choice.weight) + log_softmax(scores, axis=1)
                total[block] = np.logaddexp(total[block], share)
        return total

    def predict_proba(self, X: Any) -> ndarray:
        """Each class's probability, n×c, with columns in the order of ``classes_``."""
        return softmax(self._log_probabilities(X), axis=1)

    def decision_function(self, X: Any) -> ndarray:
        """The logarithms of the probabilities, n×c; with two classes, the second's log-odds."""
        logs = self._log_probabilities(X)
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs

    def predict(self, X: Any) -> ndarray:
        """The label of each row of X."""
        likeliest = self._log_probabilities(X).argmax(axis=1)
        return self.classes_[likeliest]


class AutoRidge(AutoLSR):
    """AutoLSR's ridge stage alone: the same search and averaging, and no LRSR-eLSR rounds."""

    def _contenders(self, task: Task) -> list[Model]:
        return search(task)
