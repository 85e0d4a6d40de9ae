"""A fast solver for LRSR-eLSR that knows, in every round, how far it is from the optimum.

It is Douglas–Rachford splitting with two copies. P = WX carries the loss, with multiplier D and
penalty β; Q = W carries the nuclear norm, with multiplier C and penalty μ. The iteration moves
zP = P + D/β and zQ = Q + C/μ. Every D is a dual point for `elsr.core.certificate.lower_bound`, and
carrying zP·Xᵀ along as well leaves just two products with X a round.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.linalg import norm

from elsr.core.anderson import Anderson
from elsr.core.certificate import Problem, lower_bound, objective, relative_gap, singular_values
from elsr.core.prox import retarget, row_norms, shrink_rows, singular_shrinkage

_RELAXATION = 1.6
_MEMORY = 10
_Answer = tuple[ndarray, ndarray, float]  # W, E and their objective


class Round(NamedTuple):
    """The best answer so far, and this round's row of the history."""

    W: ndarray
    E: ndarray
    objective: float
    residual: float  # ‖W − Q‖, the counterpart of ADMM's ‖W − AB‖
    mu: float
    gap: float  # relative, against the best bound so far


def _misfit(S: ndarray, E: ndarray, y: ndarray) -> ndarray:
    """S − H − E, with the best targets H."""
    cleaned = S - E
    return cleaned - retarget(cleaned, y)


def _loss_step(zP: ndarray, E: ndarray, problem: Problem, beta: float) -> tuple[ndarray, ndarray]:
    """D and E of the loss's proximal step. It is exact while E is zero.

    Otherwise it alternates once between H and E, which is enough from the last round's E.
    """
    share = beta / (1 + beta)
    misfit, tau = _misfit(zP, E, problem.y), problem.lambda2 / share
    if E.any() or row_norms(misfit).max() > tau:
        E = shrink_rows(misfit + E, tau)
        misfit = _misfit(zP, E, problem.y)
    return share * misfit, E


def _rank_step(Z: ndarray, tau: float) -> tuple[ndarray, ndarray]:
    """svt_τ(Z), and the c×c projector onto the directions that survive it."""
    if tau == 0:
        return Z, np.eye(len(Z))
    vectors, factors = singular_shrinkage(Z, tau)
    return (vectors * factors) @ vectors.T @ Z, (vectors * (factors > 0)) @ vectors.T


def _score(problem: Problem, W: ndarray, WX: ndarray, E: ndarray) -> _Answer:
    """W, a better E for it than the given one, and their objective."""
    residual = _misfit(WX, E, problem.y) + E
    E = shrink_rows(residual, problem.lambda2)
    return W, E, objective(problem, W, E, residual - E)


def _at_zero(y: ndarray, lambda2: float) -> tuple[ndarray, ndarray]:
    """The loss's gradient D and the best E at W = 0, where a class's columns are all alike."""
    sizes = np.bincount(y)
    weights = np.ones(len(sizes))
    # E turns the loss into least squares with a weight min(1, λ₂/length) on each row.
    for _ in range(1000):
        residual = weights / weights.sum() - np.eye(len(sizes))
        used, weights = weights, np.minimum(1, lambda2 / np.sqrt(residual**2 @ sizes))
        if norm(weights - used) <= 1e-14 * norm(used):
            break
    return (used[:, None] * residual)[:, y], ((1 - used)[:, None] * residual)[:, y]


def _largest_mu(problem: Problem, beta: float) -> float:
    """The W step's greatest curvature. A larger μ would only hold W back."""
    return float(problem.lambda1 + beta * problem.eigenvalues.max())


