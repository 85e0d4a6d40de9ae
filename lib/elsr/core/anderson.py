"""Anderson acceleration of a fixed-point iteration z ← z + step(z).

References
----------
Walker and Ni (2011). Anderson acceleration for fixed-point iterations. SIAM Journal on Numerical
Analysis 49(4).
"""

import numpy as np
from numpy import ndarray


class Anderson:
    """Mixes the last few iterates so that their steps cancel as nearly as they can."""

    def __init__(
        self, memory: int, point_size: int, step_size: int, dtype: type | np.dtype = float
    ) -> None:
        self._point_changes = np.empty((memory, point_size), dtype)
        self._step_changes = np.empty((memory, step_size), dtype)
        self._gram = np.empty((memory, memory))
        self._overlaps = np.zeros(memory)
        self.forget()

    def forget(self) -> None:
        """Start afresh, as is needed when the iteration itself changes."""
        self._last: tuple[ndarray, ndarray] | None = None
        self._count = 0
        self._shortest = np.inf

    def next(self, point: ndarray, step: ndarray) -> ndarray:
        """Where to go instead of ``point``, which the plain iteration reached by ``step``."""
        length = float(np.linalg.norm(step))
        if self._last is not None and self._count and length > 2 * self._shortest:
            # The last mixture did harm, so go back to the plain point that it replaced.
            point = self._last[0]
            self.forget()
            return point
        last, self._last = self._last, (point, step)
        self._shortest = min(self._shortest, length)
        if last is None:
            return point
        slot = self._count % len(self._gram)
        self._count += 1
        used = min(self._count, len(self._gram))
        np.subtract(point, last[0], out=self._point_changes[slot])
        change = np.subtract(step, last[1], out=self._step_changes[slot])
        products = self._step_changes[:used] @ change
        self._gram[slot, :used] = self._gram[:used, slot] = products
        self._overlaps[:used] += products
        self._overlaps[slot] = change @ step
        gram = self._gram[:used, :used]
        damping = 1e-8 * (np.trace(gram) + length**2) + np.finfo(float).tiny
        weights = np.linalg.solve(gram + damping * np.eye(used), self._overlaps[:used])
        return point - weights.astype(point.dtype) @ self._point_changes[:used]
