"""Test accuracy against rounds of the paper's ADMM, and at the certified optimum.

``python -m elsr.study.rounds`` writes the committed curves for Yale B.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import inf

import numpy as np
import pandas as pd
from numpy import ndarray

from elsr import admm
from elsr.certificate import Problem
from elsr.datasets import Dataset, load_dataset
from elsr.estimators.lrsr_elsr import LRSReLSR
from elsr.estimators.projection import ProjectionClassifier, ZeroWeightsWarning
from elsr.neighbours import unit_rows
from elsr.paths import COMMITTED_STUDY
from elsr.ridge import eigenbasis, shared_factorisations
from elsr.splits import largest_per_class, split, subsample

Penalties = tuple[float, float, float]

YALEB_CURVES = COMMITTED_STUDY / "yaleb_rounds.csv"
YALEB_PER_CLASS = 10
YALEB_PENALTIES = [(0.1, 10.0, 0.1), (0.01, 10.0, 0.01), (0.001, 10.0, 0.001)]
CHECKPOINTS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
# Low enough that the rounds never freeze. The customary μ stays below it for 49 rounds.
SMALL_MU_MAX = 0.1

_MOST_CLASSES = 100
_MOST_TRAINING_SAMPLES = 1000
_MOST_TARGET_ENTRIES = 15_000
_MOST_TEST_SAMPLES = 5000


@dataclass(frozen=True)
class Split:
    """Training and test samples, a sample a row, and a sentence on how they were chosen."""

    X_train: ndarray
    y_train: ndarray
    X_test: ndarray
    y_test: ndarray
    description: str


def small_split(dataset: Dataset, per_class: int, seed: int | Sequence[int]) -> Split:
    """``per_class`` training samples a class, or as many as keep a thousand rounds quick."""
    classes = np.unique(dataset.y)
    rows = np.flatnonzero(np.isin(dataset.y, classes[:_MOST_CLASSES]))
    y, is_test = dataset.y[rows], None if dataset.is_test is None else dataset.is_test[rows]
    c = min(len(classes), _MOST_CLASSES)
    quick = max(2, min(_MOST_TRAINING_SAMPLES // c, _MOST_TARGET_ENTRIES // c**2))
    spare = largest_per_class(y, is_test)
    taken = min(per_class, quick, spare)
    train, test = split(y, taken, seed, is_test)
    train, test = rows[train], rows[test[subsample(y[test], _MOST_TEST_SAMPLES, seed)]]
    which = f"the first {c} of {len(classes):,}" if c < len(classes) else f"the {c}"
    description = (
        f"We train on {taken} from each of {which} classes, {len(train):,} samples in all, "
        f"and test on {len(test):,} others."
    )
    if taken < per_class:
        reason = "the smallest class can spare" if taken == spare else "keeps this notebook quick"
        description += f" ({per_class} a class is more than {reason}.)"
    X, y = dataset.X, dataset.y
    return Split(X[train], y[train], X[test], y[test], description)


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


if __name__ == "__main__":
    main()
