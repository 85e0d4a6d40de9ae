"""Chapter 9's checkers accept other right answers, and name typical mistakes."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, precision_score

from elsr.tutorial.exercises import RIGHT, WRONG, judge

ROOT = np.sqrt(2)


def features(linear=ROOT, mixed=ROOT, constant=1):
    return lambda x: [constant, *(linear * x), *x**2, mixed * x[0] * x[1]]


def coefficients(s, V, t, lam):
    return V @ (V.T @ t / (s + lam))


def divided_by(diagonal):
    return lambda s, V, t, lam: coefficients(s, V, t, lam) / diagonal(V, 1 / (s + lam))


def recalls(truth, predicted, classes):
    return [np.mean(predicted[truth == label] == label) for label in classes]


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("9.1", balanced_accuracy_score),
        ("9.2", lambda x: np.outer([1, *x], [1, *x]).ravel()),
        ("9.3", divided_by(lambda V, inverse: np.diag(V * inverse @ V.T))),
    ],
)
def test_another_right_answer_is_accepted(number, answer):
    assert judge(number, answer).status == RIGHT


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize(
    ("number", "answer", "words"),
    [
        ("9.1", lambda y, p: np.mean(y == p), "plain accuracy"),
        ("9.1", lambda y, p: precision_score(y, p, average="macro"), "precision"),
        ("9.1", lambda y, p: 100 * balanced_accuracy_score(y, p), "percentage"),
        ("9.1", lambda y, p: np.mean(recalls(y, p, range(len(set(y))))), "np.unique"),
        ("9.1", lambda y, p: np.mean(recalls(y, p, np.unique(p))), "never predicted"),
        ("9.2", features(1, 1), "wrong weights"),
        ("9.2", features(2, 2), "wrong weights"),
        ("9.2", features(mixed=1), "wrong weights"),
        ("9.2", features(constant=0), "constant feature"),
        ("9.2", features(mixed=0), "multiplies"),
        ("9.2", features(linear=0, constant=0), "two linear terms"),
        ("9.2", lambda x: (1 + x @ x) ** 2, "one-dimensional"),
        ("9.3", coefficients, "coefficients"),
        ("9.3", divided_by(lambda V, inverse: inverse), "eigenvalues of"),
        ("9.3", divided_by(lambda V, inverse: V.T**2 @ inverse), "along the rows"),
        ("9.3", divided_by(lambda V, inverse: V @ inverse), "square"),
        ("9.3", divided_by(lambda V, inverse: -(V**2) @ inverse), "sign"),
    ],
)
def test_a_typical_mistake_is_named(number, answer, words):
    verdict = judge(number, answer)
    assert verdict.status == WRONG and words in verdict.message, verdict
