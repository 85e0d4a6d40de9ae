"""Replace some of a folder's rows, with no moment at which it lacks them or mixes old and new.

The new rows wait in the subfolder ``.redoing``. Once all are made they take the old ones' place,
and those move to ``earlier/1``, ``earlier/2`` and so on. Each subfolder is a study of its own.
"""

import shutil
import sys
from collections.abc import Container
from itertools import count
from typing import Any

import pandas as pd

from elsr.datasets.wording import counted, printable
from elsr.study.running.results_csv import TRIAL
from elsr.study.running.store import KEY, Store, as_results, keys_of

Entries = dict[str, dict[str, Any]]


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


class Revision:
    """A run's view of a folder. ``methods`` and ``datasets`` are its entries for the manifest.

    ``stale`` rows do not fit those entries, so all of them must go. ``redone`` rows fit, and go
    only where they are replaced.
    """

    def __init__(
        self,
        store: Store,
        methods: dict[str, Entries],
        datasets: Entries,
        stale: pd.DataFrame,
        redone: pd.DataFrame,
    ) -> None:
        self._store, self._methods, self._datasets = store, methods, datasets
        self._stale, self._redone = keys_of(stale), keys_of(redone)
        # The rows of these methods and data sets wait, and so do their entries.
        self.methods = {*stale.method, *redone.method}
        self.datasets = {
            name
            for name in set(stale.dataset) & set(datasets)
            if datasets[name] != store.manifest["datasets"][name]
        }
        self._enter(store.manifest, self.methods, self.datasets)
        store.save(store.results)
        self._waiting = self._open_waiting() if self.methods else None

    def _enter(
        self, manifest: dict[str, Any], methods: Container[str] = (), datasets: Container[str] = ()
    ) -> None:
        """Put this run's entries into a manifest, but for the methods and data sets named."""
        for experiment, entries in self._methods.items():
            recorded = manifest["methods"].setdefault(experiment, {})
            recorded |= {name: it for name, it in entries.items() if name not in methods}
        manifest["datasets"] |= {k: it for k, it in self._datasets.items() if k not in datasets}

    def _waits(self, method: str, dataset: str) -> bool:
        return method in self.methods or dataset in self.datasets

    def _open_waiting(self) -> Store:
        """An interrupted run's rows are taken up, if they are what this one would make."""
        waiting = Store(self._store.folder / ".redoing", self._store.manifest["seed"])
        manifest, rows = waiting.manifest, waiting.results
        stays = [
            status == "ok"
            and self._waits(method, dataset)
            and manifest["methods"][experiment][method]
            == self._methods.get(experiment, {}).get(method)
            and manifest["datasets"][dataset] == self._datasets.get(dataset)
            for experiment, dataset, method, status in keys_of(
                rows, ["experiment", "dataset", "method", "status"]
            )
        ]
        self._enter(manifest)
        waiting.save(rows.loc[stays])
        return waiting

    @property
    def results(self) -> pd.DataFrame:
        """The rows on which this run may build."""
        if not self._waiting:
            return self._store.results
        keys = keys_of(self._store.results)
        current = self._store.results[~keys.isin(self._stale) & ~keys.isin(self._redone)]
        return pd.concat([current, self._waiting.results], ignore_index=True)

    def append(self, rows: list[dict[str, Any]]) -> None:
        """Store one job's rows."""
        waits = self._waiting and self._waits(rows[0]["method"], rows[0]["dataset"])
        (self._waiting if self._waiting and waits else self._store).append(rows)

    def tidy(self) -> None:
        for store in filter(None, (self._store, self._waiting)):
            store.tidy()

    def outdate(self, rows: pd.DataFrame) -> None:
        """Take out rows that the run has found to be stale on its way."""
        if len(rows) and self._waiting:
            self._waiting.save(_without(self._waiting.results, rows))
            self._stale = self._stale.append(keys_of(rows))
        elif len(rows):
            self._replace(rows, as_results([]))

    def _replace(self, old: pd.DataFrame, new: pd.DataFrame) -> None:
        store = self._store
        if (old.status == "ok").any():
            folders = (store.folder / "earlier" / str(number) for number in count(1))
            earlier = Store(next(it for it in folders if not it.exists()), store.manifest["seed"])
            earlier.manifest = store.manifest
            earlier.save(old)
            say(f"Moved {counted(len(old), 'old row')} to earlier/{earlier.folder.name}.")
        self._enter(store.manifest)
        store.save(pd.concat([_without(store.results, old), new]).drop_duplicates(KEY, keep="last"))

    def finish(self) -> None:
        """Put the new rows in the old ones' place, unless a method has failed throughout."""
        if not self._waiting:
            return
        self._store.tidy()
        rows, new = self._store.results, self._waiting.results
        keys, split = keys_of(rows), [*TRIAL, "method"]
        is_redone = keys.isin(self._redone) & keys_of(rows, split).isin(keys_of(new, split))
        is_stale, is_good = keys.isin(self._stale), rows.status == "ok"
        for method, its in new.groupby("method"):
            has_good_rows = ((is_stale | is_redone) & is_good & (rows.method == method)).any()
            if has_good_rows and (its.status == "failed").all():
                raise ValueError(
                    f"Every new fit of {method} failed, so no row was replaced. "
                    f"The first failure: {its.message.iloc[0]}"
                )
        failed = new[new.status == "failed"]
        is_spared = is_good & ~is_stale & keys.isin(keys_of(failed))
        if is_spared.any():
            say(f"Kept {counted(is_spared.sum(), 'old row')} whose new fit failed.")
        self._replace(rows[(is_stale | is_redone) & ~is_spared], _without(new, rows[is_spared]))
        shutil.rmtree(self._waiting.folder)


def _without(results: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    return results[~keys_of(results).isin(keys_of(rows))]
