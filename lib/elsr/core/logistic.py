"""The cost of one-vs-all logistic regression, and its gradient.

Samples are rows here, as in the blog. ``X`` is m×(d + 1) and starts with a column of ones.
For one class, ``theta`` has shape (d + 1,) and its 0/1 targets ``t`` have shape (m,). Give both
a row a class, and the same functions serve all classes at once.
"""

import numpy as np
from numpy import ndarray


def with_ones(X: ndarray) -> ndarray:
    """X as floats, behind the column of ones that the bias θ₀ multiplies."""
    return np.column_stack([np.ones(len(X)), X])


def sigmoid(z: ndarray) -> ndarray:
    """σ(z) = 1/(1 + e⁻ᶻ)."""
    with np.errstate(over="ignore"):  # 1/(1 + ∞) = 0 is the right answer
        return 1 / (1 + np.exp(-z))


def log_loss(z: ndarray, t: ndarray) -> ndarray:
    """log(1 + eᶻ) − tz, in a form whose exponential cannot overflow."""
    return np.maximum(z, 0) - t * z + np.log1p(np.exp(-np.abs(z)))


def penalty(theta: ndarray, m: int, lam: float) -> ndarray:
    """(λ/2m) Σ θⱼ² over j ≥ 1: the bias goes free."""
    return lam / (2 * m) * np.sum(theta[..., 1:] ** 2, axis=-1)


def cost(theta: ndarray, X: ndarray, t: ndarray, lam: float) -> ndarray:
    """J: the mean loss of the scores z = Xθ, plus the penalty."""
    return log_loss(theta @ X.T, t).mean(axis=-1) + penalty(theta, len(X), lam)


def gradient(theta: ndarray, X: ndarray, t: ndarray, lam: float) -> ndarray:
    """∇J, in the shape of θ. The two products run in the precision of X."""
    errors = sigmoid(theta.astype(X.dtype) @ X.T) - t.astype(X.dtype, copy=False)
    pull = lam * theta
    pull[..., 0] = 0
    return (errors @ X + pull) / len(X)


def cost_and_gradient(theta: ndarray, X: ndarray, t: ndarray, lam: float) -> tuple[float, ndarray]:
    """Both for one class, from a single product Xθ."""
    z = X @ theta
    slope = (sigmoid(z) - t) @ X
    slope[1:] += lam * theta[1:]
    return float(log_loss(z, t).mean() + penalty(theta, len(X), lam)), slope / len(X)
