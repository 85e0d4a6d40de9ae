"""Fisher discriminative least squares regression."""

from numpy import ndarray

from elsr.core.prox import one_hot
from elsr.models import checks
from elsr.models.baselines.shared import drag, ridge_scores
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier


class FDLSR(ProjectionClassifier):
    """Minimise ‖WX − T‖² + α‖T − Y − S±∘M‖² + β‖W‖² + λ(‖T − T̂‖² − ‖T̂ − T̄‖² + ‖T‖²), M ≥ 0.

    T̂ holds each column's class mean of T, T̄ the mean of all columns, and S± = 2Y − 1.
    Chen, Wu and Kittler, arXiv 1903.07833. Evidence: checked, the steps of the authors' code.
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

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        basis, Y = eigenbasis(X, overwrite=True), one_hot(y)
        scores_of = ridge_scores(basis, self.beta, self.max_iter * len(Y))
        averaging = Y.T / Y.sum(axis=1)
        scores, T, dragged = basis.ridge(Y, 1e-4) @ basis.X, Y, Y
        for _ in range(self.max_iter):
            fisher = 2 * T @ averaging - T.mean(axis=1, keepdims=True)
            T = scores + self.alpha * dragged + (self.lam * fisher)[:, y]
            T /= 1 + self.alpha + 2 * self.lam
            scores, dragged = scores_of(T), drag(T, y)
        self.n_iter_ = self.max_iter
        return basis.restore(basis.ridge(T, self.beta))
