"""Discriminative least squares regression: ε-dragging."""

from numpy import ndarray

from elsr.models import checks
from elsr.models.baselines.shared import alternate, drag
from elsr.models.projection import ProjectionClassifier


class DLSR(ProjectionClassifier):
    """Minimise ‖WX + b1ᵀ − Y − S±∘M‖² + λ‖W‖² over W, b and M ≥ 0, where S± = 2Y − 1.

    Xiang, Nie, Meng, Pan and Zhang 2012. Evidence: standard, a well-known formula.
    """

    evidence = "standard"
    _penalties = "lam"

    def __init__(
        self, lam: float = 0.01, *, max_iter: int = 30, unit_norm: bool = True, rule: str = "nn"
    ) -> None:
        self.lam = lam
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, lam=self.lam)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        W, self.intercept_, self.n_iter_ = alternate(X, y, self.lam, drag, self.max_iter)
        return W
