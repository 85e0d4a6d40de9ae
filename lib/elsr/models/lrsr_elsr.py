"""Low-rank sparse representation based elastic least squares regression."""

import warnings
from itertools import islice
from math import nan
from numbers import Real

from numpy import ndarray
from sklearn.exceptions import ConvergenceWarning

from elsr.core import admm, certified
from elsr.core.certificate import Problem, duality_gap
from elsr.core.prox import retarget, retarget_top_rival, row_norms
from elsr.models import checks
from elsr.models.factorisations import eigenbasis
from elsr.models.projection import ProjectionClassifier

_DEFAULT_ROUNDS = {"admm": 30, "certified": 5000}
_PROJECTIONS = {"margin": retarget, "top_rival": retarget_top_rival}


class LRSReLSR(ProjectionClassifier):
    """LRSR-eLSR (Wu, Li and Zhao 2023). Evidence: rebuilt, from the paper's prose.

    With samples as the columns of X, minimise over W (c×d), noise E and targets H (both c×n)

        ½‖WX − H − E‖² + (λ₁/2)‖W‖² + λ₂‖E‖₂,₁ + λ₃‖W‖∗

    where in each column of H the true class leads every other by 1.

    Parameters
    ----------
    lambda1, lambda2, lambda3
        The penalties. ``lambda2=inf`` means no E. Either of the others may be 0, but not both.
    solver
        ``"admm"`` runs the paper's six steps for exactly ``max_iter`` rounds. ``"certified"``
        runs until the relative duality gap is at most ``tol``, and warns if it does not get there.
    rank, mu, rho, mu_max
        For ``"admm"``: the inner size of W = AB (None is min(c, d)), and the penalty on W − AB,
        which starts at ``mu`` and grows by the factor ``rho`` a round up to ``mu_max``.
    max_iter
        None is 30 rounds for ``"admm"``, and at most 5,000 for ``"certified"``.
    tol
        The gap at which ``"certified"`` stops. ``"admm"`` does not use it.
    unit_norm, rule
        Whether to scale samples to length 1, and ``"nn"`` or ``"argmax"``.
    targets
        ``"margin"`` projects exactly in step 5. ``"top_rival"``, for ``"admm"``, moves only the
        true class and its top rival; its H may miss the margin, so it has no duality gap.

    Attributes
    ----------
    coef_, objective_, n_iter_
        W, the objective there, and the rounds run.
    duality_gap_
        At most this share of ``objective_`` lies above the optimum; nan for ``"top_rival"``.
    noise_norm_
        ‖E‖₂,₁, which is exactly 0 when E plays no part.
    history_
        A dict a round: ``objective``, ``residual`` (‖W − AB‖, or W's distance from its low-rank
        copy), ``mu`` and, for ``"certified"``, ``gap``.
    """

    evidence = "rebuilt"
    _penalties = "lambda3, or raise lambda2"

    def __init__(
        self,
        lambda1: float = 0.1,
        lambda2: float = 10.0,
        lambda3: float = 0.1,
        *,
        solver: str = "admm",
        rank: int | None = None,
        mu: float = 1e-3,
        rho: float = 1.1,
        mu_max: float = 1e8,
        max_iter: int | None = None,
        tol: float = 1e-4,
        unit_norm: bool = True,
        rule: str = "nn",
        targets: str = "margin",
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.lambda3 = lambda3
        self.solver = solver
        self.rank = rank
        self.mu = mu
        self.rho = rho
        self.mu_max = mu_max
        self.max_iter = max_iter
        self.tol = tol
        self.unit_norm = unit_norm
        self.rule = rule
        self.targets = targets

    def _check_settings(self) -> None:
        checks.at_least(0, lambda1=self.lambda1, lambda3=self.lambda3, tol=self.tol)
        if self.lambda1 == 0 and self.lambda3 == 0:
            raise ValueError("lambda1 and lambda3 cannot both be 0: nothing would bound W.")
        if self.lambda2 == 0:
            raise ValueError(
                "lambda2=0 lets E absorb everything, so that W = 0. For no E, use lambda2=inf."
            )
        if not (isinstance(self.lambda2, Real) and float(self.lambda2) > 0):
            raise ValueError(f"lambda2 must be above 0, or inf for no E; got {self.lambda2!r}.")
        checks.positive(mu=self.mu)
        checks.at_least(1, rho=self.rho)
        checks.at_least(self.mu, mu_max=self.mu_max)
        optional = {"rank": self.rank, "max_iter": self.max_iter}
        checks.counting(**{name: value for name, value in optional.items() if value is not None})
        checks.one_of(tuple(_DEFAULT_ROUNDS), solver=self.solver)
        checks.one_of(tuple(_PROJECTIONS), targets=self.targets)
        if self.solver == "certified" and (self.rank is not None or self.targets != "margin"):
            raise ValueError(
                "A fixed rank and targets='top_rival' have no certificate; use solver='admm'."
            )

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        basis = eigenbasis(X, overwrite=True)
        penalties = float(self.lambda1), float(self.lambda2), float(self.lambda3)
        problem = Problem(basis.X, basis.eigenvalues, y, *penalties)
        run = self._run_admm if self.solver == "admm" else self._run_certified
        self.history_: list[dict[str, float]] = []
        last = run(problem, self.max_iter or _DEFAULT_ROUNDS[self.solver])
        self.n_iter_ = len(self.history_)
        self.objective_ = last.objective
        self.noise_norm_ = float(row_norms(last.E).sum())
        return basis.restore(last.W)

    def _record(self, state: admm.Round | certified.Round, **more: float) -> None:
        row = {"objective": state.objective, "residual": state.residual, "mu": float(state.mu)}
        self.history_.append(row | more)

    def _run_admm(self, problem: Problem, limit: int) -> admm.Round:
        project = _PROJECTIONS[self.targets]
        rounds = admm.rounds(
            problem, rank=self.rank, mu=self.mu, rho=self.rho, mu_max=self.mu_max, project=project
        )
        for state in islice(rounds, limit):
            self._record(state)
        self.duality_gap_ = duality_gap(problem, state.W, state.E) if project is retarget else nan
        return state

    def _run_certified(self, problem: Problem, limit: int) -> certified.Round:
        for state in islice(certified.rounds(problem), limit):
            self._record(state, gap=state.gap)
            # W = 0 can be within tol of a faint optimum, and yet tells no class apart.
            if state.gap <= self.tol and state.W.any():
                break
        self.duality_gap_ = state.gap
        if state.gap > self.tol:
            message = (
                f"The duality gap is {state.gap:.1e} after {len(self.history_)} rounds, "
                f"above tol={self.tol}. Raise max_iter or tol."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return state
