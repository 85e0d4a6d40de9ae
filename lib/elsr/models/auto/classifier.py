"""The scikit-learn classifier that searches, refines and averages."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy import ndarray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from elsr.models import checks
from elsr.models.auto.refinement import linear_rival, refined
from elsr.models.auto.search import Model, search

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


def _without_copies(X: ndarray, y: ndarray) -> tuple[ndarray, ndarray]:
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
    candidate gets LRSR-eLSR rounds if cross-validation shows that they help, and where samples far
    outnumber features a linear LRSR-eLSR competes too. The best few are averaged. The same data
    always give the same fit.

    Past 3,000 samples it uses Nyström features on 3,000 landmarks, a block of samples at a time,
    and runs no rounds on those. It takes up to 1,500 classes.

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

    def _contenders(self, X: ndarray, y: ndarray) -> list[Model]:
        best, *others = search(X, y)
        return [refined(best, X, y), *others, *linear_rival(X, y)]

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X, a sample a row, and its labels y."""
        X, y = checks.training_data(self, X, y)
        if len(self.classes_) > MOST_CLASSES:
            found = len(self.classes_)
            raise ValueError(f"y holds {found:,} classes; AutoLSR takes up to {MOST_CLASSES:,}.")
        if (largest := max(abs(float(X.min())), abs(float(X.max())))) > _LARGEST_VALUE:
            raise ValueError(
                f"X holds a value of size {largest:.0e}; past {_LARGEST_VALUE:.0e}, sums of "
                "squares may overflow. Rescale that feature, or remove it."
            )
        X, y = _without_copies(X, y)
        models = sorted(self._contenders(X, y), key=lambda model: model.loss)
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

    def predict_proba(self, X: Any) -> ndarray:
        """Each class's probability, n×c, with columns in the order of ``classes_``."""
        X = checks.new_data(self, X)
        total = np.zeros((len(X), len(self.classes_)))
        for choice, model in zip(self.chosen_, self._models, strict=True):
            total += choice.weight * model.probabilities(X)
        return total

    def predict(self, X: Any) -> ndarray:
        """The label of each row of X."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
