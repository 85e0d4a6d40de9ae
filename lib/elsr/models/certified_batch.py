"""The certified solver for many settings at once.

It takes the steps of `elsr.core.certified` in float32, and skips the certificate while the gap is
far above the tolerance. The final gap is worked out afresh in float64, so it is a true one. Where
float32 does not reach the tolerance, the solver starts again in float64 and skips nothing.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from elsr.core.certificate import Problem, lower_bound, objective, relative_gap
from elsr.core.certified import Splitting
from elsr.core.prox import row_norms
from elsr.core.ridge import Eigenbasis
from elsr.models.lockstep import Axes, Solver, for_each_lambda2
from elsr.models.margins import Margins

_MOST_IN_FLOAT32 = 1000


class Setting(NamedTuple):
    """What decides a run's iterates, besides the data and λ₂."""

    lambda1: float
    lambda3: float
    tol: float
    most_iterations: int
    intercept: bool


class Answer(NamedTuple):
    """W in the eigenbasis, and its figures. It holds for any λ₂ of ``peak`` or more."""

    W: ndarray
    b: ndarray
    noise_norm: float
    peak: float
    iterations: int
    gap: float


def answers(basis: Eigenbasis, y: ndarray, runs: Sequence[tuple[Setting, float]]) -> list[Answer]:
    """The answer for each setting and λ₂. Runs with the same iterates get the same object."""
    single, double = Axes.of(basis, single=True), Axes.of(basis)

    def solve(setting: Setting, lambda2: float) -> Solver[Any]:
        lambda1, lambda3, tol, most, intercept = setting
        problem = Problem(basis.X, basis.eigenvalues, y, lambda1, lambda2, lambda3, intercept)
        if tol >= 1e-5 and single.X.dtype == np.float32:
            answer = yield from _iterate(problem, single, tol, min(most, _MOST_IN_FLOAT32))
            if answer and answer.gap <= tol:
                return answer
        return (yield from _iterate(problem, double, tol, most))

    return for_each_lambda2(solve, runs, (y.max() + 1, len(y)))


def _iterate(problem: Problem, axes: Axes, tol: float, most: int) -> Solver[Answer | None]:
    """The answer, or None if the optimum is too near W = 0 for float32 to tell them apart."""
    single = axes.X.dtype == np.float32
    state = Splitting(problem, axes.X.dtype, Margins(problem.y).misfit)
    peak, next_check = row_norms(state.dual + state.best.E).max(), 1
    if state.is_zero:
        W, b, E, _ = state.best
        return Answer(W, b.ravel(), float(row_norms(E).sum()), peak, 1, state.gap)
    if single and state.gap <= 10 * tol:
        return None
    while True:
        D = state.loss_step()
        peak = max(peak, row_norms(D).max())
        WX = yield state.weight_step((yield D, axes.Xt)), axes.X
        if not single or state.iterations >= min(next_check, most):
            state.certify(WX)
            if state.iterations == most or (state.gap <= tol and state.best.W.any()):
                return _checked(state, peak)
            next_check = state.iterations + _safe_to_skip(state.gap, tol, state.iterations)
        state.advance(WX)


def _safe_to_skip(gap: float, tol: float, iterations: int) -> int:
    """The iterations that the gap needs at least to reach tol, judging by its pace so far.

    Accuracy can still change at that gap, so a batch should stop just where a lone fit does.
    """
    if gap <= tol:
        return 1
    pace = max(-log(gap) / iterations, 0.25)
    return int(np.clip(log(gap / max(tol, 1e-16)) / (2.5 * pace), 1, iterations))


def _checked(state: Splitting, peak: float) -> Answer:
    """The best answer, with its gap from float64 arithmetic alone."""
    problem, margins = state.problem, Margins(state.problem.y)
    W, b, E, D = (np.array(part, float, order="C") for part in (*state.best[:3], state.dual))
    # A dual point's columns must sum to 0, which in float32 they only nearly did.
    D.put(margins.true, D.take(margins.true) - D.sum(axis=0))
    misfit, DXt = margins.misfit(W @ problem.X + b - E), D @ problem.X.T
    bound = lower_bound(problem, D, DXt)
    gap = relative_gap(objective(problem, W, E, misfit), bound)
    # A smaller λ₂ shares this answer only if E never came into play and the bound still holds.
    peak = 1.01 * float(max(peak, row_norms(misfit).max()))
    if E.any() or lower_bound(replace(problem, lambda2=peak), D, DXt) < bound:
        peak = np.inf
    return Answer(W, b.ravel(), float(row_norms(E).sum()), peak, state.iterations, gap)
