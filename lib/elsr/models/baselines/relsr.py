"""Retargeted least squares regression."""

from numpy import ndarray

from elsr.core.prox import retarget
from elsr.models import checks
from elsr.models.baselines.shared import alternate
from elsr.models.projection import ProjectionClassifier


class ReLSR(ProjectionClassifier):
    """Minimise ‖WX + b1ᵀ − T‖² + β‖W‖² over W, b and targets T whose true class leads by 1.

    Zhang, Wang, Xiang and Liu 2015. Evidence: standard, a well-known formula.
    """

    evidence = "standard"
    _penalties = "beta"

    def __init__(
        self, beta: float = 0.01, *, max_iter: int = 30, unit_norm: bool = True, rule: str = "nn"
    ) -> None:
        self.beta = beta
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, beta=self.beta)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        W, self.intercept_, self.n_iter_ = alternate(X, y, self.beta, retarget, self.max_iter)
        return W
