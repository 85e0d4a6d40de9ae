"""Least squares regression with dragged targets that have low rank within each class."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot
from elsr.core.ridge import Eigenbasis
from elsr.models import checks
from elsr.models.baselines.described import in_precision
from elsr.models.baselines.lrdlsr import class_batches, shrink_class_singular_values
from elsr.models.baselines.shared import drag, ridge_scores
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


class LowRankDragging(ProjectionClassifier):
    """Low-rank-dragging-style regression, which keeps each class's targets close together.

    It minimises ½‖WX − T‖² + β Σᵢ‖Tᵢ‖∗ + (λ/2)‖W‖² with T = Y + S±∘M and M ≥ 0, where S± = 2Y − 1
    and Tᵢ holds the targets of class i. The solver is ADMM with a copy P = T and the penalty
    μ = 1, from T = Y. Its largest matrices are the data and a square matrix of side
    min(n_samples, n_features); it sets no limit on size.

    Evidence: rebuilt from a one-sentence description, so its accuracy says little about the
    published method.

    Parameters
    ----------
    lam : float, default=0.01
        The ridge penalty λ, 0 or more.
    beta : float, default=0.1
        The weight β of the low-rank term, 0 or more.
    max_iter : int, default=30
        The number of iterations. The default stops well before the minimum.
    unit_norm : bool, default=True
        Whether to scale each sample to length 1 first.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample in the space of scores, or by the largest score.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coef_ : ndarray of shape (n_classes, n_features)
        The projection from a sample to its scores.
    intercept_ : ndarray of shape (n_classes,)
        All zeros: this method has no bias.
    n_iter_ : int
        The number of iterations that were run.

    References
    ----------
    Zhong et al., as described in the introduction of Wu, Li and Zhao (2023), Journal of Zhengzhou
    University (Engineering Science) 44(6), 25-32.

    Examples
    --------
    >>> X = [[9, 1, 0], [8, 0, 1], [1, 9, 0], [0, 8, 1], [1, 0, 9], [0, 1, 8]]
    >>> model = LowRankDragging().fit(X, ["a", "a", "b", "b", "c", "c"])
    >>> model.predict([[7, 1, 1], [1, 1, 7]]).tolist()
    ['a', 'c']
    """

    evidence = "rebuilt"
    _penalties = "lam"

    def __init__(
        self,
        lam: float = 0.01,
        beta: float = 0.1,
        *,
        max_iter: int = 30,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.lam = lam
        self.beta = beta
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, lam=self.lam, beta=self.beta)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        return self._iterate(eigenbasis(X, overwrite=True), y, np.float64)

    @classmethod
    def _solve_batch(
        cls, models: Sequence[Self], X: ndarray, y: ndarray
    ) -> Iterator[tuple[Self, ndarray]]:
        basis = eigenbasis(X)
        for model in models:
            yield model, model._iterate(basis, y, np.float32)

    def _iterate(self, basis: Eigenbasis, y: ndarray, precision: type) -> ndarray:
        T: ndarray = one_hot(y).astype(precision)
        scores_of = ridge_scores(in_precision(basis, precision), self.lam, self.max_iter * len(T))
        batches, U = class_batches(y), np.zeros_like(T)
        for _ in range(self.max_iter):
            P = shrink_class_singular_values(T + U, batches, self.beta)
            T = drag((scores_of(T) + P - U) / 2, y)
            U += T - P
        self.n_iter_ = self.max_iter
        return basis.restore(basis.ridge(T, self.lam))
