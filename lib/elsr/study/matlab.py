"""The study's splits as MATLAB files."""

import re
from pathlib import Path

import numpy as np
from scipy.io import savemat

from elsr.study.plan import Plan
from elsr.study.trials import rows_of


def write_splits(plan: Plan, folder: Path) -> list[Path]:
    """A file a data set: X, y, and for each size N the matrices train_N, validation_N and test_N.

    Those have a row a repeat, of row numbers in X counted from 1. Validation rows are among the
    training rows.
    """
    if "benchmark" not in plan.trials:
        raise ValueError("Splits are exported for the benchmark; the other experiments share them.")
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for dataset, trials in plan.trials["benchmark"]:
        indices: dict[str, list[np.ndarray]] = {}
        for trial in trials:
            rows = rows_of(dataset.y, dataset.is_test, trial.per_class, trial.repeat, plan.seed)
            parts = {
                "train": rows.train,
                "validation": rows.train[rows.validation],
                "test": rows.test,
            }
            for name, part in parts.items():
                indices.setdefault(f"{name}_{trial.per_class}", []).append(part + 1)
        y = dataset.y.astype(object) if dataset.y.dtype.kind == "U" else dataset.y
        stem = re.sub(r"\W", "_", dataset.name)
        paths.append(folder / f"splits_{stem}.mat")
        savemat(paths[-1], {"X": dataset.X, "y": y[:, None]} | indices, do_compression=True)
    return paths
