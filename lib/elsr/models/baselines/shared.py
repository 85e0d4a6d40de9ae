"""Steps that several baselines take. Samples are columns; ``y`` counts classes from 0."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from elsr.core.prox import one_hot, shrinkage
from elsr.core.ridge import Eigenbasis
from elsr.models.factorisations import eigenbasis
from elsr.models.lockstep import Axes, Solver, alone, restored, side_by_side
from elsr.models.projection import ProjectionClassifier

# The loops stop once no entry of the quantity they watch exceeds this.
TOLERANCE = 1e-6
MU_MAX = 1e8
# A product with this many rows gains little from being stacked with others.
_MANY_ROWS = 60


def drag(S: ndarray, y: ndarray) -> ndarray:
    """The nearest matrix to S with true-class entries ≥ 1 and all others ≤ 0."""
    true = (y, np.arange(len(y)))
    T = np.minimum(S, 0)
    T[true] = np.maximum(S[true], 1)
    return T


def shrink_class_rows(U: ndarray, y: ndarray, tau: float) -> ndarray:
    """The minimiser of ½‖F − U‖² + τ Σᵢ‖Fᵢ‖₂,₁, where Fᵢ holds the columns of class i."""
    lengths = np.sqrt(U**2 @ one_hot(y).T.astype(U.dtype))
    return shrinkage(lengths, tau).take(y, axis=1) * U


def ridge_scores(basis: Eigenbasis | Axes, lam: float, rows: int) -> Callable[[ndarray], ndarray]:
    """The map from targets T to the scores ridge_λ(T) X, for about ``rows`` rows of T in all."""
    k, n = basis.X.shape
    half = basis.X / np.sqrt(basis.eigenvalues + float(lam))[:, None]
    # The n×n hat matrix replaces two products by one. It can pay for itself only if n < 2k.
    if rows * (4 * k - 2 * n) > n * k:
        hat = half.T @ half
        return lambda T: T @ hat
    return lambda T: T @ half.T @ half


def bias_weights(basis: Eigenbasis, lam: float) -> ndarray:
    """The weights u for which b = Tu is the best unpenalised bias in a ridge fit to any T.

    They are the residuals of a ridge fit to a row of ones, so the data need no centring.
    """
    n = basis.X.shape[1]
    W = basis.ridge(np.ones(n), lam)
    u = 1 - W @ basis.X
    if u.sum() < 1e-9 * n:
        # The fit is exact and its residuals are rounding error: take their limiting direction.
        u = (W / basis.eigenvalues) @ basis.X
    return u / u.sum()


def ridge_fits(
    axes: Axes, lam: float, rows: int, iterations: int
) -> Callable[[ndarray], Solver[ndarray]]:
    """As `ridge_scores`, for a solver that runs in lockstep: ``scores = yield from fit(T)``."""
    k, n = axes.X.shape
    stackable = axes.X.dtype == np.float32 and rows < _MANY_ROWS
    unshared = not stackable and n < 2 * k
    scores_of = ridge_scores(axes, lam, rows * iterations) if unshared else None

    def fit(T: ndarray) -> Solver[ndarray]:
        if scores_of:
            return scores_of(T)
        return (yield (yield from axes.ridge(T, lam)), axes.X)

    return fit


def alternation(
    axes: Axes, y: ndarray, lam: float, loosen: Callable[[ndarray, ndarray], ndarray], max_iter: int
) -> Solver[tuple[ndarray, ndarray, int]]:
    """Fit the targets by ridge, move them to ``loosen(scores, y)``, and repeat.

    The result is W in the eigenbasis, the bias b, and the number of iterations.
    """
    targets = one_hot(y).astype(axes.X.dtype)
    fit = ridge_fits(axes, lam, len(targets), max_iter)
    u = bias_weights(axes.basis, lam).astype(axes.X.dtype)
    iterations = 0
    while iterations < max_iter:
        iterations += 1
        T, b = targets, (targets @ u)[:, None]
        targets = loosen((yield from fit(T - b)) + b, y)
        if np.abs(targets - T).max() < TOLERANCE:
            break
    return (yield from axes.ridge(T - b, lam)), b.ravel().astype(float), iterations


def alternate(
    X: ndarray, y: ndarray, lam: float, loosen: Callable[[ndarray, ndarray], ndarray], max_iter: int
) -> tuple[ndarray, ndarray, int]:
    """Run one `alternation`, and give its W on the original features."""
    basis = eigenbasis(X, overwrite=True)
    W, b, iterations = alone(alternation(Axes.of(basis), y, lam, loosen, max_iter))
    return basis.restore(W), b, iterations


class LockstepClassifier(ProjectionClassifier):
    """A method whose one solver runs alone in float64, or beside other settings in float32.

    A subclass writes ``_iterate``, and sets ``_solve_batch = classmethod(solve_in_lockstep)``.
    """

    def _random_start(self, X: ndarray, y: ndarray) -> Any:
        """Any starting values that need the original features. Only ``random_state`` may matter."""

    def _iterate(self, axes: Axes, y: ndarray, start: Any) -> Solver[ndarray]:
        """A solver, as `elsr.models.lockstep` describes, whose result is W in the eigenbasis."""
        raise NotImplementedError

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        start = self._random_start(X, y)
        basis = eigenbasis(X, overwrite=True)
        return basis.restore(alone(self._iterate(Axes.of(basis), y, start)))


def solve_in_lockstep(
    cls: type, models: Sequence[Any], X: ndarray, y: ndarray
) -> Iterator[tuple[Any, ndarray]]:
    """The batch path of a `LockstepClassifier`."""
    basis = eigenbasis(X)
    axes = Axes.of(basis, single=True)

    def solvers() -> Iterator[Solver[ndarray]]:
        start, last_seed = None, None
        for model in models:
            seed = getattr(model, "random_state", None)
            if not (isinstance(seed, int) and seed == last_seed):
                start, last_seed = model._random_start(X, y), seed
            yield model._iterate(axes, y, start)

    with np.errstate(over="raise", invalid="raise"):
        weights = side_by_side(solvers(), (y.max() + 1, len(y)))
    return zip(models, restored(basis, weights), strict=True)
