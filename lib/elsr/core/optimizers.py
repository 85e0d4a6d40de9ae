"""Gradient descent and SciPy's minimisers, on the cost of `elsr.core.logistic`.

References
----------
Nocedal and Wright (2006), Numerical Optimization, chapters 3 (gradient descent), 5 (CG), 6
(BFGS) and 7 (truncated Newton and L-BFGS).
"""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize

from elsr.core.logistic import cost_and_gradient, log_loss, penalty, sigmoid

Objective = Callable[[ndarray], tuple[float, ndarray]]

_NEVER = 10**9
_OWN_RULES_OFF = {
    "TNC": {"gtol": 0, "ftol": 0, "xtol": 0, "maxfun": _NEVER},
    "CG": {"gtol": 0, "maxiter": _NEVER},
    "BFGS": {"gtol": 0, "maxiter": _NEVER},
    "L-BFGS-B": {"gtol": 0, "ftol": 0, "maxiter": _NEVER, "maxfun": _NEVER},
}
SCIPY_METHODS = tuple(_OWN_RULES_OFF)
MOST_BFGS_FEATURES = 5000

CONVERGED = "converged"
OUT_OF_STEPS = "out of steps"
STALLED = "stalled"
DIVERGED = "diverged"


@dataclass(frozen=True)
class Fit:
    """Where a solver stopped, after how many steps, and why."""

    theta: ndarray
    steps: int
    status: str


def gradient_in_blocks(
    X: ndarray, T: ndarray, lam: float, counts: ndarray | None = None
) -> Callable[[ndarray], ndarray]:
    """∇J of all classes as a function of θ, for a loop that needs it many times.

    It adds up blocks of samples, in the precision of X. A block stays in the processor's cache
    between its two products, so X is read only once. ``counts`` weights each sample's loss.
    """
    X = X.astype(np.result_type(X, np.float32), copy=False)  # integers would round θ
    rows = max(64, 360_000 // X[0].nbytes)
    parts = [slice(start, start + rows) for start in range(0, len(X), rows)]
    blocks = [(np.ascontiguousarray(X[i]), T[:, i].T.astype(X.dtype, order="C"), i) for i in parts]

    def gradient_at(theta: ndarray) -> ndarray:
        weights, slope = theta.T.astype(X.dtype, order="C"), lam * theta
        slope[:, 0] = 0
        for block, targets, part in blocks:
            errors = (sigmoid(block @ weights) - targets).T
            slope += (errors if counts is None else errors * counts[..., part]) @ block
        return slope / len(X)

    return gradient_at


def _counted(
    theta: ndarray, X: ndarray, t: ndarray, lam: float, counts: ndarray | None
) -> tuple[Any, ndarray]:
    """J and ∇J, if each sample's loss counts as many times as ``counts`` says."""
    z, times = theta @ X.T, 1 if counts is None else counts
    slope = (times * (sigmoid(z) - t)) @ X
    slope[..., 1:] += lam * theta[..., 1:]
    return (times * log_loss(z, t)).mean(axis=-1) + penalty(theta, len(X), lam), slope / len(X)


def is_falling(
    latest: Iterable[ndarray], X: ndarray, T: ndarray, lam: float, counts: ndarray | None = None
) -> bool:
    """Whether every class's cost falls from θ = 0 to the first of ``latest``, and on through it."""
    with np.errstate(over="ignore", invalid="ignore"):
        path = [np.zeros((len(T), X.shape[1])), *latest]
        costs = [_counted(theta, X, T, lam, counts)[0] for theta in path]
        return bool(np.all(np.diff(costs, axis=0) < 1e-10))


def gradient_descent(
    X: ndarray,
    T: ndarray,
    lam: float,
    learning_rate: float,
    max_iter: int,
    tol: float,
    counts: ndarray | None = None,
) -> Fit:
    """Descend until no gradient entry exceeds tol. A cost that still rises has diverged."""
    theta, latest = np.zeros((len(T), X.shape[1])), deque[ndarray](maxlen=10)
    gradient_at = gradient_in_blocks(X, T, lam, counts)
    with np.errstate(over="ignore", invalid="ignore"):
        for step in range(max_iter + 1):
            latest.append(theta)
            slope = gradient_at(theta)
            steepest = np.abs(slope).max()
            if steepest <= tol:
                return Fit(theta, step, CONVERGED)
            if step == max_iter or not np.isfinite(steepest):
                break
            theta = theta - learning_rate * slope
    return Fit(theta, step, OUT_OF_STEPS if is_falling(latest, X, T, lam, counts) else DIVERGED)


class _Stop(Exception):
    """Carries a `Fit` out of SciPy's loop."""


def minimize_until(
    objective: Objective, start: ndarray, method: str, max_iter: int, tol: float
) -> Fit:
    """Run one of SciPy's methods under one rule: stop once no gradient entry exceeds tol."""
    steps = 0

    def checked(theta: ndarray) -> tuple[float, ndarray]:
        value, slope = objective(theta)
        if np.abs(slope).max() <= tol:
            raise _Stop(Fit(theta.copy(), steps, CONVERGED))
        return value, slope

    def count(theta: ndarray) -> None:
        nonlocal steps
        steps += 1
        if steps == max_iter:
            raise _Stop(Fit(theta.copy(), steps, OUT_OF_STEPS))

    options = _OWN_RULES_OFF[method]
    try:
        result = minimize(checked, start, method=method, jac=True, callback=count, options=options)
    except _Stop as stop:
        return stop.args[0]
    return Fit(result.x, steps, STALLED)


def minimize_each(
    X: ndarray,
    T: ndarray,
    lam: float,
    method: str,
    max_iter: int,
    tol: float,
    counts: ndarray | None = None,
) -> Fit:
    """Hand one class after another to SciPy, as the blog does, and report the worst outcome."""
    if method == "BFGS" and X.shape[1] - 1 > MOST_BFGS_FEATURES:
        raise ValueError(
            f"BFGS stores a square matrix as wide as the data, so it takes at most "
            f"{MOST_BFGS_FEATURES:,} features. Use solver='L-BFGS-B' or 'newton'."
        )
    objective = cost_and_gradient if counts is None else partial(_counted, counts=counts)
    objectives = (partial(objective, X=X, t=t, lam=lam) for t in T)
    fits = [minimize_until(J, np.zeros(X.shape[1]), method, max_iter, tol) for J in objectives]
    status = next((fit.status for fit in fits if fit.status != CONVERGED), CONVERGED)
    return Fit(np.array([fit.theta for fit in fits]), max(fit.steps for fit in fits), status)
