"""Chapter 4's comparison of fixed, dragged and learnt targets over the ridge penalty."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from elsr.core.neighbours import unit_rows
from elsr.datasets import Dataset
from elsr.datasets.small_split import Split, small_split
from elsr.datasets.splits import hold_out
from elsr.models.baselines.dlsr import DLSR
from elsr.models.baselines.lsr import LSR
from elsr.models.baselines.relsr import ReLSR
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


def _rows(part: Split, seed: int) -> list[dict[str, object]]:
    # Scaled once here, so that the 42 fits and predictions need not each do it.
    X, y, X_test = unit_rows(part.X_train), part.y_train, unit_rows(part.X_test)
    kept, held = hold_out(y, 0.25, seed)
    rows = []
    with shared_factorisations():
        for name, method in METHODS.items():
            for penalty in PENALTIES:
                model = method(penalty, unit_norm=False)
                validation = np.mean(model.fit(X[kept], y[kept]).predict(X[held]) == y[held])
                test = np.mean(model.fit(X, y).predict(X_test) == part.y_test)
                row = {
                    "method": name,
                    "penalty": penalty,
                    "weight_norm": np.linalg.norm(model.coef_),
                }
                rows.append(row | {"validation": 100 * validation, "test": 100 * test})
    return rows


def sweep_penalties(dataset: Dataset, per_class: int, repeats: int, seed: int) -> PenaltySweep:
    """Fit each method at each penalty, on ``repeats`` random splits."""
    if repeats < 1:
        raise ValueError(f"repeats must be at least 1; got {repeats}.")
    rows = []
    for repeat in range(repeats):
        # Choosing a penalty takes two samples per class: one to fit and one to validate.
        part = small_split(dataset, max(per_class, 2), [seed, repeat])
        rows += [row | {"repeat": repeat} for row in _rows(part, seed)]
    return PenaltySweep(dataset.name, part.description, repeats, pd.DataFrame(rows))
