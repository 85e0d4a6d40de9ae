"""Robust latent subspace learning."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot, shrink_entries
from elsr.core.ridge import Eigenbasis
from elsr.models import checks
from elsr.models.baselines.described import procrustes
from elsr.models.baselines.shared import MU_MAX
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


class Solution(NamedTuple):
    W: ndarray
    Q: ndarray  # in the eigenbasis
    P: ndarray
    E: ndarray


def w_step(V: ndarray, Y: ndarray, beta: float) -> ndarray:
    """The minimiser of ‖Y − WV‖² + β‖W‖²."""
    V = V.astype(float)
    return np.linalg.solve(V @ V.T + beta * np.eye(len(V)), V @ Y.T).T


def q_step(W: ndarray, right: ndarray, eigenvalues: ndarray, beta: float, mu: float) -> ndarray:
    """The Q that solves (WᵀW + μI) Q diag(eigenvalues) + βQ = right."""
    # By the Woodbury identity, only the c×c matrix WWᵀ needs factorising.
    squares, vectors = np.linalg.eigh(W @ W.T)
    G, diagonal = vectors.T @ W, mu * eigenvalues + beta
    Q = right / diagonal
    return Q - G.T @ (G @ Q / (diagonal / eigenvalues + squares[:, None]))


def solve(
    X: ndarray, basis: Eigenbasis, y: ndarray, beta: float, lam: float, rho: float, max_iter: int
) -> Solution:
    """ADMM from the leading principal directions. Matrices as large as X are float32."""
    Y = one_hot(y)
    X, turned = X.astype(np.float32, order="C"), basis.X.astype(np.float32, order="C")
    V, YXt = turned[-3 * len(Y) :], Y @ basis.X.T
    E, U, mu = np.zeros_like(X), np.zeros_like(X), 0.1
    for _ in range(max_iter):
        R = X - E + U
        P, W = procrustes(R, V), w_step(V, Y, beta)
        Q = q_step(W, W.T @ YXt + mu * (P.T @ R @ turned.T), basis.eigenvalues, beta, mu)
        V = Q.astype(np.float32) @ turned
        U += X - P @ V
        E = shrink_entries(U, float(lam / mu))
        growth = float(min(rho, MU_MAX / mu))
        U -= E
        U /= growth
        mu *= growth
    return Solution(w_step(V, Y, beta), Q, P, E)


class RLSL(ProjectionClassifier):
    """RLSL-style regression, from a latent subspace that describes the data up to sparse noise.

    It lowers ½‖Y − WQX‖² + (β/2)(‖W‖² + ‖Q‖²) + λ‖E‖₁ subject to X = PQX + E and PᵀP = I. Q maps
    a sample to k = min(3c, rank of X) latent features, P maps them back, and E is the noise. The
    projection is WQ. The problem is not convex. The solver is ADMM with a penalty μ that starts at
    0.1, and the defaults stop it before the constraint holds exactly. Its largest matrices are a
    few copies of the data and a square matrix of side min(n_samples, n_features); it sets no limit
    on size.

    Evidence: rebuilt from a one-sentence description, so its accuracy says little about the
    published method.

    Parameters
    ----------
    beta : float, default=0.01
        The ridge penalty β on W and Q, above 0.
    lam : float, default=0.01
        The weight λ of the noise, above 0. The lower it is, the more counts as noise.
    rho : float, default=1.1
        The factor by which μ grows in each iteration, 1 or more.
    max_iter : int, default=30
        The number of iterations.
    unit_norm : bool, default=True
        Whether to scale each sample to length 1 first.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample in the space of scores, or by the largest score.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coef_ : ndarray of shape (n_classes, n_features)
        The projection from a sample to its scores.
    intercept_ : ndarray of shape (n_classes,)
        All zeros: this method has no bias.
    n_iter_ : int
        The number of iterations that were run.

    References
    ----------
    Fang et al., as described in the introduction of Wu, Li and Zhao (2023), Journal of Zhengzhou
    University (Engineering Science) 44(6), 25-32.

    Examples
    --------
    >>> X = [[9, 1, 0], [8, 0, 1], [1, 9, 0], [0, 8, 1], [1, 0, 9], [0, 1, 8]]
    >>> model = RLSL().fit(X, ["a", "a", "b", "b", "c", "c"])
    >>> model.predict([[7, 1, 1], [1, 1, 7]]).tolist()
    ['a', 'c']
    """

    evidence = "rebuilt"
    _penalties = "beta"

    def __init__(
        self,
        beta: float = 0.01,
        lam: float = 0.01,
        *,
        rho: float = 1.1,
        max_iter: int = 30,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.beta = beta
        self.lam = lam
        self.rho = rho
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.positive(beta=self.beta, lam=self.lam)
        checks.at_least(1, rho=self.rho)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        basis = eigenbasis(X)
        found = solve(X, basis, y, self.beta, self.lam, self.rho, self.max_iter)
        self.n_iter_ = self.max_iter
        return basis.restore(found.W @ found.Q)
