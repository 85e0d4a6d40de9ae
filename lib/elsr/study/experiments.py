"""The five experiments: which methods and settings each runs, and on which trials."""

import json
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import inf

import numpy as np
import pandas as pd

from elsr.datasets import Dataset
from elsr.study import corruption
from elsr.study.fitting import Job
from elsr.study.methods import BUILT_IN, LRSR_SETTINGS, PAPERS, READINGS, WITHOUT_E
from elsr.study.settings import Method, Setting, expand
from elsr.study.tables import validated, with_settings
from elsr.study.trials import Trial

EXPERIMENTS = ("benchmark", "curves", "pairs", "ablation", "corruption")
# These take settings from another experiment's validation accuracies.
BUILDS_ON = {"pairs": "curves", "ablation": "benchmark"}
# The paper studies its parameters on Yale B alone, and we test corruption there too.
ON_YALEB_ALONE = ("curves", "pairs", "corruption")

LAMBDAS = ("lambda1", "lambda2", "lambda3")
PAIRS = list(combinations(LAMBDAS, 2))
PAPERS_VALUES = (1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0)
_SCALES = {"unit_norm": [True, False]}
# The value of each λ that takes its term out of the objective.
ABSENT = {"lambda1": 0.0, "lambda2": inf, "lambda3": 0.0}


def _readings(settings: list[Setting]) -> list[Method]:
    return [Method(name, model, settings) for name, model in READINGS.items()]


def methods_of(experiment: str) -> list[Method]:
    """The methods of an experiment, each with every setting that it may be given there."""
    ones = dict.fromkeys(LAMBDAS, 1.0)
    if experiment == "curves":
        return _readings(expand([ones | {name: PAPERS_VALUES} | _SCALES for name in LAMBDAS]))
    if experiment == "pairs":
        return _readings(expand(dict.fromkeys(LAMBDAS, PAPERS_VALUES) | _SCALES))
    if experiment == "ablation":
        return _readings(expand([one for full in LRSR_SETTINGS for one in _with_ablations(full)]))
    if experiment == "corruption":
        # Twelve settings a side. Without E all go to λ₁, which a small λ₂ can otherwise imitate.
        with_e = {"lambda1": [3e-4, 3e-3, 0.01, 0.03], "lambda2": [0.03, 0.1, 0.3], "lambda3": 0.01}
        finely = [float(f"{value:.1g}") for value in np.logspace(-4, 0, 12)]
        without_e = {"lambda1": finely, "lambda2": inf, "lambda3": 0.01}
        return [
            Method(PAPERS, READINGS[PAPERS], expand(with_e)),
            Method(WITHOUT_E, READINGS[PAPERS], expand(without_e)),
            BUILT_IN["LSR"],
        ]
    return list(BUILT_IN.values())


def curve(curves: pd.DataFrame, name: str) -> pd.DataFrame:
    """Of rows with their settings as columns, those where one λ varies and the others are 1."""
    others = [other for other in LAMBDAS if other != name]
    return curves[(curves[others] == 1).all(axis=1)]


def best_values(results: pd.DataFrame, dataset: str, method: str, unit_norm: bool) -> Setting:
    """Where each single-parameter curve peaks on validation data; of equals, the nearest to 1."""
    rows = results.query("experiment == 'curves' and dataset == @dataset and method == @method")
    rows = with_settings(rows).query("unit_norm == @unit_norm")
    best = {}
    for name in LAMBDAS:
        means = curve(rows, name).groupby(name).validation_accuracy.mean().round(9).fillna(0)
        best[name] = min(means.index[means == means.max()], key=lambda value: abs(np.log(value)))
    return best


def _pair_settings(results: pd.DataFrame, dataset: str, method: str) -> list[Setting]:
    """All three pairs at unit norm; on unscaled data, the one that the paper gives a range for."""
    grids = []
    for unit_norm, pairs in ((True, PAIRS), (False, PAIRS[:1])):
        fixed = best_values(results, dataset, method, unit_norm) | {"unit_norm": unit_norm}
        grids += [fixed | dict.fromkeys(pair, PAPERS_VALUES) for pair in pairs]
    return expand(grids)


def _with_ablations(full: Setting) -> list[Setting]:
    return [full, *(full | {name: ABSENT[name]} for name in LAMBDAS)]


def trials_of(experiment: str, dataset: Dataset, sizes: Sequence[int], repeats: int) -> list[Trial]:
    """The benchmark takes every size, the ablation the largest, and the others the smallest."""
    if experiment != "benchmark":
        sizes = [max(sizes) if experiment == "ablation" else min(sizes)]
    conditions = [("none", 0.0)]
    if experiment == "corruption":
        kinds = [kind for kind in corruption.KINDS if kind != "block" or dataset.image_shape]
        conditions += [(kind, level) for kind in kinds for level in corruption.LEVELS]
    return [
        Trial(experiment, dataset.name, int(size), repeat, *condition)
        for repeat in range(repeats)
        for size in sizes
        for condition in conditions
    ]


def jobs_of(trials: list[Trial], methods: list[Method], results: pd.DataFrame) -> Iterator[Job]:
    """The work on one experiment's trials of one data set, given the results so far."""
    experiment, dataset = trials[0].experiment, trials[0].dataset
    if experiment == "pairs":
        grids = {method.name: _pair_settings(results, dataset, method.name) for method in methods}
        yield from (Job(t, m, grids[m.name], validate=False) for t in trials for m in methods)
    elif experiment == "ablation":
        benchmark = results.query("experiment == 'benchmark' and dataset == @dataset")
        chosen = validated(benchmark).set_index(["per_class", "repeat", "method"]).setting
        for trial, method in product(trials, methods):
            if full := chosen.get((trial.per_class, trial.repeat, method.name)):
                yield Job(trial, method, _with_ablations(json.loads(full)), validate=False)
    else:
        yield from (Job(trial, method, method.settings) for trial in trials for method in methods)
