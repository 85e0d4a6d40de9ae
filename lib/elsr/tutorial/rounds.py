"""Test accuracy against rounds of the paper's ADMM, and at the certified optimum.

``python -m elsr.study.rounds`` writes the committed curves for Yale B.
"""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf

import numpy as np
import pandas as pd
from numpy import ndarray

from elsr.core import admm
from elsr.core.certificate import Problem
from elsr.core.neighbours import unit_rows
from elsr.datasets import Dataset, load_dataset
from elsr.datasets.small_split import Split, small_split
from elsr.models.factorisations import eigenbasis, shared_factorisations
from elsr.models.lrsr_elsr import LRSReLSR
from elsr.models.projection import ProjectionClassifier, ZeroWeightsWarning
from elsr.paths import COMMITTED_STUDY

Penalties = tuple[float, float, float]

YALEB_CURVES = COMMITTED_STUDY / "yaleb_rounds.csv"
YALEB_PER_CLASS = 10
YALEB_PENALTIES = [(0.1, 10.0, 0.1), (0.01, 10.0, 0.01), (0.001, 10.0, 0.001)]
CHECKPOINTS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
# Low enough that the rounds never freeze. The customary μ stays below it for 49 rounds.
SMALL_MU_MAX = 0.1


class _GivenWeights(ProjectionClassifier):
    """The family's rule of classification, around a W found elsewhere."""

    _penalties = "lambda3"
    unit_norm = True
    rule = "nn"

    def __init__(self, W: ndarray) -> None:
        self.W = W

    def _check_settings(self) -> None:
        pass

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        return self.W


def _fits(
    part: Split, penalties: Penalties, checkpoints: Sequence[int]
) -> Iterator[tuple[float, float, ProjectionClassifier]]:
    """The rounds, objective and classifier at the optimum, and then at each checkpoint."""
    best = LRSReLSR(*penalties, solver="certified", tol=1e-6).fit(part.X_train, part.y_train)
    yield inf, best.objective_, best
    basis = eigenbasis(unit_rows(part.X_train).T)
    y = np.searchsorted(best.classes_, part.y_train)
    rounds = admm.rounds(Problem(basis.X, basis.eigenvalues, y, *penalties), mu_max=SMALL_MU_MAX)
    for number, state in enumerate(islice(rounds, max(checkpoints)), start=1):
        if number in checkpoints:
            model = _GivenWeights(basis.restore(state.W)).fit(part.X_train, part.y_train)
            yield number, state.objective, model


def accuracy_by_round(
    part: Split, settings: Sequence[Penalties], checkpoints: Sequence[int] = CHECKPOINTS
) -> pd.DataFrame:
    """A row for each setting of (λ₁, λ₂, λ₃) and checkpoint. ``rounds=inf`` is the optimum."""
    with shared_factorisations(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ZeroWeightsWarning)
        rows = [
            (*penalties, rounds, objective, model.score(part.X_test, part.y_test))
            for penalties in settings
            for rounds, objective, model in _fits(part, penalties, checkpoints)
        ]
    columns = ["lambda1", "lambda2", "lambda3", "rounds", "objective", "test_accuracy"]
    return pd.DataFrame(rows, columns=columns)


def yaleb_split(yaleb: Dataset, repeat: int) -> Split:
    """One of the study's ten splits at the smallest size."""
    return small_split(yaleb, YALEB_PER_CLASS, [0, YALEB_PER_CLASS, repeat])


def main() -> None:
    yaleb = load_dataset("yaleb")
    curves = {i: accuracy_by_round(yaleb_split(yaleb, i), YALEB_PENALTIES) for i in range(10)}
    table = pd.concat(curves, names=["repeat"]).droplevel(1)
    YALEB_CURVES.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(YALEB_CURVES, float_format="%.6g", lineterminator="\n")
