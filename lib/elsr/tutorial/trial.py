"""One split and one setting of LRSR-eLSR, kept together for chapters 5 and 6.

The notebooks word each result from a `Trial`, never from their own variables. A cell that is run
again, or out of order, therefore cannot describe a result with settings that did not produce it.
"""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
from sklearn.exceptions import ConvergenceWarning

from elsr.core import admm, certified
from elsr.core.certificate import Problem, singular_values
from elsr.core.neighbours import nearest, unit_rows
from elsr.core.prox import one_hot, row_norms
from elsr.core.ridge import Eigenbasis
from elsr.datasets import Dataset
from elsr.datasets.small_split import Split
from elsr.models.factorisations import SharedFactorisations, eigenbasis, shared_factorisations
from elsr.models.lrsr_elsr import LRSReLSR
from elsr.models.projection import ProjectionClassifier, ZeroWeightsWarning

# Shares of the λ₃ that makes W zero. They crowd towards 1, where the rank falls.
_SHARES = np.array([0.001, 0.004, 0.02, 0.1, 0.2, 0.35, 0.6, 1.0])


@dataclass(frozen=True, eq=False)
class Trial:
    """A data set, a split of it, and the hyperparameters (λ₁, λ₂, λ₃)."""

    dataset: Dataset
    split: Split
    lambdas: tuple[float, float, float]
    _factorisations: SharedFactorisations = field(default_factory=SharedFactorisations, repr=False)

    @property
    def settings(self) -> str:
        """The hyperparameters, for a sentence."""
        return "λ₁ = {:g}, λ₂ = {:g} and λ₃ = {:g}".format(*self.lambdas).replace("inf", "∞")

    def fit(self, **changes: Any) -> LRSReLSR:
        """A new fitted model. The notebooks report a zero W or an open gap in their own words."""
        model = LRSReLSR(*self.lambdas).set_params(**changes)
        with shared_factorisations(self._factorisations), warnings.catch_warnings():
            warnings.simplefilter("ignore", ZeroWeightsWarning)
            warnings.simplefilter("ignore", ConvergenceWarning)
            return model.fit(self.split.X_train, self.split.y_train)

    @cached_property
    def model(self) -> LRSReLSR:
        """The fit after 30 iterations. It is shared, so use `fit` for a model to change."""
        return self.fit()

    def accuracy(self, model: ProjectionClassifier) -> float:
        """The share of the test samples that a fitted model classifies correctly."""
        return float(np.mean(model.predict(self.split.X_test) == self.split.y_test))

    @cached_property
    def basis(self) -> Eigenbasis:
        """The training samples at length 1, in the axes that make XXᵀ diagonal."""
        with shared_factorisations(self._factorisations):
            return eigenbasis(unit_rows(self.split.X_train).T)

    @cached_property
    def problem(self) -> Problem:
        """What the solvers in `elsr.core` take."""
        y = np.unique(self.split.y_train, return_inverse=True)[1]
        lambda1, lambda2, lambda3 = map(float, self.lambdas)
        return Problem(self.basis.X, self.basis.eigenvalues, y, lambda1, lambda2, lambda3)


def critical_lambda3(problem: Problem) -> float:
    """The least λ₃ at which the best W is zero, for classes of equal size."""
    Y = one_hot(problem.y)
    D = 1 / len(Y) - Y
    D *= min(1, problem.lambda2 / row_norms(D).max())
    return float(singular_values(D @ problem.X.T)[0])


def weights_as_lambda3_grows(trial: Trial) -> tuple[ndarray, ndarray, ndarray]:
    """Values of λ₃, and the W for each: at the optimum, and after 30 iterations.

    The weights are left in the rotated axes, which have the same singular values.
    """
    penalties = _SHARES * critical_lambda3(trial.problem)
    optimal, early = [], []
    for penalty in penalties:
        problem = replace(trial.problem, lambda3=penalty)
        for best in islice(certified.rounds(problem), 1000):
            if best.gap <= 1e-4:
                break
        *_, last = islice(admm.rounds(problem), 30)
        optimal.append(best.W)
        early.append(last.W)
    return penalties, np.array(optimal), np.array(early)


def reference_accuracies(trial: Trial) -> pd.Series:
    """The test accuracy of LRSR-eLSR, and of four simpler rules to compare it with."""
    split = trial.split
    models = {
        "LRSR-eLSR": trial.model,
        "LRSR-eLSR, by the largest score": trial.fit(rule="argmax"),
        "Ridge regression (iteration 1)": trial.fit(max_iter=1),
        "Ridge regression, with 10 × λ₁": trial.fit(max_iter=1, lambda1=10 * trial.lambdas[0]),
    }
    accuracies = {name: trial.accuracy(model) for name, model in models.items()}
    guesses = split.y_train[nearest(unit_rows(split.X_test), unit_rows(split.X_train))]
    accuracies["Nearest neighbour, with no W"] = float(np.mean(guesses == split.y_test))
    return pd.Series(accuracies)
