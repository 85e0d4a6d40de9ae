"""Run each optimiser on one class's cost, and keep its progress."""

from contextlib import suppress
from dataclasses import dataclass, field
from time import thread_time

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.optimize import minimize

from elsr.core.logistic import cost, cost_and_gradient, with_ones
from elsr.core.newton import newton
from elsr.core.optimizers import CONVERGED, DIVERGED, OUT_OF_STEPS, STALLED, minimize_until


@dataclass
class Run:
    """The lowest cost so far, against the evaluations and processor seconds spent."""

    evaluations: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)
    status: str = OUT_OF_STEPS

    def add(self, evaluations: int, seconds: float, value: float) -> None:
        self.evaluations.append(evaluations)
        self.seconds.append(seconds)
        self.costs.append(float(np.fmin(value, self.costs[-1] if self.costs else np.inf)))


class Race:
    """One problem, for samples X (m×d) and one class's targets t, with a cap on the steps."""

    def __init__(self, X: ndarray, t: ndarray, lam: float, max_iter: int) -> None:
        self.X, self.t, self.lam, self.max_iter = with_ones(X), t, lam, max_iter
        self.start = np.zeros(self.X.shape[1])
        self.best = newton(X, t[None], lam, 100, 1e-12).theta[0]
        self.optimum = float(cost(self.best, self.X, t, lam))

    def _begin(self) -> Run:
        self._run, self._began = Run(), thread_time()
        return self._run

    def _objective(self, theta: ndarray) -> tuple[float, ndarray]:
        value, slope = cost_and_gradient(theta, self.X, self.t, self.lam)
        self._run.add(len(self._run.costs) + 1, thread_time() - self._began, value)
        return value, slope

    def descent(self, learning_rate: float, tol: float) -> Run:
        """Gradient descent, until no gradient entry exceeds tol."""
        run, theta = self._begin(), self.start
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(self.max_iter + 1):
                value, slope = self._objective(theta)
                if np.abs(slope).max() <= tol:
                    run.status = CONVERGED
                    break
                run.status = OUT_OF_STEPS if value < run.costs[-1] + 1e-10 else DIVERGED
                theta = theta - learning_rate * slope
        return run

    def scipy(self, method: str, tol: float) -> Run:
        """One of SciPy's methods, under the same rule."""
        run = self._begin()
        run.status = minimize_until(self._objective, self.start, method, self.max_iter, tol).status
        return run

    def scipy_defaults(self, method: str) -> Run:
        """One of SciPy's methods at its own tolerances. The status quotes its message."""
        run = self._begin()
        cap = {} if method == "TNC" else {"maxiter": self.max_iter}
        result = minimize(self._objective, self.start, method=method, jac=True, options=cap)
        unfinished = OUT_OF_STEPS if result.nit >= self.max_iter else STALLED
        run.status = f"{CONVERGED if result.success else unfinished}: {result.message}"
        return run

    def newton(self, tol: float) -> Run:
        """Newton's method under the same rule. A product with the Hessian is one evaluation."""
        run = self._begin()
        self._objective(self.start)

        def watch(theta: ndarray, evaluations: int) -> None:
            # Newton's method needs no cost in these axes, so the clock stops while we take it.
            paused = thread_time()
            value, slope = cost_and_gradient(theta[0], self.X, self.t, self.lam)
            run.add(1 + evaluations, paused - self._began, value)
            self._began += thread_time() - paused
            if np.abs(slope).max() <= tol:
                run.status = CONVERGED
                raise StopIteration

        with suppress(StopIteration):
            fit = newton(self.X[:, 1:], self.t[None], self.lam, self.max_iter, 0, watch)
            run.status = OUT_OF_STEPS if fit.status == OUT_OF_STEPS else STALLED
        return run

    def table(self, runs: dict[str, Run]) -> pd.DataFrame:
        """Where each run ended."""
        rows = {
            name: {
                "evaluations": run.evaluations[-1],
                "seconds": f"{run.seconds[-1]:.2f}",
                "above the optimum": f"{max(run.costs[-1] - self.optimum, 0):.0e}",
                "status": run.status,
            }
            for name, run in runs.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index")
