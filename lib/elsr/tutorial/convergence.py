"""Chapter 6's runs of the two solvers, and its measurements of early stopping."""

import warnings
from dataclasses import dataclass
from itertools import islice
from math import inf, nan

import pandas as pd
from numpy import ndarray
from numpy.linalg import norm
from scipy import stats
from sklearn.exceptions import ConvergenceWarning

from elsr.core import admm
from elsr.core.certificate import lower_bound, relative_gap
from elsr.models.projection import ZeroWeightsWarning
from elsr.tutorial.rounds import SMALL_MU_MAX, GivenWeights, accuracy_by_round
from elsr.tutorial.trial import Trial

ITERATIONS = 1000
_LIVE_CHECKPOINTS = (1, 3, 10, 30, 100, 200)


@dataclass(frozen=True, eq=False)
class Run:
    """A solver's history, with one row per iteration, and its final gap and test accuracy.

    The history's ``excess`` is the share by which the objective could still fall.
    """

    history: pd.DataFrame
    gap: float
    accuracy: float

    @property
    def last(self) -> pd.Series:
        return self.history.iloc[-1]


@dataclass(frozen=True, eq=False)
class SolverRuns:
    """Four runs on one trial, and what is known of the optimum that they are measured against."""

    trial: Trial
    thirty: Run
    growing: Run
    capped: Run
    certified: Run
    optimum_gap: float
    optimum_is_zero: bool


def _trace(trial: Trial, mu_max: float) -> tuple[pd.DataFrame, ndarray]:
    """ADMM's history, with both residuals and, at some iterations, the bound; and its last W."""
    problem, rows, previous = trial.problem, [], None
    for number, state in enumerate(islice(admm.rounds(problem, mu_max=mu_max), ITERATIONS), 1):
        AB, bound = state.A @ state.B, nan
        if number <= 50 or number % 25 == 0:
            D = state.W @ problem.X - state.E - state.H
            bound = lower_bound(problem, D, D @ problem.X.T)
        # A state holds the μ that the next iteration uses.
        dual = nan if previous is None else previous[0] * norm(AB - previous[1])
        rows.append((state.objective, bound, state.residual, dual, state.mu))
        previous = state.mu, AB
    columns = ["objective", "bound", "residual", "dual_residual", "mu"]
    return pd.DataFrame(rows, columns=columns), trial.basis.restore(state.W)


def run_solvers(trial: Trial) -> SolverRuns:
    """Run ADMM for 30 iterations, for 1,000 with each cap on μ, and the certified solver."""
    best = trial.fit(solver="certified", tol=1e-6)

    def with_excess(history: pd.DataFrame) -> pd.DataFrame:
        return history.assign(excess=1 - best.objective_ / history.objective)

    def fitted(solver: str) -> Run:
        model = trial.fit(solver=solver)
        history = with_excess(pd.DataFrame(model.history_))
        return Run(history, model.duality_gap_, trial.accuracy(model))

    def traced(mu_max: float) -> Run:
        history, W = _trace(trial, mu_max)
        with warnings.catch_warnings(action="ignore", category=ZeroWeightsWarning):
            model = GivenWeights(W).fit(trial.split.X_train, trial.split.y_train)
        gap = relative_gap(history.objective.iloc[-1], history.bound.iloc[-1])
        return Run(with_excess(history), gap, trial.accuracy(model))

    runs = fitted("admm"), traced(1e8), traced(SMALL_MU_MAX), fitted("certified")
    return SolverRuns(trial, *runs, best.duality_gap_, not best.coef_.any())


def percent(share: float) -> str:
    """A share, with no more digits than are the same on every machine."""
    decimals = 0 if share >= 0.1 else 1 if share >= 0.001 else 2
    return f"{share:.{decimals}%}" if share > 1e-4 else "under 0.01%"


@dataclass(frozen=True, eq=False)
class Stopping:
    """A trial, and the table of `accuracy_by_round` for it."""

    trial: Trial
    curves: pd.DataFrame


def stop_at_checkpoints(trial: Trial) -> Stopping:
    """Test ADMM on its way, with the trial's λ₁ and λ₃, and a tenth and a hundredth of them."""
    lambda1, lambda2, lambda3 = trial.lambdas
    settings = [(lambda1 / times, lambda2, lambda3 / times) for times in (1, 10, 100)]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return Stopping(trial, accuracy_by_round(trial.split, settings, _LIVE_CHECKPOINTS))


def best_of_settings(curves: pd.DataFrame) -> pd.Series:
    """The mean test accuracy of the best setting at iteration 1, at 30 and at the optimum."""
    means = curves.pivot_table("test_accuracy", "rounds", ["lambda1", "lambda3"])
    return means.max(axis=1).loc[[1, 30, inf]].set_axis(["Iteration 1", "Iteration 30", "Optimum"])


def middle_setting(curves: pd.DataFrame) -> pd.DataFrame:
    """The rows of the second of the three settings."""
    return curves[curves.groupby(["lambda1", "lambda3"], sort=False).ngroup() == 1]


def changes_to_optimum(curves: pd.DataFrame, start: int) -> pd.DataFrame:
    """Each run's measures at the optimum minus those at iteration ``start``."""
    runs = [column for column in ("repeat", "lambda1", "lambda2", "lambda3") if column in curves]
    table = curves.set_index(["rounds", *runs])
    return table.xs(inf) - table.xs(start)


def mean_in_points(changes: pd.Series) -> str:
    """The mean of changes in accuracy, with a 95% t interval that treats each split as one draw."""
    by_split = 100 * changes.groupby(level="repeat").mean()
    half = stats.t.ppf(0.975, len(by_split) - 1) * by_split.sem()
    return f"{by_split.mean():+.1f} ± {half:.1f}".replace("-", "−")
