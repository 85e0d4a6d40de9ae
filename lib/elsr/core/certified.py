"""A fast solver for LRSR-eLSR that knows, in every iteration, how far it is from the optimum.

It is Douglas–Rachford splitting with two copies. P = WX carries the loss, with multiplier D and
penalty β; Q = W carries the nuclear norm, with multiplier C and penalty μ. The iteration moves
zP = P + D/β and zQ = Q + C/μ. Every D is a dual point for `elsr.core.certificate.lower_bound`, and
carrying zP·Xᵀ along as well leaves just two products with X per iteration.

References
----------
Eckstein and Bertsekas (1992). On the Douglas–Rachford splitting method and the proximal point
algorithm for maximal monotone operators. Mathematical Programming 55.
Fu, Zhang and Boyd (2020). Anderson accelerated Douglas–Rachford splitting. SIAM Journal on
Scientific Computing 42(6).
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.linalg import norm

from elsr.core.anderson import Anderson
from elsr.core.certificate import Problem, lower_bound, objective, relative_gap, singular_values
from elsr.core.prox import retarget, row_norms, shrink_rows, singular_shrinkage

_RELAXATION = 1.6
_MEMORY = 10


class Round(NamedTuple):
    """The best answer so far, and this iteration's row of the history."""

    W: ndarray
    E: ndarray
    objective: float
    residual: float  # ‖W − Q‖, the counterpart of ADMM's ‖W − AB‖
    mu: float
    gap: float  # relative, against the best bound so far


class Answer(NamedTuple):
    """Weights, bias and noise, with their objective."""

    W: ndarray
    b: ndarray
    E: ndarray
    objective: float


def _rank_step(Z: ndarray, tau: float) -> tuple[ndarray, ndarray]:
    """Singular value thresholding of Z, and the left singular vectors that survive it."""
    if tau == 0:
        return Z, np.eye(len(Z))
    [vectors], [factors] = singular_shrinkage(Z[None], tau)
    return (vectors * factors) @ vectors.T @ Z, vectors[:, factors > 0]


def _at_zero(problem: Problem) -> tuple[ndarray, Answer]:
    """The loss's gradient D and the best answer with W = 0, where a class's columns are alike."""
    y, sizes = problem.y, np.bincount(problem.y)
    weights = np.ones(len(sizes))
    # E turns the loss into least squares with a weight min(1, λ₂/length) on each row.
    for _ in range(1000):
        residual = weights / weights.sum() - np.eye(len(sizes))
        b = -residual @ sizes[:, None] / len(y) * problem.intercept
        residual += b
        used, weights = weights, np.minimum(1, problem.lambda2 / np.sqrt(residual**2 @ sizes))
        if norm(weights - used) <= 1e-14 * norm(used):
            break
    D, E = (used[:, None] * residual)[:, y], ((1 - used)[:, None] * residual)[:, y]
    W = np.zeros((len(sizes), len(problem.X)))
    return D, Answer(W, b, E, objective(problem, W, E, D))


def _largest_mu(problem: Problem, beta: float) -> float:
    """The W step's greatest curvature. A larger μ would only hold W back."""
    return float(problem.lambda1 + beta * problem.eigenvalues.max())


def _first_penalties(problem: Problem, D: ndarray, DXt: ndarray) -> tuple[float, float]:
    """β and μ from the gradient at W = 0, in a way that does not depend on the data's unit."""
    lambda1, lambda3, n = problem.lambda1, problem.lambda3, len(problem.y)
    length = np.sqrt(problem.eigenvalues.sum() / n)  # of a typical sample
    stiffness = (lambda1 + lambda3 * length) / problem.eigenvalues.mean()
    beta = float(min(1, 0.7 * np.sqrt(stiffness), 1.5 * norm(D) / np.sqrt(n)))
    likely_W = _rank_step(DXt, lambda3)[0] / (lambda1 + beta * problem.eigenvalues)
    likely_C = np.minimum(singular_values(DXt), lambda3)
    ratio = float(norm(likely_C) / norm(likely_W)) if likely_W.any() else np.inf
    return beta, min(ratio, _largest_mu(problem, beta))


