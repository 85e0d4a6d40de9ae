"""Low-rank discriminative least squares regression."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot, shrink_singular_values
from elsr.models import checks
from elsr.models.baselines.shared import MU_MAX, TOLERANCE, drag, ridge_scores
from elsr.models.baselines.warm_thresholding import StackThresholding
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


def class_batches(y: ndarray) -> list[ndarray]:
    """For each class size, an array of column indices with one row for each class of that size."""
    sizes, by_class = np.bincount(y), np.argsort(y, kind="stable")
    return [by_class[sizes[y[by_class]] == size].reshape(-1, size) for size in np.unique(sizes)]


def shrink_class_singular_values(
    U: ndarray, batches: list[ndarray], tau: float, warm: Sequence[StackThresholding] = ()
) -> ndarray:
    """The minimiser of ½‖P − U‖² + τ Σᵢ‖Pᵢ‖∗, for all classes of one size at once.

    With one ``warm`` thresholding per batch, the answer is approximate and quicker.
    """
    P = np.empty_like(U)
    for number, columns in enumerate(batches):
        shrink = warm[number] if warm else shrink_singular_values
        P.T[columns] = shrink(U.T[columns], tau)
    return P


def solve(
    X: ndarray,
    y: ndarray,
    alpha: float,
    beta: float,
    gamma: float,
    lam: float,
    max_iter: int,
    fast: bool = False,
) -> tuple[ndarray, int]:
    """ADMM with a low-rank copy P = T. Returns W and the number of iterations.

    ``fast`` iterates in float32, and reuses each class's singular vectors for a few iterations.
    """
    basis, batches = eigenbasis(X, overwrite=not fast), class_batches(y)
    dtype = np.float32 if fast else np.float64
    warm = [StackThresholding() for _ in batches] if fast else []
    Y: ndarray = one_hot(y).astype(dtype)
    working = replace(basis, X=basis.X.astype(dtype), eigenvalues=basis.eigenvalues.astype(dtype))
    scores_of = ridge_scores(working, lam, max_iter * len(Y))
    scores, C, P, mu = np.zeros_like(Y), np.zeros_like(Y), Y, 1e-5
    dragged = 3 * Y - 1  # Y + S±∘M with M all ones
    for iterations in range(1, max_iter + 1):  # noqa: B007
        T = (scores + alpha * dragged + mu * P - C) / (1 + alpha + gamma + mu)
        P = shrink_class_singular_values(T + C / mu, batches, beta / mu, warm)
        gap = T - P
        if np.abs(gap).max() < TOLERANCE:
            break
        scores, dragged = scores_of(T), drag(T, y)
        C += mu * gap
        mu = min(1.1 * mu, MU_MAX)
    return basis.restore(basis.ridge(T, lam)), iterations


class LRDLSR(ProjectionClassifier):
    """Low-rank discriminative least squares regression.

    As in `DLSR`, the one-hot labels Y are dragged apart by amounts M ≥ 0 in the directions
    S± = 2Y − 1. The targets T stay near the dragged labels, while the targets Tᵢ of each class i
    are pushed towards low rank, so that they resemble each other. ADMM minimises::

        ½‖WX − T‖² + (α/2)‖T − Y − S±∘M‖² + β Σᵢ‖Tᵢ‖∗ + (γ/2)‖T‖² + (λ/2)‖W‖².

    Evidence: checked. It takes the steps of the authors' code, and is tested against its output.

    Parameters
    ----------
    alpha : float, default=0.1
        The weight α > 0 that keeps the targets near the dragged labels.
    beta : float, default=0.1
        The weight β ≥ 0 that lowers the rank of each class's targets.
    gamma : float, default=0.1
        The weight γ ≥ 0 that keeps the targets small.
    lam : float, default=0.01
        The ridge penalty λ ≥ 0, which affects accuracy most.
    max_iter : int, default=500
        The most ADMM iterations. The solver stops sooner once T agrees with its low-rank copy.
    unit_norm : bool, default=True
        Whether each sample is first scaled to length 1. For samples of length L, multiply ``lam``
        by L²; the other weights do not depend on the scale.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample among the scores, or by the largest score.

    Attributes
    ----------
    classes_ : ndarray of shape (c,)
        The labels, sorted.
    coef_ : ndarray of shape (c, d)
        The projection W.
    intercept_ : ndarray of shape (c,)
        Zero, since the method has no bias.
    n_iter_ : int
        The number of iterations run.

    References
    ----------
    Chen, Wu and Kittler (2020). Low-rank discriminative least squares regression for image
    classification. Signal Processing 173. arXiv:1903.07832.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> model = LRDLSR().fit(X[:100], y[:100])
    >>> model.coef_.shape
    (10, 64)
    >>> model.score(X[100:200], y[100:200]) > 0.8
    True
    """

    evidence = "checked"
    _penalties = "beta or lam"

    def __init__(
        self,
        alpha: float = 0.1,
        beta: float = 0.1,
        gamma: float = 0.1,
        lam: float = 0.01,
        *,
        max_iter: int = 500,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.lam = lam
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.positive(alpha=self.alpha)
        checks.at_least(0, beta=self.beta, gamma=self.gamma, lam=self.lam)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray, fast: bool = False) -> ndarray:
        settings = self.alpha, self.beta, self.gamma, self.lam, self.max_iter
        W, self.n_iter_ = solve(X, y, *settings, fast=fast)
        return W

    @classmethod
    def _solve_batch(
        cls, models: Sequence[Self], X: ndarray, y: ndarray
    ) -> Iterator[tuple[Self, ndarray]]:
        return ((model, model._solve(X, y, fast=True)) for model in models)
