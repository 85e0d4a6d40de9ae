"""Low-rank discriminative least squares regression."""

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot, shrink_singular_values
from elsr.models import checks
from elsr.models.baselines.shared import MU_MAX, TOLERANCE, drag, ridge_scores
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


def class_batches(y: ndarray) -> list[ndarray]:
    """For each class size, an array of column indices with one row for each class of that size."""
    sizes, by_class = np.bincount(y), np.argsort(y, kind="stable")
    return [by_class[sizes[y[by_class]] == size].reshape(-1, size) for size in np.unique(sizes)]


def shrink_class_singular_values(U: ndarray, batches: list[ndarray], tau: float) -> ndarray:
    """The minimiser of ½‖P − U‖² + τ Σᵢ‖Pᵢ‖∗, for all classes of one size at once."""
    P = np.zeros_like(U)
    for columns in batches:
        P.T[columns] = shrink_singular_values(U.T[columns], tau)
    return P


class LRDLSR(ProjectionClassifier):
    """Minimise ½‖WX − T‖² + (α/2)‖T − Y − S±∘M‖² + β Σᵢ‖Tᵢ‖∗ + (γ/2)‖T‖² + (λ/2)‖W‖², M ≥ 0.

    Tᵢ holds the targets of class i, and S± = 2Y − 1. ADMM with a copy P = T, until the two agree.
    Chen, Wu and Kittler, arXiv 1903.07832. Evidence: checked, the steps of the authors' code.
    """

    evidence = "checked"
    _penalties = "beta or lam"

    def __init__(
        self,
        alpha: float = 0.1,
        beta: float = 0.1,
        gamma: float = 0.1,
        lam: float = 0.01,
        *,
        max_iter: int = 500,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.lam = lam
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.positive(alpha=self.alpha)
        checks.at_least(0, beta=self.beta, gamma=self.gamma, lam=self.lam)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        basis, batches, Y = eigenbasis(X, overwrite=True), class_batches(y), one_hot(y)
        scores_of = ridge_scores(basis, self.lam, self.max_iter * len(Y))
        scores, C, P, mu = np.zeros_like(Y), np.zeros_like(Y), Y, 1e-5
        dragged = 3 * Y - 1  # Y + S±∘M with M all ones
        self.n_iter_ = 0
        while self.n_iter_ < self.max_iter:
            self.n_iter_ += 1
            T = (scores + self.alpha * dragged + mu * P - C) / (1 + self.alpha + self.gamma + mu)
            P = shrink_class_singular_values(T + C / mu, batches, self.beta / mu)
            scores, dragged, gap = scores_of(T), drag(T, y), T - P
            if np.abs(gap).max() < TOLERANCE:
                break
            C += mu * gap
            mu = min(1.1 * mu, MU_MAX)
        return basis.restore(basis.ridge(T, self.lam))
