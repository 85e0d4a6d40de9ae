"""The cost of one-vs-all logistic regression, and its gradient.

Samples are rows here, as in the blog. ``X`` is m×(d + 1) and starts with a column of ones.
For one class, ``theta`` has shape (d + 1,) and its 0/1 targets ``t`` have shape (m,). Give both
one row per class, and the same functions serve all classes at once.

References
----------
Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 4.4.
"""

import numpy as np
from numpy import ndarray


def with_ones(X: ndarray) -> ndarray:
    """X as floats, behind the column of ones that the bias θ₀ multiplies.

    Parameters
    ----------
    X
        The samples, m×d.

    Examples
    --------
    >>> with_ones(np.array([[5], [7]])).tolist()
    [[1.0, 5.0], [1.0, 7.0]]
    """
    return np.column_stack([np.ones(len(X)), X])


def sigmoid(z: ndarray) -> ndarray:
    """σ(z) = 1/(1 + e⁻ᶻ).

    Parameters
    ----------
    z
        Scores, of any shape.

    Examples
    --------
    >>> sigmoid(np.array([0.0, 1000.0])).tolist()
    [0.5, 1.0]
    """
    with np.errstate(over="ignore"):  # 1/(1 + ∞) = 0 is the right answer
        return 1 / (1 + np.exp(-z))


def log_loss(z: ndarray, t: ndarray) -> ndarray:
    """The cross-entropy log(1 + eᶻ) − tz, in a form whose exponential cannot overflow.

    Parameters
    ----------
    z, t
        Scores and their 0/1 targets, of one shape.

    Examples
    --------
    >>> log_loss(np.array([0.0, 1000.0]), np.array([1, 0])).round(3).tolist()
    [0.693, 1000.0]
    """
    return np.maximum(z, 0) - t * z + np.log1p(np.exp(-np.abs(z)))


def penalty(theta: ndarray, m: int, lam: float) -> ndarray:
    """(λ/2m) Σ θⱼ² over j ≥ 1: the bias is not penalised.

    Parameters
    ----------
    theta
        The bias, then the weights.
    m, lam
        The number of samples, and λ.

    Examples
    --------
    >>> float(penalty(np.array([9.0, 2.0]), m=4, lam=1.0))
    0.5
    """
    return lam / (2 * m) * np.sum(theta[..., 1:] ** 2, axis=-1)


def cost(theta: ndarray, X: ndarray, t: ndarray, lam: float) -> ndarray:
    """J: the mean loss of the scores z = Xθ, plus the penalty.

    Parameters
    ----------
    theta, X, t
        The weights, samples and targets, shaped as this module's docstring says.
    lam
        The strength λ of the penalty.

    Examples
    --------
    >>> X, t = with_ones(np.array([[-1], [1]])), np.array([0, 1])
    >>> round(float(cost(np.zeros(2), X, t, lam=0.1)), 3)  # log 2
    0.693
    """
    return log_loss(theta @ X.T, t).mean(axis=-1) + penalty(theta, len(X), lam)


def gradient(theta: ndarray, X: ndarray, t: ndarray, lam: float) -> ndarray:
    """∇J, in the shape of θ.

    Parameters
    ----------
    theta, X, t
        The weights, samples and targets, shaped as this module's docstring says.
    lam
        The strength λ of the penalty.

    Examples
    --------
    >>> X, t = with_ones(np.array([[-1], [1]])), np.array([0, 1])
    >>> gradient(np.zeros(2), X, t, lam=0.1).tolist()
    [0.0, -0.5]
    """
    errors = sigmoid(theta @ X.T) - t
    pull = lam * theta
    pull[..., 0] = 0
    return (errors @ X + pull) / len(X)


def cost_and_gradient(theta: ndarray, X: ndarray, t: ndarray, lam: float) -> tuple[float, ndarray]:
    """J and ∇J for one class, from a single product Xθ.

    Parameters
    ----------
    theta, X, t, lam
        As for `cost`.

    Examples
    --------
    >>> X, t = with_ones(np.array([[-1], [1]])), np.array([0, 1])
    >>> value, slope = cost_and_gradient(np.zeros(2), X, t, lam=0.1)
    >>> round(value, 3), slope.tolist()
    (0.693, [0.0, -0.5])
    """
    z = X @ theta
    slope = (sigmoid(z) - t) @ X
    slope[1:] += lam * theta[1:]
    return float(log_loss(z, t).mean() + penalty(theta, len(X), lam)), slope / len(X)
