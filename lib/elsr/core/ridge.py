"""One factorisation that makes every ridge solve a division.

Turn the feature axes to the eigenvectors of XXᵀ and that matrix becomes diagonal. Lengths,
singular values and the scores WX do not change, so a solver can work in those axes throughout
and turn its answer back at the end.

References
----------
Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.4.1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

_COLUMNS_AT_ONCE = 4096


@dataclass(frozen=True)
class Eigenbasis:
    """Data of rank k in axes where ``X @ X.T == diag(eigenvalues)``. Treat it as read-only.

    Attributes
    ----------
    X, eigenvalues
        The samples in these axes, k×n, and the k positive eigenvalues.
    restore
        Turns weights in these axes (c×k) into weights on the original features (c×d).

    Examples
    --------
    >>> basis = eigenbasis(np.array([[1.0, 1.0]]))
    >>> basis.restore(basis.ridge(np.array([[3.0, 3.0]]), lam=1)).tolist()
    [[2.0]]
    """

    X: ndarray  # k×n
    eigenvalues: ndarray  # k, all positive
    restore: Callable[[ndarray], ndarray]  # weights in these axes (c×k) to the original (c×d)

    def ridge(self, T: ndarray, lam: float) -> ndarray:
        """The minimiser of ‖WX − T‖² + λ‖W‖², in these axes."""
        return T @ self.X.T / (self.eigenvalues + lam)


def _positive_eigenpairs(gram: ndarray) -> tuple[ndarray, ndarray]:
    values, vectors = np.linalg.eigh(gram)
    # Blank pixels and repeated samples leave eigenvalues that are rounding error alone.
    first = np.searchsorted(values, len(values) * np.finfo(float).eps * values[-1], side="right")
    return values[first:], vectors[:, first:]


def eigenbasis(X: ndarray, overwrite: bool = False) -> Eigenbasis:
    """Factorise the smaller of XXᵀ and XᵀX.

    Parameters
    ----------
    X
        The samples as columns, d×n.
    overwrite
        Whether X's memory may be reused for the result.

    Examples
    --------
    >>> eigenbasis(np.array([[3.0, 0.0], [0.0, 2.0]])).eigenvalues.tolist()
    [4.0, 9.0]
    """
    d, n = X.shape
    if n < d:
        values, V = _positive_eigenpairs(X.T @ X)
        turned = (V * np.sqrt(values)).T
        return Eigenbasis(turned, values, lambda W: (W / values) @ turned @ X.T)
    values, U = _positive_eigenpairs(X @ X.T)
    turned = X[: len(values)] if overwrite else np.empty((len(values), n), order="F")
    for start in range(0, n, _COLUMNS_AT_ONCE):
        block = slice(start, start + _COLUMNS_AT_ONCE)
        turned[:, block] = (X[:, block].T @ U).T
    return Eigenbasis(turned, values, lambda W: W @ U.T)
