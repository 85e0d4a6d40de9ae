"""The study as notebooks run it: parameters that arrive as text, and work that stays small."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from elsr.core.neighbours import unit_rows
from elsr.datasets import NAMES, Dataset, load_for_comparison
from elsr.datasets.budget import Budget
from elsr.datasets.splits import largest_per_class
from elsr.study.experiments import EXPERIMENTS
from elsr.study.plan import Plan, make_plan
from elsr.study.settings import as_json, parse_grid
from elsr.study.tables import validated
from elsr.study.trials import rows_of

_BUDGET = Budget()


def cut_down(dataset: Dataset, per_class: int, seed: int) -> tuple[Dataset, int]:
    """A part of the data, and a training size, on which a study takes seconds."""
    if len(dataset.y) > _BUDGET.rows:
        rows = _BUDGET.sample(dataset.y, seed)
        # A rare class keeps enough rows to fit, validate and test.
        rare = [np.flatnonzero(dataset.y == label)[:3] for label in np.unique(dataset.y)]
        rows = np.union1d(rows, np.concatenate(rare))
        X, y, name = dataset.X[rows], dataset.y[rows], f"a sample of {dataset.name}"
        dataset = replace(dataset, X=X, y=y, is_test=None, name=name)
    affordable = _BUDGET.per_class(len(np.unique(dataset.y)))
    most = largest_per_class(dataset.y, dataset.is_test)
    leaving_a_third = most if dataset.is_test is not None else 2 * (most + 1) // 3
    return dataset, max(2, min(per_class, affordable, leaving_a_third))


def _items(value: Any) -> list[str]:
    """papermill hands a list over as text, with commas between its items."""
    if value is None or value == "all":
        return []
    parts = value if isinstance(value, list | tuple) else str(value).strip("[]").split(",")
    return [item for part in parts if (item := str(part).strip(" '\""))]


def plan_from_parameters(
    *,
    data: str,
    methods: Any,
    grid: Any,
    per_class: Any,
    repeats: int,
    experiments: Any,
    seed: int,
    redo: Any,
    out: Any,
    **reading: Any,
) -> Plan:
    """Notebook 7's study. One that is not kept in a folder is cut down; a kept one never is."""
    sources: Any = _items(data) if set(_items(data)) <= set(NAMES) else [data]
    if not all(size.isdigit() for size in _items(per_class)):
        raise ValueError(f"per_class must be whole numbers with commas between; got {per_class!r}.")
    sizes = [int(size) for size in _items(per_class)]
    if out is None and len(sources) == len(sizes) == 1:
        dataset, size = cut_down(load_for_comparison(data, **reading), sizes[0], seed)
        sources, sizes = [dataset], [size]
    grids = [] if grid is None else [parse_grid(grid) if isinstance(grid, str) else grid]
    # The notebook goes on to show the benchmark, so that always runs.
    named, asked = _items(methods), ["benchmark", *(_items(experiments) or EXPERIMENTS)]
    return make_plan(sources, named, sizes, repeats, asked, seed, _items(redo), grids, **reading)


def predictions(plan: Plan, rows: pd.DataFrame, name: str) -> tuple[ndarray, ndarray]:
    """The true and predicted test labels of one method's first validated fit in ``rows``."""
    dataset = plan.datasets[0]
    (method,) = [method for method in plan.methods["benchmark"] if method.name == name]
    chosen = validated(rows[rows.method == name])
    if chosen.empty:
        raise ValueError(f"Every fit of {name} failed: {rows.message[rows.method == name].iloc[0]}")
    row = chosen.iloc[0]
    (setting,) = [setting for setting in method.settings if as_json(setting) == row.setting]
    split = rows_of(dataset.y, dataset.is_test, row.per_class, row["repeat"], plan.seed)
    X = unit_rows(dataset.X) if method.needs_unit_rows else dataset.X
    model = method.build(setting, int(row["repeat"])).fit(X[split.train], dataset.y[split.train])
    return dataset.y[split.test], model.predict(X[split.test])
