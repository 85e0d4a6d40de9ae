"""A fast solver for LRSR-eLSR that knows, in every round, how far it is from the optimum.

It is Douglas–Rachford splitting with two copies: P = WX carries the loss, with multiplier D and
penalty β, and Q = W carries the nuclear norm, with multiplier C and penalty μ. The iteration's
state is zP = P + D/β and zQ = Q + C/μ. D is always a dual point for `certificate.lower_bound`,
and keeping zP·Xᵀ in the state too leaves just two products with X a round.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.linalg import norm

from elsr.anderson import Anderson
from elsr.certificate import Problem, lower_bound, objective, relative_gap, singular_values
from elsr.prox import one_hot, retarget, row_norms, shrink_rows, shrinkage

_RELAXATION = 1.6
_MEMORY = 10
_ALTERNATIONS = 3


class Round(NamedTuple):
    """The best answer so far, and its row of the history."""

    W: ndarray
    E: ndarray
    objective: float
    residual: float  # ‖W − Q‖, the counterpart of ADMM's ‖W − AB‖
    mu: float
    gap: float  # relative, against the best bound so far


def _split_residual(
    S: ndarray, E: ndarray, y: ndarray, tau: float, alternations: int
) -> tuple[ndarray, ndarray]:
    """Lower ½‖S − H − E‖² + τ‖E‖₂,₁ over H and E, from the given E. Return S − H − E and E."""
    for remaining in range(alternations, -1, -1):
        cleaned = S - E
        misfit = cleaned - retarget(cleaned, y)
        if not remaining or (row_norms(misfit).max() <= tau and not E.any()):
            break
        E = shrink_rows(misfit + E, tau)
    return misfit, E


def _at_zero(y: ndarray, lambda2: float) -> tuple[ndarray, ndarray]:
    """The loss's gradient D and the best E at W = 0, where a class's columns are all alike."""
    sizes = np.bincount(y)
    weights = np.ones(len(sizes))
    # E turns the loss into least squares with a weight min(1, λ₂/length) on each row.
    for _ in range(1000):
        residual = weights / weights.sum() - np.eye(len(sizes))
        last, weights = weights, np.minimum(1, lambda2 / np.sqrt(residual**2 @ sizes))
        if norm(weights - last) <= 1e-14 * norm(last):
            break
    return (last[:, None] * residual)[:, y], ((1 - last)[:, None] * residual)[:, y]


def _low_rank_part(Z: ndarray, tau: float) -> tuple[ndarray, ndarray]:
    """svt_τ(Z), and the c×c projector onto its columns."""
    squares, vectors = np.linalg.eigh(Z @ Z.T)
    factors = shrinkage(np.sqrt(np.maximum(squares, 0)), tau)
    return (vectors * factors) @ vectors.T @ Z, (vectors * (factors > 0)) @ vectors.T


def _rebalanced(penalty: float, wanted: float) -> float:
    return max(wanted, penalty / 100)


def rounds(problem: Problem) -> Iterator[Round]:
    """Yield ever better answers without end; or W = 0 alone, if that is the optimum."""
    X, eigenvalues, y = problem.X, problem.eigenvalues, problem.y
    lambda1, lambda2, lambda3 = problem.lambda1, problem.lambda2, problem.lambda3
    D, E = _at_zero(y, lambda2)
    DXt = D @ X.T
    bound = lower_bound(problem, D, DXt)
    if singular_values(DXt)[0] <= lambda3 * (1 + 1e-9):
        value = objective(problem, np.zeros_like(DXt), E, D)
        yield Round(np.zeros_like(DXt), E, value, 0.0, 0.0, relative_gap(value, bound))
        return

    (c, n), k = D.shape, len(X)
    scale = np.sqrt(eigenvalues.sum() / n)  # a typical sample's length
    beta, mu = min(1, 0.7 * np.sqrt(lambda1 / scale**2 + lambda3 / scale)), lambda3 * scale
    beta = min(beta, lambda2)
    anderson = Anderson(_MEMORY, c * (n + 2 * k), c * (n + k))
    zP = one_hot(y) - 1 / c
    zP *= 0
    zPXt, zQ, E = np.zeros((c, k)), np.zeros((c, k)), np.zeros((c, n))
    best = None
    next_rebalance = 10
    for number in count(1):
        share = beta / (1 + beta)
        misfit, E = _split_residual(zP, E, y, lambda2 / share, _ALTERNATIONS)
        D = share * misfit
        DXt = D @ X.T
        Q, projector = _low_rank_part(zQ, lambda3 / mu) if lambda3 else (zQ, np.eye(c))
        W = (beta * zPXt - 2 * DXt + mu * (2 * Q - zQ)) / (beta * eigenvalues + lambda1 + mu)
        WX = W @ X

        bound = max(bound, lower_bound(problem, D, DXt))
        answer = projector @ W
        misfit, noise = _split_residual(projector @ WX, E, y, lambda2, 0)
        misfit += noise
        noise = shrink_rows(misfit, lambda2)
        value = objective(problem, answer, noise, misfit - noise)
        if best is None or value <= best[2] or not best[0].any():
            best = answer, noise, value
        residual = float(norm(W - Q)) if lambda3 else 0.0
        yield Round(*best, residual, mu, relative_gap(best[2], bound))

        P, PXt = zP - D / beta, zPXt - DXt / beta
        if number == next_rebalance:
            next_rebalance *= 2
            C = mu * (zQ - Q)
            new_beta = max(min(1, norm(D) / max(norm(P), np.sqrt(n))), beta / 100)
            new_mu = max(norm(C) / max(norm(W), 1 / scale), mu / 100)
            if not (beta / 3 <= new_beta <= 3 * beta and mu / 3 <= new_mu <= 3 * mu):
                beta, mu = new_beta, new_mu
                zP, zPXt, zQ = P + D / beta, PXt + DXt / beta, Q + C / (mu or 1)
                anderson.forget()
                continue
        step_P, step_Q = _RELAXATION * (WX - P), _RELAXATION * (W - Q)
        moved = zP + step_P, zQ + step_Q, zPXt + _RELAXATION * (W * eigenvalues - PXt)
        point = anderson.next(
            np.concatenate(moved, axis=None),
            np.concatenate([np.sqrt(beta) * step_P, np.sqrt(mu) * step_Q], axis=None),
        )
        zP, zQ, zPXt = (part.reshape(c, -1) for part in np.split(point, [c * n, c * (n + k)]))
