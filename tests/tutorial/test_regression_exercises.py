"""The checkers of chapters 4 to 6 accept other right answers, and name typical mistakes.

A mistake is made by editing the chapter's own solution, as a student might have typed it.
"""

from functools import cache

import jupytext
import numpy as np
import pytest
from scipy.optimize import brentq

from elsr import paths
from elsr.core import prox
from elsr.tutorial.exercises import RIGHT, WRONG, judge
from notebook_solutions import solutions


@cache
def chapter_solutions(chapter):
    [script] = paths.NOTEBOOKS.glob(f"0{chapter}_*.py")
    return solutions(jupytext.read(script))


def verdict_after(number, old, new):
    verdicts = {}
    names = {"np": np, "prox": prox}
    names["check"] = lambda number, answer: verdicts.update({number: judge(number, answer)})
    for code in chapter_solutions(number[0]):
        if f'check("{number}"' in code:
            assert old in code
            exec(code.replace(old, new), names)
            return verdicts[number]
        exec(code, names | {"check": lambda *_: None}, names)


MISTAKES = [
    ("4.1", ").T", ")", "transpose"),
    ("4.1", " * np.eye(len(X))", "", "every entry"),
    ("4.1", " + lam * np.eye(len(X))", "", "missing"),
    ("4.1", "X @ X.T", "X.T @ X", "raised ValueError"),
    ("4.2", "Y + directions * M", "M", "That is M"),
    ("4.2", "Y + directions * M", "Y + M", "go down"),
    ("4.2", "np.maximum(directions * (S - Y), 0)", "directions * (S - Y)", "clip"),
    ("4.2", "np.maximum", "np.minimum", "harmful"),
    ("4.3", "t = np.minimum(s, s[y] + rise - 1)", "t = 0 * s + s[y] + rise - 1", "should stay"),
    ("4.3", "t[y] = s[y] + rise", "pass", "came down with"),
    ("4.3", "delta**2 + ", "1e9 * delta**2 + ", "Only the rivals"),
    ("4.4", "axis=1", "axis=0", "columns"),
    ("4.4", "np.abs(Z).sum()", "np.linalg.norm(Z, 1)", "column sum"),
    ("4.4", "singular_values.sum()", "singular_values[0]", "largest"),
    ("5.1", "- C", "+ C", "C has the wrong sign"),
    ("5.1", "(H + E)", "(H - E)", "E has the wrong sign"),
    ("5.1", "mu * A @ B", "A @ B", "multiplied by μ"),
    ("5.1", "(lambda1 + mu)", "lambda1", "μ is missing"),
    ("5.1", " * np.eye(len(X))", "", "every entry"),
    ("5.2", "axis=1", "axis=0", "columns"),
    ("5.2", "np.maximum(lengths, lambda2)", "lengths", "reversed"),
    ("5.2", "W @ X - H", "H - W @ X", "sign"),
    ("5.2", ", axis=1, keepdims=True", "", "whole matrix"),
    (
        "5.2",
        "(1 - lambda2 / np.maximum(lengths, lambda2))",
        "np.maximum(lengths - lambda2, 0) / lengths",
        "row of zeros",
    ),
    ("5.3", "(C + mu * W)", "(mu * W - C)", "C has the wrong sign"),
    ("5.3", "(C + mu * W)", "(C + W)", "W must be multiplied"),
    ("5.3", "(C + mu * W)", "(C / mu + W)", "too small"),
    ("5.3", "mu * B @ B.T", "B @ B.T", "μ is missing"),
    ("5.4", "(C + mu * W)", "(mu * (C + W))", "W alone"),
    ("5.4", " * np.eye(A.shape[1])", "", "every entry"),
    ("5.4", "A.T @ A", "A @ A.T", "raised ValueError"),
    ("5.5", "W @ X - E", "W @ X + E", "E has the wrong sign"),
    ("5.5", "W @ X - E", "W @ X", "E is missing"),
    ("5.5", "max(0, ", "(", "cannot be negative"),
    ("5.5", "np.arange(2, len(s) + 1)", "np.arange(1, len(s))", "p + 1"),
    ("5.6", "C + mu", "C - mu", "sign"),
    ("5.6", "C + mu", "C + rho * mu", "old μ"),
    ("5.6", "min(rho * mu, mu_max)", "rho * mu", "stop growing"),
    ("5.6", "min(", "max(", "smaller"),
    ("5.6", ", min(rho * mu, mu_max)", "", "two things"),
    ("5.7", "C, mu = my_C", "C, _ = my_C", "never grows"),
    ("5.7", "H = my_H", "my_H", "Step 5"),
    ("5.7", "range(iterations)", "range(1, iterations)", "too few"),
    ("6.1", "mu * np", "np", "Multiply"),
    ("6.1", "np.linalg.norm(W - AB)", "W - AB", "not the matrix"),
    ("6.2", "/ (2 * lambda1)", "/ 2 * lambda1", "In Python"),
    ("6.2", "np.maximum(sigma - lambda3, 0)", "(sigma - lambda3)", "maximum"),
    ("6.2", "D @ X.T", "D", "not those of D"),
    ("6.2", "2 - D[", "2 + D[", "wrong sign"),
    ("6.3", "1 / len(Y) - Y", "-Y", "not Y"),
    ("6.3", ".max()", ".sum()", "Only the largest"),
]


