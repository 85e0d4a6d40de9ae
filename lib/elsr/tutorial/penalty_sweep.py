"""Chapter 4's comparison of fixed, dragged and learnt targets over the ridge penalty."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from elsr.datasets import Dataset
from elsr.datasets.small_split import Split, small_split
from elsr.datasets.splits import hold_out
from elsr.models.baselines.dlsr import DLSR
from elsr.models.baselines.lsr import LSR
from elsr.models.baselines.relsr import ReLSR
from elsr.models.batch import fit_together, predict_together
from elsr.models.factorisations import shared_factorisations

METHODS = {"LSR": LSR, "DLSR": DLSR, "ReLSR": ReLSR}
PENALTIES = (0.0001, 0.001, 0.01, 0.1, 1, 10, 100)


@dataclass(frozen=True, eq=False)
class PenaltySweep:
    """The results, with all that a sentence about them needs.

    ``rows`` has the columns method, repeat, penalty, validation and test (accuracies in percent)
    and weight_norm.
    """

    data_name: str
    description: str
    repeats: int
    rows: pd.DataFrame

    def mean(self, column: str) -> pd.DataFrame:
        """A column's mean over the splits, with one row per penalty and one column per method."""
        return self.rows.pivot_table(column, index="penalty", columns="method")[list(METHODS)]

    def tuned(self) -> pd.DataFrame:
        """Each method's test accuracy when validation chooses the penalty on each split."""
        chosen = self.rows.loc[self.rows.groupby(["method", "repeat"])["validation"].idxmax()]
        return chosen.groupby("method")["test"].agg(["mean", "min", "max"]).loc[list(METHODS)]


def _accuracies(part: Split) -> pd.DataFrame:
    """The accuracy in percent, and the size of the weights, of each method at each penalty."""
    grids = {name: [method(penalty) for penalty in PENALTIES] for name, method in METHODS.items()}
    with shared_factorisations():
        for grid in grids.values():
            fit_together(grid, part.X_train, part.y_train)
    models = [model for grid in grids.values() for model in grid]
    guesses = predict_together(models, part.X_test)
    columns = {
        "test": [100 * np.mean(guess == part.y_test) for guess in guesses],
        "weight_norm": [np.linalg.norm(model.coef_) for model in models],
    }
    index = pd.MultiIndex.from_product([list(METHODS), PENALTIES], names=["method", "penalty"])
    return pd.DataFrame(columns, index)


def sweep_penalties(dataset: Dataset, per_class: int, repeats: int, seed: int) -> PenaltySweep:
    """Fit each method at each penalty, on ``repeats`` random splits."""
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1; got {repeats}.")
    tables = []
    for repeat in range(repeats):
        # Choosing a penalty takes two samples per class: one to fit and one to validate.
        part = small_split(dataset, max(per_class, 2), [seed, repeat])
        X, y = part.X_train, part.y_train
        kept, held = hold_out(y, 0.25, seed)
        validation = _accuracies(Split(X[kept], y[kept], X[held], y[held], ""))["test"]
        tables.append(_accuracies(part).assign(validation=validation, repeat=repeat))
    return PenaltySweep(dataset.name, part.description, repeats, pd.concat(tables).reset_index())
