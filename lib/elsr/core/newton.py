"""Newton's method for one-vs-all logistic regression, on all classes at once.

Scores, costs and gradients are in float64, so the answer is exact although `hessian` finds
the directions in float32. Costs are sums here, m times the J of `elsr.core.logistic`.

References
----------
Nocedal and Wright (2006), Numerical Optimization, section 7.1 (line search Newton-CG).
"""

from collections.abc import Callable

import numpy as np
from numpy import ndarray

from elsr.core.hessian import Hessians, ratio, row_dots
from elsr.core.logistic import log_loss, sigmoid
from elsr.core.optimizers import CONVERGED, OUT_OF_STEPS, Fit
from elsr.core.ridge import Eigenbasis, eigenbasis

Factorise = Callable[[ndarray], Eigenbasis]

_EPSILON = np.finfo(float).eps
# Separable classes at λ = 0 have no optimum: J only tends to 0. This is near enough.
_NEGLIGIBLE_COST = 1e-10


def _axes(
    X: ndarray, lam: float, factorise: Factorise
) -> tuple[ndarray, Callable[[ndarray], ndarray]]:
    """The samples as columns, in few axes; and the map from weights there to the features'."""
    m, d = X.shape
    if m > 2 * d and lam > 0:
        return X.T, lambda W: W
    # A Gram matrix loses the directions below its rounding error: harmless only if λ hides them.
    if min(m, d) * _EPSILON * row_dots(X, X).sum() < lam / 100:
        basis = factorise(X.T)
        return basis.X, basis.restore
    _, lengths, V = np.linalg.svd(X - X[0], full_matrices=False)
    V = V[lengths > max(m, d) * _EPSILON * lengths[0]]
    return V @ X.T, lambda W: W @ V


def _standardised(
    X: ndarray, lam: float, factorise: Factorise
) -> tuple[ndarray, ndarray, Callable[[ndarray], ndarray]]:
    """The same problem, well scaled: its data A, a penalty an axis, and the map back to θ."""
    turned, restore = _axes(X, lam, factorise)
    A = np.ones((len(turned) + 1, len(X)), order="F")
    # Taking one sample away first leaves a constant feature at exactly zero.
    centred = np.subtract(turned, turned[:, :1], out=A[1:])
    shift = centred.mean(axis=1)
    centred -= shift[:, None]
    penalties = np.r_[0, np.full(len(turned), lam)]
    lengths = np.sqrt(row_dots(A, A) + penalties)
    A /= lengths[:, None]

    def to_theta(W: ndarray) -> ndarray:
        W = W / lengths
        return np.column_stack([W[:, 0] - W[:, 1:] @ (turned[:, 0] + shift), restore(W[:, 1:])])

    return A, penalties / lengths**2, to_theta


def _step_lengths(
    Z: ndarray,
    dZ: ndarray,
    T: ndarray,
    counts: ndarray,
    penalty_slope: ndarray,
    penalty_curvature: ndarray,
) -> ndarray:
    """Nearly the best step along each class's direction, which moves its scores Z by dZ."""
    lengths, counted = np.ones(len(Z)), counts * dZ
    for _ in range(4):
        P = sigmoid(Z + lengths[:, None] * dZ)
        slope = row_dots(P - T, counted) + penalty_slope + lengths * penalty_curvature
        curvature = row_dots(P * (1 - P) * dZ, counted) + penalty_curvature
        change = np.clip(-ratio(slope, curvature), -lengths / 2, lengths)
        lengths += change
        if np.abs(change).max() < 0.2:
            break
    return lengths


def newton(
    X: ndarray,
    T: ndarray,
    lam: float,
    max_iter: int,
    tol: float,
    watch: Callable[[ndarray, int], None] | None = None,
    counts: ndarray | None = None,
    factorise: Factorise = eigenbasis,
) -> Fit:
    """Minimise J for samples X (m×d, without the ones) and 0/1 targets T (c×m).

    A class is finished after a step that promised to lower its cost by under ``tol`` of itself.
    ``watch`` is given θ after each step, and the count of gradients and Hessian products so far.
    ``counts`` says how many times each sample's loss counts, if not once.
    ``factorise`` lets a caller reuse an eigendecomposition that it already has.
    """
    counts = np.ones(len(X)) if counts is None else counts
    A, penalties, to_theta = _standardised(X, lam, factorise)
    hessians = Hessians(A, penalties)

    def costs(W: ndarray, Z: ndarray, T: ndarray) -> ndarray:
        return (counts * log_loss(Z, T)).sum(axis=1) + row_dots(penalties * W, W) / 2

    classes = np.arange(len(T))
    log_odds = np.log(T @ counts / ((1 - T) @ counts))
    weights = np.zeros((len(T), len(A)))
    weights[:, 0] = log_odds / A[0, 0]
    Z = np.outer(log_odds, np.ones(len(X)))
    before = costs(weights, Z, T)
    for step in range(1, max_iter + 1):
        W, P = weights[classes], sigmoid(Z)
        G = counts * (P - T) @ A.T + penalties * W
        # A confident mistake has slope but no curvature, and would send the step far away.
        D = hessians.direction(G, counts * np.maximum(P * (1 - P), 0.01 * np.abs(P - T)), classes)
        dZ = D @ A
        of_penalty = row_dots(penalties * W, D), row_dots(penalties * D, D)
        lengths = _step_lengths(Z, dZ, T, counts, *of_penalty)
        for _ in range(60):
            next_W, next_Z = W + lengths[:, None] * D, Z + lengths[:, None] * dZ
            after = costs(next_W, next_Z, T)
            too_far = after > before * (1 + 1e-12)
            if not too_far.any():
                break
            lengths[too_far] /= 2
        weights[classes] = next_W
        if watch:
            watch(to_theta(weights), step + hessians.products)
        promised = -row_dots(G, D) / 2
        going = (promised > tol * after) & (after > _NEGLIGIBLE_COST * len(X))
        if not going.any():
            return Fit(to_theta(weights), step, CONVERGED)
        classes, Z, T, before = classes[going], next_Z[going], T[going], after[going]
    return Fit(to_theta(weights), max_iter, OUT_OF_STEPS)
