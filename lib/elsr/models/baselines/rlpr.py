"""Relaxed, locality-preserving regression."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Self

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot, shrink_rows
from elsr.core.ridge import Eigenbasis
from elsr.models import checks
from elsr.models.baselines.described import in_precision
from elsr.models.baselines.low_rank import check_size
from elsr.models.baselines.lrdlsr import class_batches
from elsr.models.baselines.shared import drag, ridge_scores
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


def laplacians(blocks: ndarray, n_neighbors: int) -> ndarray:
    """The graph Laplacian of each class in ``blocks``, which is classes × samples × features."""
    size, gram = blocks.shape[1], blocks @ blocks.mT
    # The squared distances, less a term that is the same along each row.
    distances = np.diagonal(gram, axis1=1, axis2=2)[:, None] - 2 * gram
    distances[:, range(size), range(size)] = np.inf
    nearest = np.argsort(distances, kind="stable")[..., : min(n_neighbors, size - 1)]
    linked = np.zeros(gram.shape, dtype=bool)
    np.put_along_axis(linked, nearest, True, axis=2)
    linked = linked | linked.mT
    return linked.sum(axis=2, keepdims=True) * np.eye(size) - linked


def graph_basis(X: ndarray, y: ndarray, alpha: float, n_neighbors: int) -> Eigenbasis:
    """X in the axes where X(I + αL)Xᵀ, rather than XXᵀ, is diagonal.

    The result's ``ridge`` therefore minimises ‖WX − T‖² + α tr(WXLXᵀWᵀ) + λ‖W‖².
    """
    check_size("RLPR", len(y))
    # With I + αL = RRᵀ these are the eigenvectors for the data XR. R has one block per class.
    mixed, roots = np.empty_like(X), []
    for columns in class_batches(y):
        blocks = X.T[columns]
        R = np.linalg.cholesky(np.eye(columns.shape[1]) + alpha * laplacians(blocks, n_neighbors))
        mixed.T[columns] = R.mT @ blocks
        roots.append((columns, R))
    basis = eigenbasis(mixed, overwrite=True)
    turned = np.empty_like(basis.X)
    for columns, R in roots:
        turned.T[columns] = np.linalg.inv(R.mT) @ basis.X.T[columns]
    return Eigenbasis(turned, basis.eigenvalues, basis.restore)


class RLPR(ProjectionClassifier):
    """RLPR-style regression: relaxed targets, a robust loss, and neighbours that stay close.

    It minimises Σⱼ‖Wxⱼ − tⱼ‖ + α tr(WXLXᵀWᵀ) + λ‖W‖², with the targets dragged as in `DLSR`. The
    errors are not squared, so an outlying sample counts for less. L is the Laplacian of the graph
    that links two samples of a class when either is among the other's nearest neighbours. The
    solver is ADMM with a copy Z = WX and the penalty μ = 2, from Z = Y. It takes at most 5,000
    samples.

    Evidence: rebuilt from a one-sentence description, so its accuracy says little about the
    published method.

    Parameters
    ----------
    lam : float, default=0.01
        The ridge penalty λ, 0 or more.
    alpha : float, default=0.01
        The weight α of the graph term, 0 or more.
    n_neighbors : int, default=3
        How many samples of its own class each sample is linked to, if there are that many.
    max_iter : int, default=20
        The number of iterations. The default stops well before the minimum.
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
    Bao et al., as described in the introduction of Wu, Li and Zhao (2023), Journal of Zhengzhou
    University (Engineering Science) 44(6), 25-32.

    Examples
    --------
    >>> X = [[9, 1, 0], [8, 0, 1], [1, 9, 0], [0, 8, 1], [1, 0, 9], [0, 1, 8]]
    >>> model = RLPR().fit(X, ["a", "a", "b", "b", "c", "c"])
    >>> model.predict([[7, 1, 1], [1, 1, 7]]).tolist()
    ['a', 'c']
    """

    evidence = "rebuilt"
    _penalties = "lam or alpha"

    def __init__(
        self,
        lam: float = 0.01,
        alpha: float = 0.01,
        *,
        n_neighbors: int = 3,
        max_iter: int = 20,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.lam = lam
        self.alpha = alpha
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, lam=self.lam, alpha=self.alpha)
        checks.counting(n_neighbors=self.n_neighbors, max_iter=self.max_iter)

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        return self._iterate(graph_basis(X, y, self.alpha, self.n_neighbors), y, np.float64)

    @classmethod
    def _solve_batch(
        cls, models: Sequence[Self], X: ndarray, y: ndarray
    ) -> Iterator[tuple[Self, ndarray]]:
        graph = attrgetter("alpha", "n_neighbors")
        for settings, alike in groupby(sorted(models, key=graph), graph):
            basis = graph_basis(X, y, *settings)
            for model in alike:
                yield model, model._iterate(basis, y, np.float32)

    def _iterate(self, basis: Eigenbasis, y: ndarray, precision: type) -> ndarray:
        Z: ndarray = one_hot(y).astype(precision)
        scores_of = ridge_scores(in_precision(basis, precision), self.lam, self.max_iter * len(Z))
        U = np.zeros_like(Z)
        for _ in range(self.max_iter - 1):
            S = scores_of(Z - U) + U
            # The loss's proximal step: each column moves up to 1/μ towards its dragged target.
            T = drag(S, y)
            Z = T + shrink_rows((S - T).T, 0.5).T
            U = S - Z
        self.n_iter_ = self.max_iter
        return basis.restore(basis.ridge(Z - U, self.lam))
