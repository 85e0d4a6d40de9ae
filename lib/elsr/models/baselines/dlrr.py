"""Discriminative low-rank representation: clean the training images, then regress."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Self

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot, shrink_entries
from elsr.core.ridge import eigenbasis
from elsr.models import checks
from elsr.models.baselines.low_rank import check_size
from elsr.models.baselines.lrdlsr import class_batches, shrink_class_singular_values
from elsr.models.projection import ProjectionClassifier


def clean(X: ndarray, y: ndarray, gamma: float, eta: float, rho: float, max_iter: int) -> ndarray:
    """The clean part A of X, by ADMM on all classes at once, in float32.

    The η term ties the classes together, so each step replaces it by its tangent plus a quadratic.
    """
    length = float(np.linalg.norm(X) / np.sqrt(len(y)))
    if length == 0:
        return X
    # With samples of length about 1, one starting μ suits any data. The η term is of degree 4
    # in A and the others of degree 1, so η takes the cube of the scale.
    X, eta = (X / length).astype(np.float32, order="F"), float(eta * length**3)
    batches, other_class = class_batches(y), y[:, None] != y
    A, E, U, mu = X, np.zeros_like(X), np.zeros_like(X), 1.0
    for _ in range(max_iter):
        overlaps = A.T @ A * other_class
        curvature = 2 * eta * float(np.abs(overlaps).sum(axis=1).max())
        step = mu * (X - E + U - A) - 2 * eta * (overlaps @ A.T).T
        A = shrink_class_singular_values(A + step / (mu + curvature), batches, 1 / (mu + curvature))
        U += X - A
        E = shrink_entries(U, float(gamma / np.sqrt(len(X)) / mu))
        growth = float(min(rho, 1e4 / mu))  # beyond this μ, float32 cannot resolve a step
        U -= E
        U /= growth
        mu *= growth
    return length * A.astype(float)


class DLRR(ProjectionClassifier):
    """DLRR-style regression, on training images from which occlusions have been removed.

    The first stage splits the samples of each class i as Xᵢ = Aᵢ + Eᵢ, a clean part of low rank
    plus sparse noise, by lowering ‖Aᵢ‖∗ + (γ/√d)‖Eᵢ‖₁ + η Σⱼ‖AⱼᵀAᵢ‖² for d features. The sum is
    over the other classes, and makes the clean parts of different classes less alike. The second
    stage is ridge regression from A to the labels. New samples are not cleaned, since their class
    is unknown. It takes at most 5,000 samples.

    Evidence: rebuilt from a one-sentence description, so its accuracy says little about the
    published method.

    Parameters
    ----------
    lam : float, default=0.01
        The ridge penalty λ, 0 or more.
    gamma : float, default=2.5
        The weight γ of the noise, above 0. The lower it is, the more counts as noise.
    eta : float, default=0.001
        The weight η of the likeness between classes, 0 or more.
    rho : float, default=1.1
        The factor by which ADMM's penalty grows in each iteration, 1 or more. A larger one needs
        fewer iterations, but ends further from a minimum.
    max_iter : int, default=60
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
    Zhao et al., as described in the introduction of Wu, Li and Zhao (2023), Journal of Zhengzhou
    University (Engineering Science) 44(6), 25-32.

    Examples
    --------
    >>> X = [[9, 1, 0], [8, 0, 1], [1, 9, 0], [0, 8, 1], [1, 0, 9], [0, 1, 8]]
    >>> model = DLRR().fit(X, ["a", "a", "b", "b", "c", "c"])
    >>> model.predict([[7, 1, 1], [1, 1, 7]]).tolist()
    ['a', 'c']
    """

    evidence = "rebuilt"
    _penalties = "eta, or raise gamma"

    def __init__(
        self,
        lam: float = 0.01,
        gamma: float = 2.5,
        eta: float = 1e-3,
        *,
        rho: float = 1.1,
        max_iter: int = 60,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.lam = lam
        self.gamma = gamma
        self.eta = eta
        self.rho = rho
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, lam=self.lam, eta=self.eta)
        checks.positive(gamma=self.gamma)
        checks.at_least(1, rho=self.rho)
        checks.counting(max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        return next(DLRR._solve_batch([self], X, y))[1]

    @classmethod
    def _solve_batch(
        cls, models: Sequence[Self], X: ndarray, y: ndarray
    ) -> Iterator[tuple[Self, ndarray]]:
        check_size("DLRR", len(y))
        first_stage = attrgetter("gamma", "eta", "rho", "max_iter")
        for settings, alike in groupby(sorted(models, key=first_stage), first_stage):
            basis = eigenbasis(clean(X, y, *settings))
            moments = one_hot(y) @ basis.X.T
            for model in alike:
                model.n_iter_ = model.max_iter
                yield model, basis.restore(moments / (basis.eigenvalues + model.lam))
