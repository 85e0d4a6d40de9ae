"""Regression from a latent subspace in which the samples have been denoised."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Self

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot
from elsr.models import checks
from elsr.models.baselines.described import procrustes
from elsr.models.baselines.shared import shrink_class_rows
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


def subspace(X: ndarray, y: ndarray, tau: float, max_iter: int) -> tuple[ndarray, ndarray]:
    """P and V, for X in its eigenbasis, where the last axes are the leading directions."""
    P = np.eye(len(X))[:, -5 * (y.max() + 1) :]
    for _ in range(max_iter):
        V = shrink_class_rows(P.T @ X, y, tau)
        # A direction that no class uses has no effect on the objective, and is dropped.
        V = V[V.any(axis=1)]
        P = procrustes(X, V)
    return P, V


class DLSSL(ProjectionClassifier):
    """DLSSL-style regression: denoise the samples in a latent subspace, then regress.

    The first stage lowers ½‖X − PV‖² + τ Σᵢ‖Vᵢ‖₂,₁ subject to PᵀP = I. V holds at most 5c latent
    features per sample, and Vᵢ those of class i, so each class keeps only the features that it
    needs. It alternates between V and P, from the leading principal directions. The second stage
    is ridge regression W from V to the labels, and the projection is WPᵀ. Its largest matrices are
    the data and a square matrix of side min(n_samples, n_features); it sets no limit on size.

    Evidence: rebuilt from a one-sentence description, so its accuracy says little about the
    published method.

    Parameters
    ----------
    lam : float, default=0.01
        The ridge penalty λ, 0 or more.
    tau : float, default=0.01
        The strength τ of the denoising, 0 or more.
    max_iter : int, default=10
        The number of iterations of the first stage.
    unit_norm : bool, default=True
        Whether to scale each sample to length 1 first.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample in the space of scores, or by the largest score.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coef_ : ndarray of shape (n_classes, n_features)
        The projection from a sample to its scores.
    intercept_ : ndarray of shape (n_classes,)
        All zeros: this method has no bias.
    n_iter_ : int
        The number of iterations that were run.

    References
    ----------
    Yang et al., as described in the introduction of Wu, Li and Zhao (2023), Journal of Zhengzhou
    University (Engineering Science) 44(6), 25-32.

    Examples
    --------
    >>> X = [[9, 1, 0], [8, 0, 1], [1, 9, 0], [0, 8, 1], [1, 0, 9], [0, 1, 8]]
    >>> model = DLSSL().fit(X, ["a", "a", "b", "b", "c", "c"])
    >>> model.predict([[7, 1, 1], [1, 1, 7]]).tolist()
    ['a', 'c']
    """

    evidence = "rebuilt"
    _penalties = "tau"

    def __init__(
        self,
        lam: float = 0.01,
        tau: float = 0.01,
        *,
        max_iter: int = 10,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.lam = lam
        self.tau = tau
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, lam=self.lam, tau=self.tau)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        return next(DLSSL._solve_batch([self], X, y))[1]

    @classmethod
    def _solve_batch(
        cls, models: Sequence[Self], X: ndarray, y: ndarray
    ) -> Iterator[tuple[Self, ndarray]]:
        basis, Y = eigenbasis(X), one_hot(y)
        first_stage = attrgetter("tau", "max_iter")
        for settings, alike in groupby(sorted(models, key=first_stage), first_stage):
            P, V = subspace(basis.X, y, *settings)
            latent = eigenbasis(V) if V.size else None
            for model in alike:
                model.n_iter_ = model.max_iter
                W = latent.restore(latent.ridge(Y, model.lam)) if latent else Y @ V.T
                yield model, basis.restore(W @ P.T)
