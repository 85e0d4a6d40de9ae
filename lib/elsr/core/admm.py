"""The paper's ADMM for LRSR-eLSR: six steps, and the loop that repeats them.

The nuclear norm of W is the least ½(‖A‖² + ‖B‖²) over W = AB, which gives the augmented
Lagrangian (equation 12), with multiplier C and penalty μ:

    ½‖WX − H − E‖² + (λ₁/2)‖W‖² + λ₂‖E‖₂,₁ + (λ₃/2)(‖A‖² + ‖B‖²) + ⟨C, W − AB⟩ + (μ/2)‖W − AB‖²

Steps 1 to 5 each minimise it over one matrix. The equations are rebuilt from the paper's prose
and carry its numbers. Samples are columns, in the axes of `elsr.core.ridge.eigenbasis`.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from elsr.core.certificate import Problem, objective
from elsr.core.prox import one_hot, retarget, shrink_rows

Projection = Callable[[ndarray, ndarray], ndarray]


def update_W(
    X: ndarray,
    eigenvalues: ndarray,
    H: ndarray,
    E: ndarray,
    AB: ndarray,
    C: ndarray,
    lambda1: float,
    mu: float,
) -> ndarray:
    """Step 1 (equations 13–15): W = ((H + E)Xᵀ + μAB − C)(XXᵀ + (λ₁ + μ)I)⁻¹.

    XXᵀ is diag(eigenvalues) in these axes, so the inverse is a division.
    """
    return ((H + E) @ X.T + mu * AB - C) / (eigenvalues + lambda1 + mu)


def update_E(WX: ndarray, H: ndarray, lambda2: float) -> ndarray:
    """Step 2 (equation 16): E is the residual WX − H with each row shortened by λ₂."""
    return shrink_rows(WX - H, lambda2)


def update_A(W: ndarray, B: ndarray, C: ndarray, lambda3: float, mu: float) -> ndarray:
    """Step 3 (equation 17): A = (C + μW)Bᵀ(λ₃I + μBBᵀ)⁻¹."""
    gram = lambda3 * np.eye(len(B)) + mu * (B @ B.T)
    return np.linalg.solve(gram, B @ (C + mu * W).T).T


def update_B(W: ndarray, A: ndarray, C: ndarray, lambda3: float, mu: float) -> ndarray:
    """Step 4 (equation 18): B = (λ₃I + μAᵀA)⁻¹Aᵀ(C + μW)."""
    gram = lambda3 * np.eye(len(A.T)) + mu * (A.T @ A)
    return np.linalg.solve(gram, A.T) @ (C + mu * W)


def update_H(WX: ndarray, E: ndarray, y: ndarray, project: Projection = retarget) -> ndarray:
    """Step 5 (equations 19–21): H is the nearest matrix to WX − E with a margin of 1."""
    return project(WX - E, y)


def update_multiplier(
    W: ndarray, AB: ndarray, C: ndarray, mu: float, rho: float, mu_max: float
) -> tuple[ndarray, float]:
    """Step 6 (equation 22): C gains μ(W − AB), and μ grows by the factor ρ up to μ_max."""
    return C + mu * (W - AB), min(rho * mu, mu_max)


def starting_factors(
    problem: Problem, mu: float, rank: int | None = None
) -> tuple[ndarray, ndarray]:
    """A and B from the SVD of the ridge solution, since steps 3 and 4 never leave A = B = 0."""
    ridge = one_hot(problem.y) @ problem.X.T / (problem.eigenvalues + (problem.lambda1 or mu))
    U, sigma, Vt = np.linalg.svd(ridge, full_matrices=False)
    roots = np.sqrt(sigma[:rank])
    return U[:, :rank] * roots, roots[:, None] * Vt[:rank]


class Round(NamedTuple):
    """The matrices after one round, and its row of the history."""

    W: ndarray
    E: ndarray
    H: ndarray
    A: ndarray
    B: ndarray
    C: ndarray
    objective: float  # equation 9, with the nuclear norm of W itself
    residual: float  # ‖W − AB‖
    mu: float  # the penalty that the next round uses


def rounds(
    problem: Problem,
    *,
    rank: int | None = None,
    mu: float = 1e-3,
    rho: float = 1.1,
    mu_max: float = 1e8,
    project: Projection = retarget,
) -> Iterator[Round]:
    """Repeat the six steps without end. With λ₃ = 0, steps 3, 4 and 6 drop out."""
    X, eigenvalues, y = problem.X, problem.eigenvalues, problem.y
    lambda1, lambda2, lambda3 = problem.lambda1, problem.lambda2, problem.lambda3
    factored = lambda3 > 0
    if not factored:
        rank, mu = 0, 0.0
    H = one_hot(y)
    A, B = starting_factors(problem, mu, rank)
    AB = A @ B
    E, C = np.zeros_like(H), np.zeros_like(AB)
    while True:
        W = update_W(X, eigenvalues, H, E, AB, C, lambda1, mu)
        WX = W @ X
        E = update_E(WX, H, lambda2)
        if factored:
            A = update_A(W, B, C, lambda3, mu)
            B = update_B(W, A, C, lambda3, mu)
            AB = A @ B
        H = update_H(WX, E, y, project)
        if factored:
            C, mu = update_multiplier(W, AB, C, mu, rho, mu_max)
        residual = float(np.linalg.norm(W - AB)) if factored else 0.0
        yield Round(W, E, H, A, B, C, objective(problem, W, E, WX - H - E), residual, mu)
