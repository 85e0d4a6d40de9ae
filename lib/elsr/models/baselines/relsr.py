"""Retargeted least squares regression."""

from typing import Any, ClassVar

from numpy import ndarray

from elsr.models import checks
from elsr.models.baselines.shared import LockstepClassifier, alternation, solve_in_lockstep
from elsr.models.lockstep import Axes, Solver
from elsr.models.margins import Margins


class ReLSR(LockstepClassifier):
    """Retargeted least squares regression, which learns its targets.

    Minimise ‖WX + b1ᵀ − T‖² + β‖W‖² over W, b and targets T whose true class leads by 1.
    Evidence: standard, a well-known formula.

    Parameters
    ----------
    beta : float, default=0.01
        The ridge penalty β.
    max_iter : int, default=30
        The most iterations to run. It stops sooner if the targets stop moving.
    unit_norm : bool, default=True
        Whether to scale each sample to length 1.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample's scores, or by the largest score.

    Attributes
    ----------
    coef_ : ndarray of shape (c, d)
        The projection W.
    intercept_ : ndarray of shape (c,)
        The bias b, which is not penalised.
    n_iter_ : int
        The number of iterations run.

    References
    ----------
    Zhang, Wang, Xiang and Liu (2015). Retargeted least squares regression algorithm.
    IEEE TNNLS 26(9).

    Examples
    --------
    >>> X, y = [[1, 0, 0], [0.9, 0.1, 0], [0, 1, 0.1], [0, 0.1, 1]], ["a", "a", "b", "c"]
    >>> ReLSR().fit(X, y).predict([[0.1, 0.8, 0.2]]).tolist()
    ['b']
    """

    evidence = "standard"
    _penalties = "beta"

    def __init__(
        self, beta: float = 0.01, *, max_iter: int = 30, unit_norm: bool = True, rule: str = "nn"
    ) -> None:
        self.beta = beta
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, beta=self.beta)
        checks.counting(max_iter=self.max_iter)

    def _iterate(self, axes: Axes, y: ndarray, start: Any) -> Solver[ndarray]:
        retarget = Margins(y).retarget
        solver = alternation(axes, y, self.beta, lambda S, y: retarget(S), self.max_iter)
        W, self.intercept_, self.n_iter_ = yield from solver
        return W

    _solve_batch: ClassVar[Any] = classmethod(solve_in_lockstep)
