"""Check a step of ADMM against a general-purpose minimiser."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.optimize import minimize

from elsr.core.admm import Round
from elsr.core.prox import one_hot


def scipy_agrees(
    cost: Callable[[Round], float],
    before: Round,
    name: str,
    answer: ndarray,
    margin_for: ndarray | None = None,
) -> bool:
    """Whether SciPy, minimising ``cost`` over the one matrix ``name``, arrives at ``answer``.

    It starts from ``before``, and entries must agree to within 0.001. With the classes
    ``margin_for``, each column's true class is constrained to lead its rivals by 1.
    """

    def cost_of(entries: ndarray) -> float:
        change: dict[str, Any] = {name: entries.reshape(answer.shape)}
        return cost(before._replace(**change))

    constraints = []
    if (y := margin_for) is not None:

        def spare_margin(entries: ndarray) -> ndarray:
            H = entries.reshape(answer.shape)
            return (H[y, np.arange(len(y))] - H - 1)[one_hot(y) == 0]

        constraints = [{"type": "ineq", "fun": spare_margin}]
    start, options = getattr(before, name).ravel(), {"ftol": 1e-13, "maxiter": 500}
    found = minimize(cost_of, start, method="SLSQP", constraints=constraints, options=options)
    return bool(np.abs(found.x - answer.ravel()).max() < 1e-3)
