"""What the three rebuilt methods share: each writes the samples as a low-rank mix Z of themselves.

Their large matrices are float32, which halves the time. Their multipliers are kept divided by μ,
and are called U. With ``fast``, which only a study asks for, the small matrices are float32 too and
the costliest steps start from the previous iteration's answer instead of being solved exactly.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy import ndarray

from elsr.core.prox import shrink_singular_values
from elsr.core.ridge import Eigenbasis
from elsr.models.baselines.warm_thresholding import SubspaceThresholding
from elsr.models.factorisations import eigenbasis

Shrink = Callable[[ndarray, float], ndarray]

MAX_SAMPLES = 5000
# The constraints count as closed once no entry is off by more than this, near float32's limit.
_CLOSED = 1e-5
# Faster growth closes the constraints sooner, but freezes the objective further above its least.
_GROWTH = 1.15


def check_size(name: str, n: int) -> None:
    if n > MAX_SAMPLES:
        raise ValueError(
            f"{name} builds n×n matrices and takes at most {MAX_SAMPLES} training samples; "
            f"got {n}. Train on fewer, or use LRSReLSR."
        )


def penalties(weight: float, max_iter: int) -> Iterator[tuple[int, float, float]]:
    """Each iteration's number, its penalty μ, and the factor by which μ grows after it.

    μ starts at the weight of ‖Z‖∗. Singular values are then first lowered by 1, which is about
    the size of Z's own, so the low-rank term acts from the start whatever its weight.
    """
    mu = float(weight)
    for number in range(1, max_iter + 1):
        growth = _GROWTH if mu < 1e6 * weight else 1.0
        yield number, mu, growth
        mu *= growth


def mean_square_length(X: ndarray) -> float:
    """The mean squared length L² of X's columns, or 1 if all are zero.

    The gap in X = XZ + E grows with the unit of the data, and the gap in Z = J does not. Dividing
    the first one's penalty by L² keeps them in balance, so ADMM converges alike at every scale.
    """
    return float(np.einsum("ij,ij->", X, X)) / X.shape[1] or 1.0


def basis_and_thresholding(X: ndarray, fast: bool) -> tuple[Eigenbasis, Shrink]:
    """X's eigenbasis in the working precision, and the singular value thresholding to use."""
    basis = eigenbasis(X)
    if not fast:
        return basis, shrink_singular_values
    turned, eigenvalues = basis.X.astype(np.float32), basis.eigenvalues.astype(np.float32)
    return replace(basis, X=turned, eigenvalues=eigenvalues), SubspaceThresholding()


def copy_step(shrink: Shrink, value: ndarray, U: ndarray, tau: float, growth: float) -> ndarray:
    """ADMM's two steps for a constraint ``copy = value``.

    Returns the copy, shrink(value + U, τ), and adds the gap value − copy to U in place.
    """
    U += value
    copy = shrink(U, float(tau))
    U -= copy
    U /= growth  # U is the multiplier divided by μ, which is about to grow
    return copy


def closed(*pairs: tuple[ndarray, ndarray]) -> bool:
    """Whether every value agrees with its copy. The first rows, checked first, usually say no."""
    return all(
        np.abs(value[rows] - copy[rows]).max(initial=0) < _CLOSED
        for rows in (slice(1), slice(None))
        for value, copy in pairs
    )


def in_row_space(X: ndarray, basis: Eigenbasis) -> tuple[ndarray, ndarray, ndarray]:
    """X = BV in float32, where V (k×n) has orthonormal rows and BᵀB = diag(eigenvalues).

    Where Z enters only through XZ and ‖Z‖∗, its columns lie in the span of V's rows. A solver can
    then keep the k×n matrix VZ in its place, and multiply it by B in place of X.
    """
    V = (basis.X / np.sqrt(basis.eigenvalues)[:, None]).astype(np.float32, order="C")
    X = X.astype(np.float32, order="C")
    return X, V, X @ V.T


def z_step(B: ndarray, eigenvalues: ndarray, R: ndarray, near: ndarray) -> ndarray:
    """The minimiser of ‖R − BZ‖² + ‖Z − near‖², where BᵀB = diag(eigenvalues)."""
    Z = B.T @ R
    Z += near
    Z /= (1 + eigenvalues[:, None]).astype(B.dtype)
    return Z


def nearest_orthonormal(M: ndarray) -> ndarray:
    """The nearest matrix to M with orthonormal columns, or rows if M is wide (Procrustes)."""
    squares, vectors = np.linalg.eigh(M.T @ M)
    # M(MᵀM)^(−1/2) is quicker than an SVD, but accurate only if M's columns are independent.
    if squares.size and squares[0] > 1e-8 * squares[-1]:
        return M @ (vectors / np.sqrt(squares) @ vectors.T)
    left, _, right = np.linalg.svd(M, full_matrices=False)
    return left @ right
