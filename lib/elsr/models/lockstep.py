"""Run many solvers side by side, so that their products with the data become one product.

Multiplying a few rows by a large matrix is slow, because most of the time goes into reading the
matrix. So a solver is written as a generator: where it would compute ``rows @ matrix`` it writes
``(yield rows, matrix)``, and `side_by_side` stacks the rows of all the solvers that are waiting.
"""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, starmap
from typing import Any, TypeVar

import numpy as np
from numpy import ndarray

from elsr.core.ridge import Eigenbasis

Result = TypeVar("Result")
Solver = Generator[tuple[ndarray, ndarray], ndarray, Result]

# More rows than this make a product no faster, and more numbers than this take too much memory.
_ROWS_AT_ONCE = 480
_NUMBERS_AT_ONCE = 2**19


@dataclass(frozen=True)
class Axes:
    """An eigenbasis, with its samples, their transpose and its eigenvalues in one precision."""

    basis: Eigenbasis
    X: ndarray
    Xt: ndarray
    eigenvalues: ndarray

    @classmethod
    def of(cls, basis: Eigenbasis, single: bool = False) -> "Axes":
        """In float32 if ``single`` is set and the data's scale leaves room for it."""
        single = single and 1e-6 < basis.eigenvalues.max(initial=0) < 1e12
        dtype = np.float32 if single else np.float64
        X = basis.X.astype(dtype, copy=False)
        return cls(basis, X, X.T, basis.eigenvalues.astype(dtype))

    def ridge(self, T: ndarray, lam: float) -> Solver[ndarray]:
        """`Eigenbasis.ridge` inside a solver: ``W = yield from axes.ridge(T, lam)``."""
        return (yield T, self.Xt) / (self.eigenvalues + float(lam))


def side_by_side(solvers: Iterable[Solver[Result]], shape: tuple[int, int]) -> list[Result]:
    """Each solver's result. ``shape`` is that of one solver's scores, c×n."""
    at_once = max(1, min(_ROWS_AT_ONCE // shape[0], _NUMBERS_AT_ONCE // (shape[0] * shape[1])))
    queue = enumerate(solvers)
    waiting: dict[int, tuple[Solver[Result], ndarray, ndarray]] = {}
    results: dict[int, Result] = {}

    def resume(number: int, solver: Solver[Result], product: Any) -> None:
        try:
            waiting[number] = solver, *solver.send(product)
        except StopIteration as stop:
            results[number] = stop.value

    while True:
        while len(waiting) < at_once and (entry := next(queue, None)):
            resume(*entry, None)
        if not waiting:
            return [results[number] for number in range(len(results))]
        # Serving the matrix that most are waiting for lets the others fall into step.
        groups: dict[int, list[int]] = {}
        for number, (_, _, matrix) in waiting.items():
            groups.setdefault(id(matrix), []).append(number)
        numbers = max(groups.values(), key=len)
        served, parts, matrices = zip(*map(waiting.pop, numbers), strict=True)
        for step in zip(numbers, served, _products(parts, matrices[0]), strict=True):
            resume(*step)


def for_each_lambda2(
    solve: Callable[[Any, float], Solver[Result]],
    runs: Sequence[tuple[Hashable, float]],
    shape: tuple[int, int],
) -> list[Result]:
    """The result of ``solve(setting, lambda2)`` for each run, without repeating any work.

    λ₂ has no effect on LRSR-eLSR while E is zero. So each setting runs first with its largest λ₂,
    and that result also serves every λ₂ from its attribute ``peak`` upwards.
    """
    largest = list(dict(sorted(runs, key=lambda run: run[1])).items())
    found: dict[Any, Any] = {}
    found.update(zip(largest, side_by_side(starmap(solve, largest), shape), strict=True))
    leaders = {setting: result for (setting, _), result in found.items()}
    found |= {run: leaders[run[0]] for run in runs if run[1] >= leaders[run[0]].peak}
    rest = [run for run in dict.fromkeys(runs) if run not in found]
    found.update(zip(rest, side_by_side(starmap(solve, rest), shape), strict=True))
    return [found[run] for run in runs]


def alone(solver: Solver[Result]) -> Result:
    """One solver's result."""
    return side_by_side([solver], (1, 1))[0]


def _products(parts: tuple[ndarray, ...], matrix: ndarray) -> list[ndarray]:
    if len(parts) == 1:
        return [parts[0] @ matrix]
    return np.split(np.vstack(parts) @ matrix, np.cumsum([len(part) for part in parts[:-1]]))


def restored(basis: Eigenbasis, weights: Iterable[ndarray]) -> Iterator[ndarray]:
    """``basis.restore`` of each W, several at a time."""
    queue = iter(weights)
    while some := list(islice(queue, 12)):
        yield from np.split(basis.restore(np.vstack(some, dtype=float)), len(some))
