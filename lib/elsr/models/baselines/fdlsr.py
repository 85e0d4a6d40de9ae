"""Fisher discriminative least squares regression."""

from typing import Any, ClassVar

from numpy import ndarray

from elsr.core.prox import one_hot
from elsr.models import checks
from elsr.models.baselines.shared import LockstepClassifier, drag, ridge_fits, solve_in_lockstep
from elsr.models.lockstep import Axes, Solver


class FDLSR(LockstepClassifier):
    """Fisher discriminative least squares regression, which also draws each class together.

    Minimise ‖WX − T‖² + α‖T − Y − S±∘M‖² + β‖W‖² + λ(‖T − T̂‖² − ‖T̂ − T̄‖² + ‖T‖²) over W, T and
    M ≥ 0. T̂ holds each column's class mean of T, T̄ the mean of all columns, and S± = 2Y − 1.
    Evidence: checked, the steps of the authors' code.

    Parameters
    ----------
    alpha : float, default=1.0
        The weight α that holds T near the dragged labels.
    beta : float, default=0.01
        The ridge penalty β.
    lam : float, default=1.0
        The weight λ of the Fisher term.
    max_iter : int, default=30
        The number of iterations.
    unit_norm : bool, default=True
        Whether to scale each sample to length 1.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample's scores, or by the largest score.

    Attributes
    ----------
    coef_ : ndarray of shape (c, d)
        The projection W.
    n_iter_ : int
        The number of iterations run.

    References
    ----------
    Chen, Wu and Kittler (2019). Fisher discriminative least squares regression for image
    classification. arXiv 1903.07833.

    Examples
    --------
    >>> X, y = [[1, 0, 0], [0.9, 0.1, 0], [0, 1, 0.1], [0, 0.1, 1]], ["a", "a", "b", "c"]
    >>> FDLSR().fit(X, y).predict([[0.1, 0.8, 0.2]]).tolist()
    ['b']
    """

    evidence = "checked"
    _penalties = "beta"

    def __init__(
        self,
        alpha: float = 1.0,
        beta: float = 0.01,
        lam: float = 1.0,
        *,
        max_iter: int = 30,
        unit_norm: bool = True,
        rule: str = "nn",
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.lam = lam
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.positive(alpha=self.alpha)
        checks.at_least(0, beta=self.beta, lam=self.lam)
        checks.counting(max_iter=self.max_iter)

    def _iterate(self, axes: Axes, y: ndarray, start: Any) -> Solver[ndarray]:
        alpha, lam, Y = float(self.alpha), float(self.lam), one_hot(y).astype(axes.X.dtype)
        fit = ridge_fits(axes, self.beta, len(Y), self.max_iter)
        averaging = Y.T / Y.sum(axis=1)
        scores = yield (yield from axes.ridge(Y, 1e-4)), axes.X
        T, dragged = Y, Y
        for _ in range(self.max_iter):
            fisher = 2 * (T @ averaging) - T.mean(axis=1, keepdims=True)
            T = scores + alpha * dragged + (lam * fisher).take(y, axis=1)
            T /= 1 + alpha + 2 * lam
            scores, dragged = (yield from fit(T)), drag(T, y)
        self.n_iter_ = self.max_iter
        return (yield from axes.ridge(T, self.beta))

    _solve_batch: ClassVar[Any] = classmethod(solve_in_lockstep)
