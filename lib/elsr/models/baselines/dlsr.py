"""Discriminative least squares regression: ε-dragging."""

from typing import Any, ClassVar

from numpy import ndarray

from elsr.models import checks
from elsr.models.baselines.shared import LockstepClassifier, alternation, drag, solve_in_lockstep
from elsr.models.lockstep import Axes, Solver


class DLSR(LockstepClassifier):
    """Discriminative least squares regression, which drags the 0/1 targets apart.

    Minimise ‖WX + b1ᵀ − Y − S±∘M‖² + λ‖W‖² over W, b and M ≥ 0, where S± = 2Y − 1.
    Evidence: standard, a well-known formula.

    Parameters
    ----------
    lam : float, default=0.01
        The ridge penalty λ.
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
    Xiang, Nie, Meng, Pan and Zhang (2012). Discriminative least squares regression for multiclass
    classification and feature selection. IEEE TNNLS 23(11).

    Examples
    --------
    >>> X, y = [[1, 0, 0], [0.9, 0.1, 0], [0, 1, 0.1], [0, 0.1, 1]], ["a", "a", "b", "c"]
    >>> DLSR().fit(X, y).predict([[0.1, 0.8, 0.2]]).tolist()
    ['b']
    """

    evidence = "standard"
    _penalties = "lam"

    def __init__(
        self, lam: float = 0.01, *, max_iter: int = 30, unit_norm: bool = True, rule: str = "nn"
    ) -> None:
        self.lam = lam
        self.max_iter = max_iter
        self.unit_norm = unit_norm
        self.rule = rule

    def _check_settings(self) -> None:
        checks.at_least(0, lam=self.lam)
        checks.counting(max_iter=self.max_iter)

    def _iterate(self, axes: Axes, y: ndarray, start: Any) -> Solver[ndarray]:
        solver = alternation(axes, y, self.lam, drag, self.max_iter)
        W, self.intercept_, self.n_iter_ = yield from solver
        return W

    _solve_batch: ClassVar[Any] = classmethod(solve_in_lockstep)
