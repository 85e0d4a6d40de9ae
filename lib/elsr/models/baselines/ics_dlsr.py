"""Inter-class sparsity based discriminative least squares regression (ICS_DLSR)."""

import numpy as np
from numpy import ndarray
from sklearn.utils import check_random_state

from elsr.core.prox import one_hot, shrink_rows
from elsr.models import checks
from elsr.models.baselines.shared import MU_MAX, shrink_class_rows
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


class ICSDLSR(ProjectionClassifier):
    """Minimise ½‖Y + E − WX‖² + (λ_r/2)‖W‖² + λ_g Σᵢ‖WXᵢ‖₂,₁ + λ_e‖E‖₂,₁, from a random W.

    Xᵢ holds the samples of class i. ADMM with a copy F = WX; the defaults are the authors' for
    Yale B. Wen, Xu, Li, Ma and Xu 2018. Evidence: checked, the steps of the authors' code.
    """

    evidence = "checked"
    _penalties = "lambda_r or lambda_g"

    def __init__(
        self,
        lambda_r: float = 0.01,
        lambda_g: float = 0.01,
        lambda_e: float = 0.2,
        *,
        max_iter: int = 30,
        random_state: int | None = 0,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.lambda_r = lambda_r
        self.lambda_g = lambda_g
        self.lambda_e = lambda_e
        self.max_iter = max_iter
        self.random_state = random_state
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, lambda_r=self.lambda_r, lambda_g=self.lambda_g)
        checks.positive(lambda_e=self.lambda_e)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        Y = one_hot(y)
        F = check_random_state(self.random_state).uniform(size=(len(Y), len(X))) @ X
        E, C, mu = np.zeros_like(Y), np.zeros_like(Y), 0.01
        basis = eigenbasis(X, overwrite=True)
        for _ in range(self.max_iter):
            W = basis.ridge((Y + E + mu * F + C) / (1 + mu), self.lambda_r / (1 + mu))
            scores = W @ basis.X
            F = shrink_class_rows(scores - C / mu, y, self.lambda_g / mu)
            E = shrink_rows(scores - Y, self.lambda_e)
            C += mu * (F - scores)
            mu = min(1.01 * mu, MU_MAX)
        self.n_iter_ = self.max_iter
        return basis.restore(W)
