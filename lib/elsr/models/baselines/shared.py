"""Steps that several baselines take. Samples are columns; ``y`` counts classes from 0."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot, shrinkage
from elsr.core.ridge import Eigenbasis
from elsr.models.factorisations import eigenbasis

# The loops stop once no entry of the quantity they watch exceeds this.
TOLERANCE = 1e-6
MU_MAX = 1e8


def drag(S: ndarray, y: ndarray) -> ndarray:
    """The nearest matrix to S with true-class entries ≥ 1 and all others ≤ 0."""
    true = (y, np.arange(len(y)))
    T = np.minimum(S, 0)
    T[true] = np.maximum(S[true], 1)
    return T


def shrink_class_rows(U: ndarray, y: ndarray, tau: float) -> ndarray:
    """The minimiser of ½‖F − U‖² + τ Σᵢ‖Fᵢ‖₂,₁, where Fᵢ holds the columns of class i."""
    lengths = np.sqrt(U**2 @ one_hot(y).T.astype(U.dtype))
    return shrinkage(lengths, tau)[:, y] * U


def ridge_scores(basis: Eigenbasis, lam: float, rows: int) -> Callable[[ndarray], ndarray]:
    """The map from targets T to the scores ridge_λ(T) X, for about ``rows`` rows of T in all."""
    k, n = basis.X.shape
    half = basis.X / np.sqrt(basis.eigenvalues + lam)[:, None]
    # The n×n hat matrix replaces two products by one. It can pay for itself only if n < 2k.
    if rows * (4 * k - 2 * n) > n * k:
        hat = half.T @ half
        return lambda T: T @ hat
    return lambda T: T @ half.T @ half


def bias_weights(basis: Eigenbasis, lam: float) -> ndarray:
    """The weights u for which b = Tu is the best unpenalised bias in a ridge fit to any T.

    They are the residuals of a ridge fit to a row of ones, so the data need no centring.
    """
    n = basis.X.shape[1]
    W = basis.ridge(np.ones(n), lam)
    u = 1 - W @ basis.X
    if u.sum() < 1e-9 * n:
        # The fit is exact and its residuals are rounding error: take their limiting direction.
        u = (W / basis.eigenvalues) @ basis.X
    return u / u.sum()


def alternate(
    X: ndarray, y: ndarray, lam: float, loosen: Callable[[ndarray, ndarray], ndarray], max_iter: int
) -> tuple[ndarray, ndarray, int]:
    """Fit the targets by ridge, move them to ``loosen(scores, y)``, repeat. Gives W, b, rounds."""
    basis = eigenbasis(X, overwrite=True)
    targets = one_hot(y)
    scores_of = ridge_scores(basis, lam, max_iter * len(targets))
    u = bias_weights(basis, lam)
    rounds = 0
    while rounds < max_iter:
        rounds += 1
        T, b = targets, (targets @ u)[:, None]
        targets = loosen(scores_of(T - b) + b, y)
        if np.abs(targets - T).max() < TOLERANCE:
            break
    return basis.restore(basis.ridge(T - b, lam)), b.ravel(), rounds
