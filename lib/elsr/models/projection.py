"""What the regression family shares: scale, learn a projection, classify in its image."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy import ndarray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

from elsr.core.neighbours import nearest, unit_rows
from elsr.core.prox import row_norms
from elsr.models import checks


class ZeroWeightsWarning(UserWarning):
    """The penalties are so strong that the fitted projection is zero."""


class ProjectionClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A classifier that maps a sample x to the c scores ``coef_ @ x + intercept_``.

    With ``unit_norm``, samples are first scaled to length 1. With ``rule="nn"``, a sample takes
    the label of the training sample whose scores point most nearly the same way; with
    ``rule="argmax"``, that of its largest score. Two classes, or a projection of rank 1, leave
    only two directions to point in, so there the largest score always decides.
    """

    # How far the method can be trusted to be the published one: checked, standard or rebuilt.
    evidence: ClassVar[str]
    # The settings that a warning names when they drive the projection to zero.
    _penalties: ClassVar[str]
    unit_norm: bool
    rule: str

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        """Return W (c×d), given a d×n copy of the data and classes counted from 0.

        A method with a bias also sets ``intercept_``, and one that iterates sets ``n_iter_``.
        """
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X, a sample a row, and its labels y."""
        self._check_settings()
        checks.one_of(("nn", "argmax"), rule=self.rule)
        checks.one_of((True, False), unit_norm=self.unit_norm)
        X, y = checks.training_data(self, X, y)
        self.intercept_ = np.zeros(len(self.classes_))
        samples = unit_rows(X) if self.unit_norm else np.array(X, dtype=float, order="C")
        self.coef_ = self._solve(samples.T, y)
        if not self.coef_.any():
            message = f"The fitted W is zero, so it tells no class apart. Lower {self._penalties}."
            warnings.warn(message, ZeroWeightsWarning, stacklevel=2)
        squares = np.linalg.eigvalsh(self.coef_ @ self.coef_.T)
        has_directions = len(self.classes_) > 2 and squares[-2] > 1e-12 * squares[-1]
        by_neighbour = self.rule == "nn" and has_directions
        self._neighbours = (unit_rows(self._scores(X)), y) if by_neighbour else None
        return self

    def _scores(self, X: ndarray) -> ndarray:
        scores = np.empty((len(X), len(self.coef_)))
        # In blocks, so that integer or float32 pixels are never converted all at once.
        for start in range(0, len(X), 256):
            block = np.asarray(X[start : start + 256], dtype=float)
            lengths = row_norms(block)[:, None] if self.unit_norm else 1
            scores[start : start + 256] = block @ self.coef_.T / np.where(lengths > 0, lengths, 1)
        return scores + self.intercept_

    def transform(self, X: Any) -> ndarray:
        """The scores, n×c, with columns in the order of ``classes_``."""
        return self._scores(checks.new_data(self, X))

    def predict(self, X: Any) -> ndarray:
        """The label of each row of X."""
        scores = self._scores(checks.new_data(self, X))
        if self._neighbours is None:
            return self.classes_[scores.argmax(axis=1)]
        directions, y = self._neighbours
        return self.classes_[y[nearest(unit_rows(scores), directions)]]

    def get_feature_names_out(self, input_features: Any = None) -> ndarray:
        """The names of ``transform``'s columns."""
        return np.array([f"score_{label}" for label in self.classes_], dtype=object)
