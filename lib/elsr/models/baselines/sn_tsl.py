"""Sparse non-negative transition subspace learning (SN-TSL)."""

import numpy as np
from numpy import ndarray
from sklearn.utils import check_random_state

from elsr.core.prox import one_hot, shrink_entries
from elsr.models import checks
from elsr.models.baselines.shared import MU_MAX, TOLERANCE, ridge_scores
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


class SNTSL(ProjectionClassifier):
    """Minimise ½‖WX − Ω‖² + α‖Ω‖₁ + (β/2)‖QΩ − Y‖² + (λ/2)(‖W‖² + ‖Q‖²) over W, Q and Ω ≥ 0.

    Ω is 2c×n, and ``coef_`` is QW. ADMM with a copy J = Ω, from random W and Q.
    Chen, Wu, Cai and Kittler 2021. Evidence: checked, the steps of the authors' code.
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

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        Y, random = one_hot(y), check_random_state(self.random_state)
        c, beta, lam = len(Y), self.beta, self.lam
        W, Q = random.standard_normal((2 * c, len(X))), random.standard_normal((c, 2 * c))
        scores, Q = W / np.linalg.norm(W, axis=0) @ X, Q / np.linalg.norm(Q, axis=0)
        J, C, mu = np.zeros_like(scores), np.zeros_like(scores), 1e-5
        basis = eigenbasis(X, overwrite=True)
        scores_of = ridge_scores(basis, lam, self.max_iter * 2 * c)
        self.n_iter_ = 0
        while self.n_iter_ < self.max_iter:
            self.n_iter_ += 1
            pull = scores + (beta * Q.T)[:, y] + mu * J - C
            # (βQᵀQ + (1 + μ)I)⁻¹ by Woodbury's identity, which leaves a c×c system.
            G = np.linalg.solve(Q @ Q.T + (1 + mu) / beta * np.eye(c), Q)
            Omega = np.maximum(pull - G.T @ (Q @ pull), 0) / (1 + mu)
            J = shrink_entries(Omega + C / mu, self.alpha / mu)
            scores = scores_of(Omega)
            Q = np.linalg.solve(Omega @ Omega.T + lam / beta * np.eye(2 * c), Omega @ Y.T).T
            if np.abs(Omega - J).max() < TOLERANCE:
                break
            C += mu * (Omega - J)
            mu = min(1.1 * mu, MU_MAX)
        return basis.restore(basis.ridge(Q @ Omega, lam))
