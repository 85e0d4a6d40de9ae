"""Low-rank sparse representation based elastic least squares regression."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf, nan
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy import ndarray
from sklearn.exceptions import ConvergenceWarning

from elsr.core import admm, certified
from elsr.core.certificate import Problem, duality_gap
from elsr.core.prox import retarget_top_rival, row_norms
from elsr.models import admm_batch, certified_batch, checks
from elsr.models.factorisations import eigenbasis
from elsr.models.lockstep import restored
from elsr.models.margins import Margins
from elsr.models.projection import ProjectionClassifier

_DEFAULT_ROUNDS = {"admm": 30, "certified": 5000}


class LRSReLSR(ProjectionClassifier):
    """LRSR-eLSR (Wu, Li and Zhao 2023). Evidence: rebuilt, from the paper's prose.

    With samples as the columns of X, minimise over W (c×d), noise E and targets H (both c×n)

        ½‖WX − H − E‖² + (λ₁/2)‖W‖² + λ₂‖E‖₂,₁ + λ₃‖W‖∗

    where in each column of H the true class leads every other by 1.

    Parameters
    ----------
    lambda1 : float, default=0.1
        The ridge penalty λ₁. Either it or ``lambda3`` may be 0, but not both.
    lambda2 : float, default=10.0
        The penalty λ₂ on the noise. ``inf`` means no E.
    lambda3 : float, default=0.1
        The penalty λ₃ on the nuclear norm, which favours a W of low rank.
    solver : {"admm", "certified"}, default="admm"
        ``"admm"`` runs the paper's six steps for exactly ``max_iter`` iterations. ``"certified"``
        runs until the relative duality gap is at most ``tol``, and warns if it does not get there.
    rank : int, optional
        For ``"admm"``: the inner size of W = AB. The default is min(c, d).
    mu, rho, mu_max : float, default=1e-3, 1.1 and 1e8
        For ``"admm"``: the penalty on W − AB starts at ``mu``, and grows by the factor ``rho`` in
        each iteration, up to ``mu_max``.
    max_iter : int, optional
        The default is 30 iterations for ``"admm"``, and at most 5,000 for ``"certified"``.
    tol : float, default=1e-4
        The gap at which ``"certified"`` stops. ``"admm"`` does not use it.
    unit_norm : bool, default=True
        Whether to scale each sample to length 1.
    rule : {"nn", "argmax"}, default="nn"
        Classify by the nearest training sample's scores, or by the largest score.
    targets : {"margin", "top_rival"}, default="margin"
        ``"margin"`` projects exactly in step 5. ``"top_rival"``, for ``"admm"``, moves only the
        true class and its top rival; its H may miss the margin, so it has no duality gap.
    fit_intercept : bool, default=False
        Whether the scores are WX + b1ᵀ, with a bias b that is not penalised. The paper has none.

    Attributes
    ----------
    coef_ : ndarray of shape (c, d)
        The projection W.
    intercept_ : ndarray of shape (c,)
        The bias b, which is zero without ``fit_intercept``.
    objective_ : float
        The objective at the answer.
    n_iter_ : int
        The number of iterations run.
    duality_gap_ : float
        At most this share of ``objective_`` lies above the optimum. It is nan for ``"top_rival"``,
        and with a bias if no dual point was found whose rows sum to 0, as the bound then requires.
    noise_norm_ : float
        ‖E‖₂,₁, which is exactly 0 when E plays no part.
    history_ : list of dict
        One entry per iteration: ``objective``, ``residual`` (‖W − AB‖, or W's distance from its
        low-rank copy), ``mu`` and, for ``"certified"``, ``gap``.

    References
    ----------
    Wu, Li and Zhao (2023), doi 10.13705/j.issn.1671-6833.2023.03.011. The solvers' own sources
    are in `elsr.core.admm` and `elsr.core.certified`.

    Examples
    --------
    >>> X, y = [[1, 0, 0], [0.9, 0.1, 0], [0, 1, 0.1], [0, 0.1, 1]], ["a", "a", "b", "c"]
    >>> model = LRSReLSR(solver="certified").fit(X, y)
    >>> model.predict([[0.1, 0.8, 0.2]]).tolist(), bool(model.duality_gap_ <= 1e-4)
    (['b'], True)
    """

    evidence = "rebuilt"
    _penalties = "lambda3, or raise lambda2"
    fit_intercept = False  # for models that were pickled before this parameter existed

    terms = {"ridge": {"lambda1": 0.0}, "noise": {"lambda2": inf}, "low rank": {"lambda3": 0.0}}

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
        fit_intercept: bool = False,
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
        self.fit_intercept = fit_intercept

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
        checks.one_of(("margin", "top_rival"), targets=self.targets)
        checks.one_of((True, False), fit_intercept=self.fit_intercept)
        if self.solver == "certified" and (self.rank is not None or self.targets != "margin"):
            raise ValueError(
                "A fixed rank and targets='top_rival' have no certificate; use solver='admm'."
            )

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        # With centred samples, the best bias does not depend on W.
        if self.fit_intercept:
            X -= (mean := X.mean(axis=1))[:, None]
        basis = eigenbasis(X, overwrite=True)
        penalties = float(self.lambda1), float(self.lambda2), float(self.lambda3)
        problem = Problem(basis.X, basis.eigenvalues, y, *penalties, bool(self.fit_intercept))
        run = self._run_admm if self.solver == "admm" else self._run_certified
        self.history_: list[dict[str, float]] = []
        last, b = run(problem)
        self.n_iter_ = len(self.history_)
        self.objective_ = last.objective
        self.noise_norm_ = float(row_norms(last.E).sum())
        W = basis.restore(last.W)
        if self.fit_intercept:
            self.intercept_ = b.ravel() - W @ mean
        return W

    def _limit(self) -> int:
        return int(self.max_iter or _DEFAULT_ROUNDS[self.solver])

    def _record(self, state: admm.Round | certified.Round, **more: float) -> None:
        row = {"objective": state.objective, "residual": state.residual, "mu": float(state.mu)}
        self.history_.append(row | more)

    def _run_admm(self, problem: Problem) -> tuple[admm.Round, ndarray]:
        exact, margins = self.targets == "margin", Margins(problem.y)
        project = (lambda S, y: margins.retarget(S)) if exact else retarget_top_rival
        rounds = admm.rounds(
            problem, rank=self.rank, mu=self.mu, rho=self.rho, mu_max=self.mu_max, project=project
        )
        for state in islice(rounds, self._limit()):
            self._record(state)
        b = admm.bias(problem, state.H, state.E)
        self.duality_gap_ = duality_gap(problem, state.W, state.E, b) if exact else nan
        return state, b

    def _run_certified(self, problem: Problem) -> tuple[certified.Round, ndarray]:
        solver = certified.Splitting(problem)
        for state in islice(solver.rounds(), self._limit()):
            self._record(state, gap=state.gap)
            # W = 0 can be within tol of a faint optimum, and yet tells no class apart.
            if state.gap <= self.tol and state.W.any():
                break
        self._report_gap(state.gap, len(self.history_))
        return state, solver.best.b

    def _report_gap(self, gap: float, iterations: int) -> None:
        self.duality_gap_ = gap
        if not gap <= self.tol:
            message = (
                f"The duality gap is {gap:.1e} after {iterations} iterations, "
                f"above tol={self.tol}. Raise max_iter or tol."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=6)

    def _batch_setting(self) -> admm_batch.Setting | certified_batch.Setting | None:
        """Its entry in a batch, or None if it is better fitted alone."""
        lambda1, lambda3, bias = float(self.lambda1), float(self.lambda3), bool(self.fit_intercept)
        if self.solver == "certified":
            return certified_batch.Setting(lambda1, lambda3, float(self.tol), self._limit(), bias)
        schedule = float(self.mu), float(self.rho), float(self.mu_max), self._limit()
        top_rival = self.targets == "top_rival"
        setting = admm_batch.Setting(lambda1, lambda3, self.rank, *schedule, top_rival, bias)
        return setting if setting.suits_float32() else None

    @classmethod
    def _solve_batch(
        cls, models: Sequence[Self], X: ndarray, y: ndarray
    ) -> Iterator[tuple[Self, ndarray]]:
        """Leaves out ``objective_``, ``history_`` and, for ``"admm"``, ``duality_gap_``."""
        groups: dict[tuple[str, bool], list[Self]] = {}
        for model in models:
            if model._batch_setting():
                groups.setdefault((model.solver, model.fit_intercept), []).append(model)
            else:
                yield from super()._solve_batch([model], X, y)
        for (solver, has_bias), group in groups.items():
            mean = X.mean(axis=1) if has_bias else np.zeros(len(X))
            basis = eigenbasis(X - mean[:, None] if has_bias else X)
            runs: Any = [(model._batch_setting(), float(model.lambda2)) for model in group]
            path = admm_batch if solver == "admm" else certified_batch
            with np.errstate(over="raise", invalid="raise"):
                answers = path.answers(basis, y, runs)
            distinct = {id(answer): answer.W for answer in answers}
            weights = dict(zip(distinct, restored(basis, distinct.values()), strict=True))
            for model, answer in zip(group, answers, strict=True):
                W = weights[id(answer)]
                model.intercept_, model.noise_norm_ = answer.b - W @ mean, answer.noise_norm
                model.n_iter_ = answer.iterations
                if solver == "certified":
                    model._report_gap(answer.gap, answer.iterations)
                yield model, W
