"""The paper's six steps as written: in the original axes, with an inverse every round.

It shares no code with elsr. The tests use it as an oracle and the benchmark as a rival, so it
wastes nothing else: XXᵀ is formed once, and every step is vectorised.
"""

import numpy as np
from numpy.linalg import inv, norm


def with_margin(S, y):
    columns = np.arange(S.shape[1])
    rivals = np.where(np.arange(len(S))[:, None] == y, -np.inf, S + 1 - S[y, columns])
    sums = np.cumsum(-np.sort(-rivals, axis=0), axis=0)
    top = S[y, columns] + (sums / np.arange(2, len(S) + 2)[:, None]).max(axis=0, initial=0)
    H = np.minimum(S, top - 1)
    H[y, columns] = top
    return H


def literal_admm(
    X, y, lambda1, lambda2, lambda3, *, rounds=30, rank=None, mu=1e-3, rho=1.1, mu_max=1e8
):
    """W and the objective, for X of d×n and classes counted from 0. λ₃ must be positive."""
    H = np.eye(y.max() + 1)[:, y]
    gram, identity = X @ X.T, np.eye(len(X))
    ridge = np.linalg.solve(gram + (lambda1 or mu) * identity, X @ H.T).T
    U, sigma, Vt = np.linalg.svd(ridge, full_matrices=False)
    A, B = (U * np.sqrt(sigma))[:, :rank], (np.sqrt(sigma)[:, None] * Vt)[:rank]
    E, C, small = np.zeros_like(H), np.zeros_like(ridge), np.eye(len(B))
    for _ in range(rounds):
        W = ((H + E) @ X.T + mu * A @ B - C) @ inv(gram + (lambda1 + mu) * identity)
        WX = W @ X
        E = (WX - H) * np.maximum(1 - lambda2 / norm(WX - H, axis=1, keepdims=True), 0)
        A = (C + mu * W) @ B.T @ inv(lambda3 * small + mu * B @ B.T)
        B = inv(lambda3 * small + mu * A.T @ A) @ A.T @ (C + mu * W)
        H = with_margin(WX - E, y)
        C = C + mu * (W - A @ B)
        mu = min(rho * mu, mu_max)
    noise = lambda2 * norm(E, axis=1).sum() if E.any() else 0
    loss = norm(WX - H - E) ** 2 / 2
    return W, loss + lambda1 * norm(W) ** 2 / 2 + noise + lambda3 * norm(W, "nuc")