@pytest.mark.parametrize(("number", "old", "new", "says"), MISTAKES)
def test_a_typical_mistake_is_named(number, old, new, says):
    verdict = verdict_after(number, old, new)
    assert verdict.status == WRONG
    assert says in verdict.message


def ridge_by_samples(X, T, lam):
    return T @ np.linalg.inv(X.T @ X + lam * np.eye(X.shape[1])) @ X.T


def target_by_root(s, y):
    v = np.delete(s, y) + 1 - s[y]
    top = s[y] + brentq(lambda rise: rise - v[v > rise].sum() + rise * np.sum(v > rise), -1, 99)
    return [top if i == y else min(score, top - 1) for i, score in enumerate(s)]


def weights_by_stacking(X, H, E, A, B, C, lambda1, mu):
    root = np.sqrt(lambda1 + mu)
    design = np.hstack([X, root * np.eye(len(X))])
    return np.linalg.lstsq(design.T, np.hstack([H + E, (mu * A @ B - C) / root]).T)[0].T


def noise_in_place(W, X, H, lambda2):
    H -= W @ X
    for row in H:
        length = np.linalg.norm(row)
        row *= lambda2 / length - 1 if length > lambda2 else 0
    return H


OTHER_ANSWERS = [
    ("4.1", ridge_by_samples),
    ("4.2", lambda S, Y: np.where(Y == 1, S.clip(1), S.clip(None, 0))),
    ("4.3", target_by_root),
    ("4.4", lambda Z: [abs(Z).sum(), sum(map(np.linalg.norm, Z)), np.linalg.norm(Z, "nuc")]),
    ("5.1", weights_by_stacking),
    ("5.2", noise_in_place),
    ("5.3", lambda W, B, C, lambda3, mu: ridge_by_samples(B, W + C / mu, lambda3 / mu)),
    ("5.4", lambda W, A, C, lambda3, mu: ridge_by_samples(A.T, (W + C / mu).T, lambda3 / mu).T),
    ("5.5", lambda W, X, E, y: np.transpose(list(map(target_by_root, (W @ X - E).T, y)))),
    ("5.6", lambda W, A, B, C, mu, rho, top: [C - mu * (A @ B - W), np.clip(rho * mu, 0, top)]),
    (
        "6.1",
        lambda W, AB, old, mu: np.sqrt([((W - AB) ** 2).sum(), ((mu * (old - AB)) ** 2).sum()]),
    ),
    ("6.3", lambda X, y: np.linalg.norm(X @ (prox.one_hot(y) - 1 / (y.max() + 1)).T, 2)),
]


@pytest.mark.parametrize(("number", "answer"), OTHER_ANSWERS)
def test_another_right_answer_is_accepted(number, answer):
    verdict = judge(number, answer)
    assert verdict.status == RIGHT, verdict.message