class Splitting:
    """The solver's state, and the steps of one iteration in the order that `rounds` takes them.

    Parameters
    ----------
    problem
        The data and the three penalties.
    dtype
        The precision of the iterates.
    misfit
        A function that gives S − retarget(S, y), to use in place of the plain one.

    Attributes
    ----------
    best, bound, dual
        The best `Answer` so far, the best lower bound, and the D that gave it.
    is_zero
        Whether W = 0 is the optimum, in which case there are no steps to take.

    Examples
    --------
    >>> Splitting(Problem(np.eye(2), np.ones(2), np.array([0, 1]), 1.0, 10.0, 5.0)).is_zero
    True
    """

    def __init__(
        self,
        problem: Problem,
        dtype: type | np.dtype = float,
        misfit: Callable[[ndarray], ndarray] | None = None,
    ) -> None:
        self.problem, self.eigenvalues = problem, problem.eigenvalues.astype(dtype)
        self.misfit = misfit or (lambda S: S - retarget(S, problem.y))
        self.dual, self.best = _at_zero(problem)
        DXt = self.dual @ problem.X.T
        self.bound = max(0.0, lower_bound(problem, self.dual, DXt))
        self.is_zero = bool(singular_values(DXt)[0] <= problem.lambda3 * (1 + 1e-9))
        if problem.intercept:  # `_at_zero` can miss the best bias when classes differ in size
            self.is_zero &= self.gap <= 1e-8
        if self.is_zero:
            return
        (c, n), k = self.dual.shape, len(problem.X)
        # With λ₃ = 0, μ is 0 and Q plays no part.
        self.beta, self.mu = _first_penalties(problem, self.dual, DXt)
        self.zP, self.E, self.zQ, self.zPXt = (np.zeros((c, size), dtype) for size in (n, n, k, k))
        self.b = np.zeros((c, 1), dtype)
        self.anderson = Anderson(_MEMORY, c * (n + 2 * k), c * (n + k), dtype)
        self.iterations, self._next_balancing = 0, 10

    @property
    def gap(self) -> float:
        """The share of the best objective that may lie above the optimum."""
        return relative_gap(self.best.objective, self.bound)

    def loss_step(self) -> ndarray:
        """Take the loss's proximal step, and return D. It is exact while E is zero.

        Otherwise it alternates once between H and E, which is enough from the last iteration's E.
        """
        share = self.beta / (1 + self.beta)
        misfit, tau = self.misfit(self.zP - self.E), self.problem.lambda2 / share
        if row_norms(misfit).max() > tau or self.E.any():
            self.E = shrink_rows(misfit + self.E, tau)
            misfit = self.misfit(self.zP - self.E)
        self.D = share * misfit
        self.iterations += 1
        return self.D

    def weight_step(self, DXt: ndarray) -> ndarray:
        """Take the nuclear norm's proximal step, and return the W that best fits both copies."""
        beta, mu, lambda1, lambda3 = self.beta, self.mu, self.problem.lambda1, self.problem.lambda3
        self.DXt, self.P, self.PXt = DXt, self.zP - self.D / beta, self.zPXt - DXt / beta
        self.Q, self._directions = _rank_step(self.zQ, lambda3 and lambda3 / mu)
        self.C = mu * (self.zQ - self.Q)
        pull = beta * self.PXt - DXt + mu * self.Q - self.C
        self.W = pull / (beta * self.eigenvalues + lambda1 + mu)
        if self.problem.intercept:
            self.b = (self.P - self.D / beta).mean(axis=1, keepdims=True)
        return self.W

    def certify(self, WX: ndarray) -> None:
        """Keep this iteration's answer and lower bound, where they are the best so far."""
        problem, W = self.problem, np.asarray(self.W, float)
        if self._directions.shape[1] < len(W):
            # W itself only tends to a low rank. Projected on Q's singular vectors, it has that
            # rank exactly, and the same projection of WX gives its scores.
            projector = np.asarray(self._directions, float) @ self._directions.T
            W, WX = projector @ W, projector.astype(WX.dtype) @ WX
        residual = self.misfit(WX + self.b - self.E) + self.E
        E = shrink_rows(residual, problem.lambda2)
        value = objective(problem, W, E, residual - E)
        if value <= self.best.objective:
            self.best = Answer(W, self.b, E, value)
        bound = lower_bound(problem, np.asarray(self.D, float), np.asarray(self.DXt, float))
        if bound > self.bound:
            self.bound, self.dual = bound, self.D

    def advance(self, WX: ndarray) -> None:
        """Move zP and zQ towards agreement with W."""
        if self.iterations == self._next_balancing:
            self._next_balancing *= 2
            if self._rebalance():
                return
        gaps = WX + self.b - self.P, self.W - self.Q, self.W * self.eigenvalues - self.PXt
        steps = [_RELAXATION * gap for gap in gaps]
        point = self.anderson.next(
            np.concatenate([self.zP + steps[0], self.zQ + steps[1], self.zPXt + steps[2]], None),
            np.concatenate([self.beta**0.5 * steps[0], self.mu**0.5 * steps[1]], None),
        )
        parts = np.split(point, [self.zP.size, self.zP.size + self.zQ.size])
        self.zP, self.zQ, self.zPXt = (part.reshape(len(WX), -1) for part in parts)

    def _rebalance(self) -> bool:
        """Change β and μ if either is far from its best value, and say whether they changed.

        Splitting converges fastest when P and D/β have about the same norm, as do W and C/μ. A
        change discards the acceleration's memory, so it is made only for a factor of 3 or more.
        """
        old_beta, old_mu, P, D, C = self.beta, self.mu, self.P, self.D, self.C
        beta = float(np.clip(norm(D) / max(norm(P), P.shape[1] ** 0.5), old_beta / 100, 1))
        mu = float(np.clip(norm(C) / norm(self.W), old_mu / 100, old_mu * 100))
        mu = min(mu, _largest_mu(self.problem, beta))
        if old_beta / 3 <= beta <= 3 * old_beta and old_mu / 3 <= mu <= 3 * old_mu:
            return False
        self.beta, self.mu = beta, mu
        self.zP, self.zPXt = P + D / beta, self.PXt + self.DXt / beta
        self.zQ = self.Q + C / (mu or 1)
        self.anderson.forget()
        return True

    def rounds(self) -> Iterator[Round]:
        """Yield ever better answers without end; or W = 0 just once, if that is the optimum."""
        if self.is_zero:
            yield Round(self.best.W, self.best.E, self.best.objective, 0.0, 0.0, self.gap)
            return
        X = self.problem.X
        while True:
            D = self.loss_step()
            WX = self.weight_step(D @ X.T) @ X
            self.certify(WX)
            residual = float(norm(self.W - self.Q)) if self.mu else 0.0
            yield Round(self.best.W, self.best.E, self.best.objective, residual, self.mu, self.gap)
            self.advance(WX)


def rounds(problem: Problem) -> Iterator[Round]:
    """The iterations of a new `Splitting`.

    Examples
    --------
    >>> problem = Problem(np.eye(2), np.ones(2), np.array([0, 1]), 1.0, 10.0, 0.1)
    >>> next(state for state in rounds(problem) if state.gap < 1e-9).W.round(3).tolist()
    [[0.225, -0.225], [-0.225, 0.225]]
    """
    return Splitting(problem).rounds()
