"""Turn what a user asks for into checked lists of trials and methods, before anything runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from elsr.datasets import Dataset, load_for_comparison
from elsr.models import checks
from elsr.study.choice import resolve
from elsr.study.experiments import BUILDS_ON, EXPERIMENTS, ON_YALEB_ALONE, methods_of, trials_of
from elsr.study.methods import BUILT_IN
from elsr.study.settings import Method
from elsr.study.trials import PAPER_SIZES, Trial, check_size, sizes_for

MOST_REPEATS = 1000


@dataclass(frozen=True)
class Plan:
    """``trials`` and ``methods`` go by experiment, in the order in which those run."""

    datasets: list[Dataset]
    trials: dict[str, list[tuple[Dataset, list[Trial]]]]
    methods: dict[str, list[Method]]
    seed: int
    redo: list[str]

    @property
    def has_own_method(self) -> bool:
        benchmarked = self.methods.get("benchmark", [])
        return any(method is not BUILT_IN.get(method.name) for method in benchmarked)


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]


def _methods(experiments: list[str], chosen: list[Method]) -> dict[str, list[Method]]:
    """Chosen methods are the benchmark's; the other experiments keep those that they have."""
    names = [method.name for method in chosen]
    methods: dict[str, list[Method]] = {}
    for experiment in experiments:
        checks.one_of(EXPERIMENTS, experiment=experiment)
        its = [m for m in methods_of(experiment) if not names or m.name in names]
        methods[experiment] = chosen if chosen and experiment == "benchmark" else its
        if not methods[experiment]:
            raise ValueError(f"The {experiment} experiment does not run {' or '.join(names)}.")
        if (first := BUILDS_ON.get(experiment)) and first not in experiments:
            methods[first] = [m for m in methods_of(first) if m.name in {own.name for own in its}]
    return {experiment: methods[experiment] for experiment in EXPERIMENTS if experiment in methods}


def make_plan(
    data: Any,
    methods: Mapping[str, Any] | Sequence[str] | None,
    per_class: Any,
    repeats: int,
    experiments: Any,
    seed: int,
    redo: Any,
    grids: Sequence[Any] = (),
    **reading: Any,
) -> Plan:
    """The arguments are `run_study`'s; ``reading`` goes to the loader."""
    checks.counting(repeats=repeats)
    if repeats > MOST_REPEATS:
        raise ValueError(f"repeats may be at most {MOST_REPEATS}; got {repeats}.")
    if not (isinstance(seed, int) and 0 <= seed < 2**32):
        raise ValueError(f"seed must be a whole number from 0 to 2**32 - 1; got {seed!r}.")
    chosen = resolve(methods if isinstance(methods, Mapping) else _listed(methods), grids)
    sources = _listed(data)
    usual = ["benchmark"] if sources or chosen else list(EXPERIMENTS)
    by_experiment = _methods(_listed(experiments) or usual, chosen)

    names = {m.name.casefold(): m.name for listed in by_experiment.values() for m in listed}
    redone = [name.rpartition(":")[2] for name in _listed(redo)]
    if unknown := [name for name in redone if name.casefold() not in names]:
        raise ValueError(
            f"Cannot redo {unknown[0]}: this run has only {', '.join(names.values())}."
        )

    datasets = [
        source if isinstance(source, Dataset) else load_for_comparison(source, **reading)
        for source in sources or PAPER_SIZES
    ]
    sizes: dict[str, list[int]] = {}
    for dataset in datasets:
        if dataset.name in sizes:
            raise ValueError(f"Two data sets are both called {dataset.name}; rename one.")
        sizes[dataset.name] = list(dict.fromkeys(_listed(per_class) or sizes_for(dataset)))
        for size in sizes[dataset.name]:
            check_size(dataset, size)
    trials = {
        experiment: [
            (dataset, trials_of(experiment, dataset, sizes[dataset.name], repeats))
            for dataset in datasets
            if sources or dataset.name == "yaleb" or experiment not in ON_YALEB_ALONE
        ]
        for experiment in by_experiment
    }
    return Plan(datasets, trials, by_experiment, seed, [names[name.casefold()] for name in redone])
