"""Ridge regression with a bias, two decision rules, and their leave-one-out scores in closed form.

Ridge's scores are HY, for a matrix H that the labels do not enter. Leaving sample j out divides
its residual by 1 − Hⱼⱼ, and changes the c×c matrix of squared residuals, N, by rank one.

Both rules compare a sample with each class's mean in the metric of the scatter within classes,
plus λI, with the mean of the class means as the origin: "distance" takes the nearest mean, which
is linear discriminant analysis, and "angle" the mean that points most nearly the same way. Either
needs only the scores and N, so neither suffers when the training scores sit on their targets.
"""

import numpy as np
from numpy import ndarray

from elsr.models.auto.kernels import Spectrum

RULES = ("angle", "distance")


def _inverse_of_squared_residuals(spectrum: Spectrum, W: ndarray) -> ndarray:
    """N's pseudo-inverse. Residuals sum to 0 over the classes, which is N's only null direction."""
    sizes = spectrum.class_sizes
    N = np.diag(sizes) - np.outer(sizes, sizes / sizes.sum()) - W @ spectrum.class_sums.T
    return np.linalg.inv(N + 1 / len(sizes)) - 1 / len(sizes)


def _size_terms(sizes: ndarray) -> tuple[ndarray, ndarray]:
    """What the classes' sizes add to a sample's product with each mean, and to each mean's own."""
    shift = (1 / sizes - (1 / sizes).mean(axis=0)) / len(sizes)
    return shift, shift - (1 - 1 / len(sizes)) / sizes


def _slope_and_offset(rule: str, squared_lengths: ndarray) -> tuple[ndarray, ndarray]:
    """A rule scores a class by slope × (the sample's product with its mean) + offset."""
    # A mean at the origin has no direction, and what is computed for it is rounding error.
    away = squared_lengths > 1e-12
    if rule == "angle":
        return away / np.sqrt(np.maximum(squared_lengths, 1e-12)), np.zeros(1)
    return away * 1.0, away * squared_lengths / -2


def weights(spectrum: Spectrum, lam: float, rule: str) -> tuple[ndarray, ndarray]:
    """The c×k weights and c biases that give a rule's scores from the features."""
    sizes = spectrum.class_sizes
    W = spectrum.class_sums / (spectrum.eigenvalues + lam)
    inverse = _inverse_of_squared_residuals(spectrum, W)
    shift, own = _size_terms(sizes)
    slope, offset = _slope_and_offset(rule, inverse.diagonal() + own)
    return slope[:, None] * (inverse @ W), slope * (inverse @ sizes / sizes.sum() + shift) + offset


def left_out_scores(spectrum: Spectrum, lams: ndarray, rows: ndarray) -> ndarray:
    """The scores of each of ``rows`` from a fit to all other samples: rule × λ × class × row.

    A sample that is alone in its class cannot be left out.
    """
    sizes, features = spectrum.class_sizes[:, None], spectrum.features[rows].T
    Y = np.arange(len(sizes))[:, None] == spectrum.y[rows]
    shrunk = 1 / (spectrum.eigenvalues + lams[:, None, None])
    W = spectrum.class_sums * shrunk
    fitted = (np.concatenate(list(W)) @ features).reshape(len(lams), *Y.shape)
    residuals = Y - sizes / sizes.sum() - fitted
    remainder = (1 - 1 / sizes.sum() - shrunk[:, 0] @ features**2)[:, None]  # 1 − Hⱼⱼ
    scores = Y - residuals / remainder

    # Sherman and Morrison's formula: without sample j, N's inverse gains vⱼvⱼᵀ / pivotⱼ.
    inverse = _inverse_of_squared_residuals(spectrum, W)
    v = inverse @ residuals
    gain = v / (remainder - (residuals * v).sum(axis=1, keepdims=True))
    shift, own = _size_terms(sizes - Y)
    products = inverse @ scores + gain * (v * scores).sum(axis=1, keepdims=True) + shift
    squared_lengths = np.einsum("lkk->lk", inverse)[:, :, None] + gain * v + own
    lines = (_slope_and_offset(rule, squared_lengths) for rule in RULES)
    return np.array([slope * products + offset for slope, offset in lines])
