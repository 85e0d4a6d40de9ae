"""Newton's equations H d = −g for all classes at once, by preconditioned conjugate gradients.

A class's Hessian is A diag(w) Aᵀ + diag(penalties), for data A (k×m) and the samples' weights
w = σ(1 − σ). It only chooses a direction, so float32 is precise enough for all of this module.

References
----------
Nocedal and Wright (2006), Numerical Optimization, algorithm 5.3.
"""

from collections.abc import Callable

import numpy as np
from numpy import ndarray
from scipy.linalg import blas, lapack

_RESIDUAL_LEFT = 0.2
_MOST_PRODUCTS = 50
_MOST_FACTOR_ENTRIES = 2**26  # 256 MB


def row_dots(U: ndarray, V: ndarray) -> ndarray:
    """The dot product of each row of U with the same row of V."""
    return np.einsum("ij,ij->i", U, V)


def ratio(top: ndarray, bottom: ndarray) -> ndarray:
    """top/bottom, and 0 for a class that has nothing left to divide by."""
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


class Hessians:
    """Solves each Newton step's equations, and keeps the preconditioner for the next step.

    A preconditioner is a rough inverse of H that lets conjugate gradients finish in fewer products
    with H. The first one is H's diagonal, which costs nothing. Cholesky factors of H work far
    better but are costly, so they are computed (or renewed) only after the products made since the
    last renewal have taken about as long as the factors will.
    """

    def __init__(self, A: ndarray, penalties: ndarray) -> None:
        self.A = A.astype(np.float32, order="F")
        self.squares = self.A**2
        self.penalties = penalties
        self.factors: dict[int, ndarray] = {}
        self.products = 0
        self.products_when_factorised = 0

    def _factor(self, w: ndarray, heavy: ndarray, diagonal: ndarray) -> ndarray:
        """The Cholesky factor of H, leaving samples of small weight out of its off-diagonal."""
        H = blas.ssyrk(1, self.A[:, heavy] * np.sqrt(w[heavy]), lower=True)
        np.fill_diagonal(H, diagonal * (1 + 1e-5))  # keeps H positive definite in float32
        factor, failed = lapack.spotrf(H, lower=True, overwrite_a=True, clean=False)
        return np.diag(np.sqrt(diagonal)).astype(np.float32, order="F") if failed else factor

    def _preconditioner(self, w: ndarray, classes: ndarray) -> Callable[[ndarray], ndarray]:
        k, m = self.A.shape
        diagonals = w @ self.squares.T + self.penalties
        heavy = w > 0.3 * w.mean(axis=1, keepdims=True)
        # The factors' cost, counted in products with H; the 8 allows for their faster arithmetic.
        price = k * (heavy.mean() + k / m) / 8
        fits = k <= m + 1 and len(classes) * k**2 <= _MOST_FACTOR_ENTRIES
        if fits and self.products - self.products_when_factorised > price:
            self.products_when_factorised = self.products
            self.factors.clear()
            self.factors.update(zip(classes, map(self._factor, w, heavy, diagonals), strict=True))
        if not self.factors:
            return lambda R: R / diagonals

        def solve(index: int, r: ndarray) -> ndarray:
            L = self.factors[index]
            return blas.strsv(L, blas.strsv(L, r, lower=True), lower=True, trans=True)

        return lambda R: np.array(list(map(solve, classes, R)), dtype=float)

    def direction(self, G: ndarray, weights: ndarray, classes: ndarray) -> ndarray:
        """Roughly −H⁻¹g for each of ``classes``, whose gradients and weights are the rows."""
        # The floor keeps H invertible at λ = 0, and float32 clear of its slow subnormal numbers.
        floor = 1e-10 * weights.max(axis=1, keepdims=True) + 1e-20
        w = np.maximum(weights, floor).astype(np.float32)
        precondition = self._preconditioner(w, classes)
        D, R = np.zeros_like(G), -G
        P = precondition(R)
        size = first_size = row_dots(R, P)
        for _ in range(_MOST_PRODUCTS):
            HP = (P.astype(np.float32) @ self.A * w) @ self.A.T + self.penalties * P
            self.products += 1
            length = ratio(size, row_dots(P, HP))[:, None]
            D += length * P
            R -= length * HP
            smoothed = precondition(R)
            size, last_size = row_dots(R, smoothed), size
            if ratio(size, first_size).mean() < _RESIDUAL_LEFT**2:
                break
            P = smoothed + ratio(size, last_size)[:, None] * P
        return D
