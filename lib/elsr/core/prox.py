"""Proximal operators and retargeting: the closed-form steps that the regression family shares.

Samples are columns, as in the paper, and ``y`` holds each column's class, counted from 0.

References
----------
Parikh and Boyd (2014), Proximal Algorithms, chapter 6.
"""

import numpy as np
import scipy.linalg
from numpy import ndarray


def one_hot(y: ndarray) -> ndarray:
    """The c×n matrix Y with a 1 at each column's class.

    Parameters
    ----------
    y
        The n classes.

    Examples
    --------
    >>> one_hot(np.array([0, 1, 1])).tolist()
    [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0]]
    """
    return (np.arange(y.max() + 1)[:, None] == y).astype(float)


def row_norms(U: ndarray) -> ndarray:
    """The length of each row. Their sum is ‖U‖₂,₁.

    Parameters
    ----------
    U
        Any matrix.

    Examples
    --------
    >>> row_norms(np.array([[3.0, 4.0]])).tolist()
    [5.0]
    """
    return np.sqrt(np.einsum("ij,ij->i", U, U))


def shrinkage(lengths: ndarray, tau: float) -> ndarray:
    """The factors max(1 − τ/length, 0) that shorten each length by τ.

    Parameters
    ----------
    lengths, tau
        Lengths, and the threshold τ; none is negative.

    Examples
    --------
    >>> shrinkage(np.array([4.0, 0.5]), 1).tolist()
    [0.75, 0.0]
    """
    return np.maximum(lengths - tau, 0) / np.where(lengths > 0, lengths, 1)


def shrink_entries(U: ndarray, tau: float) -> ndarray:
    """Soft-thresholding, the minimiser of ½‖E − U‖² + τ‖E‖₁: each entry moves τ towards zero.

    Parameters
    ----------
    U, tau
        Any matrix, and the threshold τ ≥ 0.

    Examples
    --------
    >>> shrink_entries(np.array([[3.0, -0.5]]), 1).tolist()
    [[2.0, 0.0]]
    """
    return U - np.clip(U, -tau, tau)


def shrink_rows(U: ndarray, tau: float) -> ndarray:
    """The minimiser of ½‖E − U‖² + τ‖E‖₂,₁: each row is shortened by τ.

    Parameters
    ----------
    U, tau
        Any matrix, and the threshold τ ≥ 0.

    Examples
    --------
    >>> shrink_rows(np.array([[3.0, 4.0], [0.0, 1.0]]), 2.5).tolist()
    [[1.5, 2.0], [0.0, 0.0]]
    """
    return shrinkage(row_norms(U), tau)[:, None] * U


def singular_shrinkage(U: ndarray, tau: float) -> tuple[ndarray, ndarray]:
    """The left singular vectors of U, and the factors that lower its singular values by τ.

    They come from the eigenvectors of UUᵀ, which for a wide U costs far less than an SVD.

    Parameters
    ----------
    U : ndarray of shape (..., m, n)
        A matrix, or a stack of matrices.
    tau : float
        The threshold τ ≥ 0.

    Returns
    -------
    vectors : ndarray of shape (..., m, r)
        One singular vector per column. For a single float32 matrix, those whose factor is 0 are
        left out; otherwise r = m.
    factors : ndarray of shape (..., r)
        max(1 − τ/σ, 0) for each singular value σ, in ascending order.

    Examples
    --------
    >>> singular_shrinkage(np.diag([4.0, 0.5]), 1)[1]
    array([0.  , 0.75])
    """
    gram = U @ U.mT
    if gram.ndim == 2 and gram.dtype == np.float32:
        # NumPy would convert to float64 and find every vector, which is slow for a large matrix.
        squares, vectors = scipy.linalg.eigh(gram.T, subset_by_value=(tau**2, np.inf))
    else:
        squares, vectors = np.linalg.eigh(gram)
    return vectors, shrinkage(np.sqrt(np.maximum(squares, 0)), tau)


def shrink_singular_values(U: ndarray, tau: float) -> ndarray:
    """The minimiser of ½‖E − U‖² + τ‖E‖∗: each singular value is lowered by τ, but not below 0.

    Parameters
    ----------
    U : ndarray of shape (..., m, n)
        A matrix, or a stack of matrices that are each treated alone.
    tau : float
        The threshold τ ≥ 0.

    Returns
    -------
    ndarray of shape (..., m, n)
        The minimiser E.

    References
    ----------
    Cai, Candès and Shen (2010). A singular value thresholding algorithm for matrix completion.
    SIAM Journal on Optimization 20(4), Theorem 2.1.

    Examples
    --------
    >>> shrink_singular_values(np.diag([4.0, 0.5]), 1)
    array([[3., 0.],
           [0., 0.]])
    """
    if U.shape[-2] > U.shape[-1]:
        return shrink_singular_values(U.mT, tau).mT
    # No singular value exceeds the Frobenius norm, so a small U needs no factorisation.
    if np.all(np.linalg.norm(U, axis=(-2, -1)) <= tau):
        return np.zeros_like(U)
    vectors, factors = singular_shrinkage(U, tau)
    scaled = vectors * factors[..., None, :]
    few = 2 * vectors.shape[-1] < U.shape[-2]  # decides which order of products is cheaper
    return scaled @ (vectors.mT @ U) if few else scaled @ vectors.mT @ U


def retarget(S: ndarray, y: ndarray) -> ndarray:
    """The nearest matrix to S in which each column's true class leads all others by 1.

    Parameters
    ----------
    S, y
        Scores, c×n, and the n classes.

    References
    ----------
    Zhang, Wang, Xiang and Liu (2015), Retargeted least squares regression algorithm.

    Examples
    --------
    >>> retarget(np.array([[0.0], [1.0], [-2.0]]), np.array([0])).ravel().tolist()
    [1.0, 0.0, -2.0]
    """
    true = (y, np.arange(len(y)))
    shortfalls = S + (1 - S[true])
    shortfalls[true] = -np.inf
    shortfalls.sort(axis=0)
    # Raising the true class and lowering its m top rivals shares their shortfall m + 1 ways.
    total, lift = np.zeros(len(y)), np.zeros(len(y))
    for m in range(1, len(S)):
        total += shortfalls[-m]
        np.maximum(lift, total / (m + 1), out=lift)
    top = S[true] + lift
    H = np.minimum(S, top - 1)
    H[true] = top
    return H


def retarget_top_rival(S: ndarray, y: ndarray) -> ndarray:
    """Move only the true class and its top rival, each by half their shortfall from 1.

    Parameters
    ----------
    S, y
        Scores, c×n, and the n classes.

    Examples
    --------
    >>> retarget_top_rival(np.array([[0.0], [1.0], [0.5]]), np.array([0])).ravel().tolist()
    [1.0, 0.0, 0.5]
    """
    columns = np.arange(len(y))
    H = S.copy()
    H[y, columns] = -np.inf
    rival = H.argmax(axis=0)
    half = np.maximum(S[rival, columns] + 1 - S[y, columns], 0) / 2
    H[y, columns] = S[y, columns] + half
    H[rival, columns] -= half
    return H
