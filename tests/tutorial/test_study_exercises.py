"""The checkers of chapters 7 and 8 name typical mistakes."""

import numpy as np
import pytest
from scipy import stats

from elsr.tutorial.exercises import WRONG, judge


def interval(d, ddof=1, quantile=None):
    half = (quantile or stats.t.ppf(0.975, len(d) - 1)) * d.std(ddof=ddof) / len(d) ** 0.5
    return d.mean() - half, d.mean() + half


@pytest.mark.parametrize(
    ("number", "answer", "says"),
    [
        ("7.1", lambda validation, test: test.max(axis=1).mean(), "test accuracies choose"),
        ("7.1", lambda validation, test: validation.max(axis=1).mean(), "their test accuracy"),
        ("7.2", lambda rival, ours: interval(ours - rival), "sign"),
        ("7.2", lambda rival, ours: interval(rival - ours, ddof=0), "ddof"),
        ("7.2", lambda rival, ours: interval(rival - ours, quantile=1.96), "Student"),
        ("8.1", lambda a, b, c, factor: (a * factor, b, c * factor), "square"),
        ("8.1", lambda a, b, c, factor: (a / factor**2, b, c / factor), "must grow"),
        ("8.2", lambda R: np.linalg.norm(R, axis=0).max(), "column"),
    ],
)
def test_a_typical_mistake_is_named(number, answer, says):
    verdict = judge(number, answer)
    assert verdict.status == WRONG and says in verdict.message
