"""Steps shared by the six methods that the paper describes in one sentence each."""

import numpy as np
from numpy import ndarray

from elsr.core.ridge import Eigenbasis
from elsr.models.baselines.low_rank import nearest_orthonormal


def in_precision(basis: Eigenbasis, precision: type) -> Eigenbasis:
    """The same basis with its arrays in another floating-point type."""
    return Eigenbasis(
        basis.X.astype(precision, copy=False), basis.eigenvalues.astype(precision), basis.restore
    )


def procrustes(R: ndarray, V: ndarray) -> ndarray:
    """The P with orthonormal columns that minimises ‖R − PV‖², in R's precision."""
    M = (R @ V.T).astype(float)
    # P = M(MᵀM)^(−½). That is several times cheaper than an SVD, but needs M to have full rank.
    squares, vectors = np.linalg.eigh(M.T @ M)
    if not squares.size or squares[0] <= 1e-13 * squares[-1]:
        return nearest_orthonormal(M).astype(R.dtype)
    return (M @ (vectors / np.sqrt(squares) @ vectors.T)).astype(R.dtype)
