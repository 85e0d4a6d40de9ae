"""The checkers of chapter 8."""

from collections.abc import Callable
from typing import Any

import numpy as np

from elsr.core.prox import row_norms
from elsr.tutorial.exercises.compare import call, expect


def exercise_1(rescaled: Callable[..., Any]) -> None:
    mistakes = {
        "W gets smaller, so its penalties must grow, not shrink.": (2 / 49, 3, 5 / 7),
        "λ₁ multiplies the square of ‖W‖, so it needs the square of the factor.": (14, 3, 35),
        "The nuclear norm is not squared, so λ₃ needs the factor only once.": (98, 3, 245),
        "E is on the scale of the scores, which stay the same. Leave λ₂ as it is.": (98, 21, 35),
    }
    expect(call(rescaled, 2.0, 3.0, 5.0, 7.0), (98, 3, 35), mistakes)


def exercise_2(vanishing_point: Callable[..., Any]) -> None:
    R = np.random.RandomState(0).normal(size=(3, 8))
    mistakes = {
        "That is the longest column. Step 2 shortens rows.": row_norms(R.T).max(),
        "That makes only the shortest row vanish.": row_norms(R).min(),
        "That makes E vanish, but a smaller value does too.": np.linalg.norm(R),
        "That is the largest entry. Step 2 looks at the lengths of rows.": np.abs(R).max(),
    }
    expect(call(vanishing_point, R), row_norms(R).max(), mistakes)
