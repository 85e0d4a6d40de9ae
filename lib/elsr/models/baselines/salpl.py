"""Supervised approximate low-rank projection learning."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot, shrink_entries, shrink_singular_values
from elsr.core.ridge import Eigenbasis
from elsr.models import checks
from elsr.models.baselines import low_rank
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


class Solution(NamedTuple):
    W: ndarray
    P: ndarray
    Z: ndarray
    E: ndarray
    rounds: int


def p_step(R: ndarray, scores: ndarray) -> ndarray:
    """The orthonormal P that minimises ‖R − P·scores‖², exactly so if d ≥ c."""
    return low_rank.nearest_orthonormal((R @ scores.T.astype(R.dtype)).astype(float))


def w_step(
    basis: Eigenbasis, Y: ndarray, P: ndarray, R: ndarray, lambda1: float, mu: float
) -> ndarray:
    """The minimiser of ½‖Y − WX‖² + (λ₁/2)‖W‖² + (μ/2)‖R − PWX‖², in the eigenbasis."""
    W = basis.ridge((Y + mu * (P.T.astype(R.dtype) @ R)) / (1 + mu), lambda1 / (1 + mu))
    if len(P) < len(Y):
        # With d < c, the μ term does not see the part of W in P's null space.
        W += (np.eye(len(Y)) - P.T @ P) @ (basis.ridge(Y, lambda1) - W)
    return W


def solve(
    X: ndarray, y: ndarray, lambda1: float, lambda2: float, lambda3: float, max_iter: int
) -> Solution:
    """ADMM with a copy J = Z, from the ridge solution. Z and J are kept in X's row space."""
    basis, Y = eigenbasis(X), one_hot(y)
    X, V, B = low_rank.in_row_space(X, basis)
    scores = basis.ridge(Y, lambda1) @ basis.X
    XZ, E, U_X = (np.zeros_like(X) for _ in range(3))
    J, U_J = np.zeros_like(V), np.zeros_like(V)
    for rounds, mu, growth in low_rank.penalties(lambda2, max_iter):  # noqa: B007
        clean = X - E + U_X
        R = clean - XZ
        P = p_step(R, scores)
        W = w_step(basis, Y, P, R, lambda1, mu)
        scores = W @ basis.X
        PWX = P.astype(np.float32) @ scores.astype(np.float32)
        Z = low_rank.z_step(B, basis.eigenvalues, clean - PWX, J - U_J)
        XZ = B @ Z
        J = shrink_singular_values(Z + U_J, lambda2 / mu)
        unexplained = X - XZ - PWX
        E = shrink_entries(unexplained + U_X, float(lambda3 / mu))
        if low_rank.close((U_X, U_J), (unexplained - E, Z - J), growth):
            break
    return Solution(basis.restore(W), P, V.T @ J, E, rounds)


class SALPL(ProjectionClassifier):
    """Minimise ½‖Y − WX‖² + (λ₁/2)‖W‖² + λ₂‖Z‖∗ + λ₃‖E‖₁ subject to X = XZ + PWX + E.

    P is d×c and orthonormal. Runs until the constraint closes, or for ``max_iter`` rounds, on at
    most 5,000 samples. After Fang et al. 2018. Evidence: rebuilt from descriptions alone, so its
    accuracy says little about the published method.
    """

    evidence = "rebuilt"
    _penalties = "lambda1"

    def __init__(
        self,
        lambda1: float = 0.01,
        lambda2: float = 0.1,
        lambda3: float = 0.003,
        *,
        max_iter: int = 150,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.lambda3 = lambda3
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, lambda1=self.lambda1)
        checks.positive(lambda2=self.lambda2, lambda3=self.lambda3)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        low_rank.check_size("SALPL", len(y))
        found = solve(X, y, self.lambda1, self.lambda2, self.lambda3, self.max_iter)
        self.n_iter_ = found.rounds
        return found.W
