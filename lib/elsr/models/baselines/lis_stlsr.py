"""Low-rank inter-class sparsity based semi-flexible target least squares regression."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray
from scipy.linalg import lu_factor, lu_solve

from elsr.core.prox import one_hot, retarget, shrink_rows, shrink_singular_values
from elsr.core.ridge import Eigenbasis
from elsr.models import checks
from elsr.models.baselines import low_rank
from elsr.models.baselines.shared import shrink_class_rows
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


class Solution(NamedTuple):
    W: ndarray
    H: ndarray
    Z: ndarray
    N: ndarray
    F: ndarray
    rounds: int


def w_step(
    W: ndarray, basis: Eigenbasis, H: ndarray, Z: ndarray, F: ndarray, lambda1: float, mu: float
) -> ndarray:
    """The minimiser of ½‖WX − H‖² + (λ₁/2)‖W‖² + (μ/2)‖WXZ − F‖², for Z in X's row space.

    It is one Newton step from the W given, so float32's error is a share of the move, not of W.
    """
    scale = np.sqrt(basis.eigenvalues + lambda1)
    G = (np.sqrt(basis.eigenvalues) / scale).astype(Z.dtype)[:, None] * Z
    gap = (W * scale).astype(Z.dtype) @ G - F.astype(Z.dtype)
    gradient = (W * scale - H @ basis.X.T / scale).astype(Z.dtype) + mu * gap @ G.T
    hessian = mu * (G @ G.T)
    hessian[np.diag_indices_from(hessian)] += 1
    return W - lu_solve(lu_factor(hessian.T, overwrite_a=True), gradient.T).T / scale


def z_step(
    B: ndarray, eigenvalues: ndarray, R: ndarray, A: ndarray, F: ndarray, near: ndarray
) -> ndarray:
    """The minimiser of ‖R − BZ‖² + ‖F − AZ‖² + ‖Z − near‖², where BᵀB = diag(eigenvalues)."""
    Z = low_rank.z_step(B, eigenvalues, R, near)
    # A has only c rows, so its term is a correction of rank c (Woodbury's identity).
    weighted = A / (1 + eigenvalues)
    gain = np.linalg.solve(np.eye(len(A)) + weighted @ A.T, weighted).astype(Z.dtype)
    return Z + gain.T @ (F.astype(Z.dtype) - A.astype(Z.dtype) @ Z)


def solve(
    X: ndarray,
    y: ndarray,
    lambda1: float,
    lambda2: float,
    lambda3: float,
    lambda4: float,
    max_iter: int,
) -> Solution:
    """ADMM with copies F = WXZ and J = Z, from H = Y. Z and J are kept in X's row space."""
    basis, H = eigenbasis(X), one_hot(y)
    X, V, B = low_rank.in_row_space(X, basis)
    W, F, U_F = np.zeros((len(H), len(V))), np.zeros_like(H), np.zeros_like(H)
    N, U_X = np.zeros_like(X), np.zeros_like(X)
    Z, J, U_J = (np.zeros_like(V) for _ in range(3))
    for rounds, mu, growth in low_rank.penalties(lambda3, max_iter):  # noqa: B007
        W = w_step(W, basis, H, Z, F - U_F, lambda1, mu)
        H = retarget(W @ basis.X, y)
        WB = W * np.sqrt(basis.eigenvalues)
        Z = z_step(B, basis.eigenvalues, X - N + U_X, WB, F - U_F, J - U_J)
        WXZ, unexplained = WB.astype(np.float32) @ Z, X - B @ Z
        F = shrink_class_rows(WXZ + U_F, y, lambda2 / mu)
        J = shrink_singular_values(Z + U_J, lambda3 / mu)
        N = shrink_rows(unexplained + U_X, lambda4 / mu)
        if low_rank.close((U_X, U_F, U_J), (unexplained - N, WXZ - F, Z - J), growth):
            break
    return Solution(basis.restore(W), H, V.T @ J, N, F, rounds)


class LISStLSR(ProjectionClassifier):
    """LIS_StLSR: minimise ½‖WX − H‖² + (λ₁/2)‖W‖² + λ₂ Σᵢ‖WXZᵢ‖₂,₁ + λ₃‖Z‖∗ + λ₄‖N‖₂,₁.

    Subject to X = XZ + N and targets H with margin 1; Zᵢ holds the columns of class i. Runs until
    the constraints close, or for ``max_iter`` rounds, on at most 5,000 samples. After Zhao, Wu,
    Zhang and Fei 2022. Evidence: rebuilt from descriptions alone, so its accuracy says little
    about the published method.
    """

    evidence = "rebuilt"
    _penalties = "lambda1 or lambda2"

    def __init__(
        self,
        lambda1: float = 0.01,
        lambda2: float = 0.1,
        lambda3: float = 0.1,
        lambda4: float = 0.03,
        *,
        max_iter: int = 150,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.lambda3 = lambda3
        self.lambda4 = lambda4
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, lambda1=self.lambda1, lambda2=self.lambda2)
        checks.positive(lambda3=self.lambda3, lambda4=self.lambda4)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        low_rank.check_size("LISStLSR", len(y))
        found = solve(X, y, self.lambda1, self.lambda2, self.lambda3, self.lambda4, self.max_iter)
        self.n_iter_ = found.rounds
        return found.W
