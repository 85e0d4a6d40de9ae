"""The study's splits as MATLAB files."""

from io import BytesIO
from itertools import zip_longest
from pathlib import Path

import numpy as np
from scipy.io import loadmat, savemat, whosmat

from elsr.files import write_files
from elsr.study.analysis.filenames import marked_stem, stems_of
from elsr.study.design.plan import Plan
from elsr.study.design.trials import rows_of


def _is_free(path: Path, name: str) -> bool:
    """Whether the file is absent, or is an earlier export of this data set's splits."""
    if not path.exists():
        return True
    try:
        variables = [variable for variable, *_ in whosmat(path)]
        # The first release did not store the name.
        stored = loadmat(path, variable_names=["name"]).get("name", [name])
    except Exception:
        return False
    return any(v.startswith("validation_") for v in variables) and "".join(stored) == name


def _path_for(folder: Path, name: str, stem: str) -> Path:
    for path in (folder / f"splits_{stem}.mat", folder / f"splits_{marked_stem(name)}.mat"):
        if _is_free(path, name):
            return path
    raise ValueError(f"{path} holds something other than the splits of {name}; move it away.")


def write_splits(plan: Plan, folder: Path) -> list[Path]:
    """One file per data set: name, X, y, and for each size N, train_N, validation_N and test_N.

    Those matrices have one row per repeat, of row numbers in X counted from 1. Validation rows are
    among the training rows. Where groups make one repeat shorter than another, it ends in zeros.
    """
    if "benchmark" not in plan.trials:
        raise ValueError("Splits are exported for the benchmark; the other experiments share them.")
    paths, stems = [], stems_of(dataset.name for dataset in plan.datasets)
    for dataset, trials in plan.trials["benchmark"]:
        indices: dict[str, list[np.ndarray]] = {}
        for trial in trials:
            rows = rows_of(dataset, trial.per_class, trial.repeat, plan.seed)
            parts = {
                "train": rows.train,
                "validation": rows.train[rows.validation],
                "test": rows.test,
            }
            for name, part in parts.items():
                indices.setdefault(f"{name}_{trial.per_class}", []).append(part + 1)
        y = dataset.y.astype(object) if dataset.y.dtype.kind == "U" else dataset.y
        paths.append(_path_for(folder, dataset.name, stems[dataset.name]))
        variables = {"name": dataset.name, "X": dataset.X, "y": y[:, None]}
        for name, its in indices.items():
            variables[name] = np.transpose([*zip_longest(*its, fillvalue=0)])
        savemat(content := BytesIO(), variables, do_compression=True)
        write_files(folder, {paths[-1].name: content.getvalue()}, updates=True)
    return paths
