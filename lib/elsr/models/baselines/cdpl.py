"""A method in the style of constrained discriminative projection learning."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot, shrink_entries, shrink_rows, shrink_singular_values
from elsr.models import checks
from elsr.models.baselines import low_rank
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


class Solution(NamedTuple):
    Q: ndarray
    PX: ndarray  # PᵀX
    W: ndarray  # QPᵀ
    Z: ndarray
    E: ndarray
    rounds: int


def unexplained(A: ndarray, Z: ndarray) -> ndarray:
    """A − AZ, without a float64 copy of Z."""
    return A - A.astype(Z.dtype) @ Z


def z_step(A: ndarray, R: ndarray, near: ndarray) -> ndarray:
    """The minimiser of ‖R − AZ‖² + 2‖Z − near‖², by an m×m solve in place of an n×n one."""
    gain = np.linalg.solve(A @ A.T + 2 * np.eye(len(A)), A).astype(near.dtype)
    return near + gain.T @ (R.astype(near.dtype) - A.astype(near.dtype) @ near)


def q_step(A: ndarray, Y: ndarray, eta: float) -> ndarray:
    """The minimiser of ‖Y − QA‖² + η‖Q‖²; the shortest one, if η = 0 leaves several."""
    return Y @ A.T @ np.linalg.pinv(A @ A.T + eta * np.eye(len(A)), hermitian=True)


def p_step(
    P: ndarray, X: ndarray, Y: ndarray, Q: ndarray, Z: ndarray, R: ndarray, weight: float
) -> ndarray:
    """A projected gradient step on weight·‖QPᵀX − Y‖² + ‖PᵀX(I − Z) − R‖², never uphill."""

    def cost(fit: ndarray, gap: ndarray) -> float:
        return weight * np.sum(fit**2) + np.sum(gap**2)

    A = P.T @ X
    fit, gap = Q @ A - Y, unexplained(A, Z) - R
    G = X @ (weight * Q.T @ fit + unexplained(gap, Z.T)).T
    G -= P @ (P.T @ G + G.T @ P) / 2  # the part along which P stays orthonormal
    along = G.T @ X
    curvature = cost(Q @ along, unexplained(along, Z))
    if curvature > 0:
        # The first length is the best one along the straight line.
        for length in np.sum(G**2) / curvature / 4.0 ** np.arange(5):
            trial = low_rank.nearest_orthonormal(P - length * G)
            A = trial.T @ X
            if cost(Q @ A - Y, unexplained(A, Z) - R) <= cost(fit, gap):
                return trial
    return P


def solve(
    X: ndarray, y: ndarray, alpha: float, beta: float, gamma: float, eta: float, max_iter: int
) -> Solution:
    """ADMM with a low-rank copy J = Z and a sparse copy S = Z. P is kept in the eigenbasis."""
    basis, Y = eigenbasis(X), one_hot(y)
    k, m = len(basis.X), min(len(Y), len(X))
    # Data of rank below m get blank axes, so that P has room for m orthonormal columns.
    blank = ((0, max(m - k, 0)), (0, 0))
    X = np.pad(basis.X, blank)
    P = np.linalg.svd(np.pad(basis.ridge(Y, eta).T, blank), full_matrices=False)[0]
    A = P.T @ X
    Q = q_step(A, Y, eta)
    E, U_A = np.zeros_like(A), np.zeros_like(A)
    J, S, U_J, U_S = (np.zeros((len(y), len(y)), np.float32) for _ in range(4))
    for rounds, mu, growth in low_rank.penalties(1, max_iter):  # noqa: B007
        Z = z_step(A, A - E + U_A, (J - U_J + S - U_S) / 2)
        P = p_step(P, X, Y, Q, Z, E - U_A, gamma / mu)
        A = P.T @ X
        Q = q_step(A, Y, eta)
        J = shrink_singular_values(Z + U_J, 1 / mu)
        S = shrink_entries(Z + U_S, float(alpha / mu))
        rest = unexplained(A, Z)
        E = shrink_rows((rest + U_A).T, beta / mu).T
        if low_rank.close((U_A, U_J, U_S), (rest - E, Z - J, Z - S), growth):
            break
    return Solution(Q, A, basis.restore(Q @ P[:k].T), J, E, rounds)


class CDPL(ProjectionClassifier):
    """CDPL-style: minimise ‖Z‖∗ + α‖Z‖₁ + β Σⱼ‖Eⱼ‖ + (γ/2)(‖Y − QPᵀX‖² + η‖Q‖²).

    Subject to PᵀX = PᵀXZ + E and PᵀP = I, where Eⱼ is a column and P is d×min(c, d); ``coef_`` is
    QPᵀ. Runs until the constraints close, or for ``max_iter`` rounds, on at most 5,000 samples.
    After Meng et al. 2020. Evidence: rebuilt from descriptions alone, and the least certain of
    the three, so its accuracy says little about the published method.
    """

    evidence = "rebuilt"
    _penalties = "eta"

    def __init__(
        self,
        alpha: float = 0.01,
        beta: float = 1.0,
        gamma: float = 10.0,
        eta: float = 0.01,
        *,
        max_iter: int = 150,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.eta = eta
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, alpha=self.alpha, eta=self.eta)
        checks.positive(beta=self.beta, gamma=self.gamma)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        low_rank.check_size("CDPL", len(y))
        found = solve(X, y, self.alpha, self.beta, self.gamma, self.eta, self.max_iter)
        self.n_iter_ = found.rounds
        return found.W
