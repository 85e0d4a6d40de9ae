"""Keep a folder's rows to one version of each data set and method, and join committed rows."""

from dataclasses import astuple
from typing import Any

import pandas as pd

from elsr.paths import COMMITTED_STUDY
from elsr.study.plan import Plan
from elsr.study.store import KEY, TRIAL, Store, read_manifest, read_results


def _is_same_method(entry: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(entry.get(key) == other.get(key) for key in ("estimator", "grid_digest"))


def _record_data(plan: Plan, store: Store) -> None:
    for dataset in plan.datasets:
        entry = {
            "digest": dataset.digest,
            "samples": len(dataset.y),
            "features": dataset.X.shape[1],
        }
        if store.manifest["datasets"].setdefault(dataset.name, entry)["digest"] != entry["digest"]:
            raise ValueError(
                f"{store.folder} holds results of other data called {dataset.name}. "
                "Choose another folder, or rename the data."
            )


def _discard_redone(plan: Plan, store: Store) -> pd.DataFrame:
    """The rows that stay. A method that is as it was loses only the trials that will be rerun."""
    results = store.results
    stale = pd.Series(False, results.index)
    for experiment, methods in plan.methods.items():
        recorded = store.manifest["methods"].setdefault(experiment, {})
        for method in methods:
            its_rows = (results.experiment == experiment) & (results.method == method.name)
            entry = method.describe()
            is_changed = its_rows.any() and not _is_same_method(
                entry, recorded.get(method.name, {})
            )
            if is_changed and method.name not in plan.redo:
                raise ValueError(
                    f"{store.folder} holds results of {method.name} with other settings. Choose "
                    f"another folder, or discard them with --redo {method.name} (redo= in Python)."
                )
            if method.name in plan.redo:
                stale |= its_rows & (is_changed | _in_plan(plan, results))
            recorded[method.name] = entry
    return results[~stale]


def _in_plan(plan: Plan, results: pd.DataFrame) -> pd.Series:
    parts = [trials for listed in plan.trials.values() for _, trials in listed]
    planned = {astuple(trial) for trials in parts for trial in trials}
    trials = results[TRIAL].itertuples(index=False, name=None)
    return pd.Series([trial in planned for trial in trials], results.index, dtype=bool)


def _committed_rows(plan: Plan, store: Store) -> pd.DataFrame:
    """The committed benchmark rows that came from the same data, splits and methods."""
    theirs, ours = read_manifest(COMMITTED_STUDY), store.manifest
    same_data = [
        name for name, entry in ours["datasets"].items() if entry == theirs["datasets"].get(name)
    ]
    if not same_data or theirs["seed"] != plan.seed:
        return store.results[:0]
    recorded = ours["methods"]["benchmark"]
    same_methods = [
        name
        for name, entry in theirs["methods"]["benchmark"].items()
        if _is_same_method(entry, recorded.setdefault(name, entry)) and name not in plan.redo
    ]
    ours["environments"] += [e for e in theirs["environments"] if e not in ours["environments"]]
    rows = read_results(COMMITTED_STUDY).query("experiment == 'benchmark'")
    return rows[
        rows.dataset.isin(same_data) & rows.method.isin(same_methods) & _in_plan(plan, rows)
    ]


def admit(plan: Plan, store: Store) -> None:
    """Refuse a plan that would mix unlike rows; otherwise make the folder ready for it."""
    _record_data(plan, store)
    kept = _discard_redone(plan, store)
    joined = _committed_rows(plan, store) if plan.has_own_method else kept[:0]
    # In this order, no row is ever on disk under a manifest that describes something else.
    if len(kept) < len(store.results):
        store.save_results(kept)
    store.save_manifest()
    store.save_results(pd.concat([kept, joined]).drop_duplicates(KEY))
