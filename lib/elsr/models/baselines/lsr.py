"""Least squares regression onto 0/1 targets."""

from numpy import ndarray

from elsr.core.prox import one_hot
from elsr.models import checks
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


class LSR(ProjectionClassifier):
    """Minimise ‖WX − Y‖² + β‖W‖². Evidence: standard, a well-known formula."""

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
