"""Least squares regression onto 0/1 targets."""

from collections.abc import Iterator, Sequence
from typing import Self

from numpy import ndarray

from elsr.core.prox import one_hot
from elsr.models import checks
from elsr.models.factorisations import eigenbasis
from elsr.models.lockstep import restored
from elsr.models.projection import ProjectionClassifier


class LSR(ProjectionClassifier):
    """Ridge regression onto one-hot targets Y: minimise ‖WX − Y‖² + β‖W‖².

    Evidence: standard, a well-known formula.

    Parameters
    ----------
    beta : float, default=0.01
        The ridge penalty β.
    unit_norm : bool, default=True
        Whether to scale each sample to length 1.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample's scores, or by the largest score.

    Attributes
    ----------
    coef_ : ndarray of shape (c, d)
        The projection W.

    References
    ----------
    Hoerl and Kennard (1970). Ridge regression: biased estimation for nonorthogonal problems.
    Technometrics 12(1).

    Examples
    --------
    >>> X, y = [[1, 0, 0], [0.9, 0.1, 0], [0, 1, 0.1], [0, 0.1, 1]], ["a", "a", "b", "c"]
    >>> LSR().fit(X, y).predict([[0.1, 0.8, 0.2]]).tolist()
    ['b']
    """

    evidence = "standard"
    _penalties = "beta"

    def __init__(self, beta: float = 0.01, *, unit_norm: bool = True, rule: str = "nn") -> None:
        self.beta = beta
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, beta=self.beta)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        basis = eigenbasis(X, overwrite=True)
        return basis.restore(basis.ridge(one_hot(y), self.beta))

    @classmethod
    def _solve_batch(
        cls, models: Sequence[Self], X: ndarray, y: ndarray
    ) -> Iterator[tuple[Self, ndarray]]:
        basis = eigenbasis(X)
        YXt = one_hot(y) @ basis.X.T
        weights = (YXt / (basis.eigenvalues + model.beta) for model in models)
        return zip(models, restored(basis, weights), strict=True)
