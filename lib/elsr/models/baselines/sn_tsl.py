"""Sparse non-negative transition subspace learning (SN-TSL)."""

from typing import Any, ClassVar

import numpy as np
from numpy import ndarray
from sklearn.utils import check_random_state

from elsr.core.prox import one_hot, shrink_entries
from elsr.models import checks
from elsr.models.baselines.shared import (
    MU_MAX,
    TOLERANCE,
    LockstepClassifier,
    ridge_fits,
    solve_in_lockstep,
)
from elsr.models.lockstep import Axes, Solver


class SNTSL(LockstepClassifier):
    """Regression onto the labels by way of a sparse, non-negative transition space Ω (2c×n).

    Minimise ½‖WX − Ω‖² + α‖Ω‖₁ + (β/2)‖QΩ − Y‖² + (λ/2)(‖W‖² + ‖Q‖²) over W, Q and Ω ≥ 0. The
    solver is ADMM with a copy J = Ω, from random W and Q.
    Evidence: checked, the steps of the authors' code.

    Parameters
    ----------
    alpha : float, default=1e-5
        The penalty α that makes Ω sparse.
    beta : float, default=1.0
        The weight β of the fit to the labels.
    lam : float, default=0.1
        The ridge penalty λ on both W and Q. It must be above 0.
    max_iter : int, default=20
        The most iterations to run. It stops sooner if J reaches Ω.
    random_state : int or None, default=0
        The seed of the random start.
    unit_norm : bool, default=True
        Whether to scale each sample to length 1.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample's scores, or by the largest score.

    Attributes
    ----------
    coef_ : ndarray of shape (c, d)
        The product QW.
    n_iter_ : int
        The number of iterations run.

    References
    ----------
    Chen, Wu, Cai and Kittler (2021). Sparse non-negative transition subspace learning for image
    classification. Signal Processing 183.

    Examples
    --------
    >>> X, y = [[1, 0, 0], [0.9, 0.1, 0], [0, 1, 0.1], [0, 0.1, 1]], ["a", "a", "b", "c"]
    >>> SNTSL().fit(X, y).predict([[0.1, 0.8, 0.2]]).tolist()
    ['b']
    """

    evidence = "checked"
    _penalties = "alpha or lam"

    def __init__(
        self,
        alpha: float = 1e-5,
        beta: float = 1.0,
        lam: float = 0.1,
        *,
        max_iter: int = 20,
        random_state: int | None = 0,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.lam = lam
        self.max_iter = max_iter
        self.random_state = random_state
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, alpha=self.alpha)
        # At λ = 0 there is no minimum: Ω can always shrink while Q grows.
        checks.positive(beta=self.beta, lam=self.lam)
        checks.counting(max_iter=self.max_iter)

    def _random_start(self, X: ndarray, y: ndarray) -> tuple[ndarray, ndarray]:
        c, random = y.max() + 1, check_random_state(self.random_state)
        W, Q = random.standard_normal((2 * c, len(X))), random.standard_normal((c, 2 * c))
        return W / np.linalg.norm(W, axis=0) @ X, Q / np.linalg.norm(Q, axis=0)

    def _iterate(self, axes: Axes, y: ndarray, start: Any) -> Solver[ndarray]:
        Y, dtype = one_hot(y), axes.X.dtype
        c, alpha, beta, lam = len(Y), float(self.alpha), self.beta, self.lam
        scores, Q = start[0].astype(dtype), start[1]
        J, C, mu = np.zeros_like(scores), np.zeros_like(scores), 1e-5
        fit = ridge_fits(axes, lam, 2 * c, self.max_iter)
        self.n_iter_ = 0
        while self.n_iter_ < self.max_iter:
            self.n_iter_ += 1
            pull = scores + mu * J - C
            # Ω solves (βQᵀQ + (1 + μ)I)Ω = pull + βQᵀY. Woodbury's identity leaves a c×c system.
            G = np.linalg.solve(Q @ Q.T + (1 + mu) / beta * np.eye(c), Q)
            misfit = (1 + mu) * Y.astype(dtype) - Q.astype(dtype) @ pull
            Omega = np.maximum(pull + G.T.astype(dtype) @ misfit, 0) / (1 + mu)
            J = shrink_entries(Omega + C / mu, alpha / mu)
            scores = yield from fit(Omega)
            # ΩΩᵀ is close to singular, so Q is always found in float64.
            precise = np.asarray(Omega, float)
            Q = np.linalg.solve(precise @ precise.T + lam / beta * np.eye(2 * c), precise @ Y.T).T
            if np.abs(Omega - J).max() < TOLERANCE:
                break
            C += mu * (Omega - J)
            mu = min(1.1 * mu, MU_MAX)
        return (yield from axes.ridge((Q @ precise).astype(dtype), lam))

    _solve_batch: ClassVar[Any] = classmethod(solve_in_lockstep)
