"""Inter-class sparsity based discriminative least squares regression (ICS_DLSR)."""

from typing import Any, ClassVar

import numpy as np
from numpy import ndarray
from sklearn.utils import check_random_state

from elsr.core.prox import one_hot, shrink_rows
from elsr.models import checks
from elsr.models.baselines.shared import (
    MU_MAX,
    LockstepClassifier,
    shrink_class_rows,
    solve_in_lockstep,
)
from elsr.models.lockstep import Axes, Solver


class ICSDLSR(LockstepClassifier):
    """Least squares regression in which each class's scores share their zero rows.

    Minimise ½‖Y + E − WX‖² + (λ_r/2)‖W‖² + λ_g Σᵢ‖WXᵢ‖₂,₁ + λ_e‖E‖₂,₁, where Xᵢ holds the samples
    of class i. The solver is ADMM with a copy F = WX, from a random W. The defaults are the
    authors' for Yale B. Evidence: checked, the steps of the authors' code.

    Parameters
    ----------
    lambda_r : float, default=0.01
        The ridge penalty λ_r.
    lambda_g : float, default=0.01
        The penalty λ_g on the rows of each class's scores.
    lambda_e : float, default=0.2
        The penalty λ_e on the error E, which relaxes the targets.
    max_iter : int, default=30
        The number of iterations.
    random_state : int or None, default=0
        The seed of the random start.
    unit_norm : bool, default=True
        Whether to scale each sample to length 1.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample's scores, or by the largest score.

    Attributes
    ----------
    coef_ : ndarray of shape (c, d)
        The projection W.
    n_iter_ : int
        The number of iterations run.

    References
    ----------
    Wen, Xu, Li, Ma and Xu (2018). Inter-class sparsity based discriminative least square
    regression. Neural Networks 102.

    Examples
    --------
    >>> X, y = [[1, 0, 0], [0.9, 0.1, 0], [0, 1, 0.1], [0, 0.1, 1]], ["a", "a", "b", "c"]
    >>> ICSDLSR().fit(X, y).predict([[0.1, 0.8, 0.2]]).tolist()
    ['b']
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

    def _random_start(self, X: ndarray, y: ndarray) -> ndarray:
        return check_random_state(self.random_state).uniform(size=(y.max() + 1, len(X))) @ X

    def _iterate(self, axes: Axes, y: ndarray, start: Any) -> Solver[ndarray]:
        Y, F = one_hot(y).astype(axes.X.dtype), start.astype(axes.X.dtype)
        E, C, mu = np.zeros_like(Y), np.zeros_like(Y), 0.01
        for _ in range(self.max_iter):
            W = yield from axes.ridge((Y + E + mu * F + C) / (1 + mu), self.lambda_r / (1 + mu))
            scores = yield W, axes.X
            F = shrink_class_rows(scores - C / mu, y, float(self.lambda_g) / mu)
            E = shrink_rows(scores - Y, float(self.lambda_e))
            C += mu * (F - scores)
            mu = min(1.01 * mu, MU_MAX)
        self.n_iter_ = self.max_iter
        return W

    _solve_batch: ClassVar[Any] = classmethod(solve_in_lockstep)