def _first_penalties(problem: Problem, D: ndarray, DXt: ndarray) -> tuple[float, float]:
    """β and μ from the gradient at W = 0, in a way that does not depend on the data's unit."""
    lambda1, lambda3, n = problem.lambda1, problem.lambda3, len(problem.y)
    length = np.sqrt(problem.eigenvalues.sum() / n)  # of a typical sample
    stiffness = (lambda1 + lambda3 * length) / problem.eigenvalues.mean()
    beta = min(1, 0.7 * np.sqrt(stiffness), 1.5 * norm(D) / np.sqrt(n))
    likely_W = _rank_step(DXt, lambda3)[0] / (lambda1 + beta * problem.eigenvalues)
    likely_C = np.minimum(singular_values(DXt), lambda3)
    return float(beta), min(float(norm(likely_C) / norm(likely_W)), _largest_mu(problem, beta))


def _balanced(
    problem: Problem, beta: float, mu: float, P: ndarray, D: ndarray, W: ndarray, C: ndarray
) -> tuple[float, float]:
    """The penalties that make each copy as long as its multiplier, if either is 3 times off."""
    new_beta = float(np.clip(norm(D) / max(norm(P), P.shape[1] ** 0.5), beta / 100, 1))
    new_mu = float(np.clip(norm(C) / norm(W), mu / 100, mu * 100))
    new_mu = min(new_mu, _largest_mu(problem, new_beta))
    if beta / 3 <= new_beta <= 3 * beta and mu / 3 <= new_mu <= 3 * mu:
        return beta, mu
    return new_beta, new_mu


def rounds(problem: Problem) -> Iterator[Round]:
    """Yield ever better answers without end; or W = 0 just once, if that is the optimum."""
    X, eigenvalues = problem.X, problem.eigenvalues
    lambda1, lambda3 = problem.lambda1, problem.lambda3
    D, E = _at_zero(problem.y, problem.lambda2)
    DXt = D @ X.T
    bound = lower_bound(problem, D, DXt)
    W = np.zeros_like(DXt)
    best: _Answer = W, E, objective(problem, W, E, D)
    if singular_values(DXt)[0] <= lambda3 * (1 + 1e-9):
        yield Round(*best, 0.0, 0.0, relative_gap(best[2], bound))
        return

    (c, n), k = D.shape, len(X)
    beta, mu = _first_penalties(problem, D, DXt)  # with λ₃ = 0, μ is 0 and Q plays no part
    zP, E, zQ, zPXt = (np.zeros((c, width)) for width in (n, n, k, k))
    anderson = Anderson(_MEMORY, point_size=c * (n + 2 * k), step_size=c * (n + k))
    next_balancing = 10
    for number in count(1):
        D, E = _loss_step(zP, E, problem, beta)
        DXt = D @ X.T
        P, PXt = zP - D / beta, zPXt - DXt / beta
        Q, projector = _rank_step(zQ, lambda3 and lambda3 / mu)
        C = mu * (zQ - Q)
        W = (beta * PXt - DXt + mu * Q - C) / (beta * eigenvalues + lambda1 + mu)
        WX = W @ X

        # W cut down to Q's directions has exactly Q's rank, and its scores cost no product with X.
        answer = _score(problem, projector @ W, projector @ WX, E)
        best = answer if answer[2] <= best[2] else best
        bound = max(bound, lower_bound(problem, D, DXt))
        residual = float(norm(W - Q)) if mu else 0.0
        yield Round(*best, residual, mu, relative_gap(best[2], bound))

        if number == next_balancing:
            next_balancing *= 2
            if (penalties := _balanced(problem, beta, mu, P, D, W, C)) != (beta, mu):
                beta, mu = penalties
                zP, zPXt, zQ = P + D / beta, PXt + DXt / beta, Q + C / (mu or 1)
                anderson.forget()
                continue
        steps = [_RELAXATION * step for step in (WX - P, W - Q, W * eigenvalues - PXt)]
        point = anderson.next(
            np.concatenate([zP + steps[0], zQ + steps[1], zPXt + steps[2]], axis=None),
            np.concatenate([beta**0.5 * steps[0], mu**0.5 * steps[1]], axis=None),
        )
        zP, zQ, zPXt = (part.reshape(c, -1) for part in np.split(point, [c * n, c * (n + k)]))
