"""What the three rebuilt methods share: each writes the samples as a low-rank mix Z of themselves.

Their large matrices are float32, which halves the time. Their multipliers are kept divided by μ,
and are called U.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy import ndarray

from elsr.core.ridge import Eigenbasis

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
    """Each round's number, its penalty μ, and the factor by which μ grows after it.

    μ starts at the weight of ‖Z‖∗. Singular values are then first lowered by 1, which is about
    the size of Z's own, so the low-rank term acts from the first rounds whatever its weight.
    """
    mu = float(weight)
    for number in range(1, max_iter + 1):
        growth = _GROWTH if mu < 1e6 * weight else 1.0
        yield number, mu, growth
        mu *= growth


def close(multipliers: Sequence[ndarray], gaps: Sequence[ndarray], growth: float) -> bool:
    """Add each constraint's gap to its multiplier, in place, and say whether all have closed."""
    for U, gap in zip(multipliers, gaps, strict=True):
        U += gap
        U /= growth
    return all(np.abs(gap).max(initial=0) < _CLOSED for gap in gaps)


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
    return (B.T @ R + near) / (1 + eigenvalues[:, None]).astype(B.dtype)


def nearest_orthonormal(M: ndarray) -> ndarray:
    """The nearest matrix to M with orthonormal columns, or rows if M is wide (Procrustes)."""
    left, _, right = np.linalg.svd(M, full_matrices=False)
    return left @ right
