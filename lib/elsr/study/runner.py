"""Run a study: plan its fits, leave out those already stored, and store the rest as they end."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from tqdm import tqdm

from elsr.datasets import Dataset
from elsr.study import provenance
from elsr.study.experiments import jobs_of
from elsr.study.fitting import Job, run_job
from elsr.study.plan import Plan, make_plan
from elsr.study.settings import as_json
from elsr.study.store import KEY, Store, open_store

Source = str | os.PathLike[str] | Dataset
# A kill loses only the jobs under way, so a large grid goes out in parts.
_SETTINGS_A_JOB = 24


def run_study(
    data: Source | Sequence[Source] | None = None,
    methods: Mapping[str, Any] | Sequence[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    per_class: int | Sequence[int] | None = None,
    repeats: int = 10,
    experiments: str | Sequence[str] | None = None,
    seed: int = 0,
    redo: str | Sequence[str] = (),
    jobs: int = -1,
    scheduler: str | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Fit methods on seeded splits, and return every row of the folder's results.csv.

    Parameters
    ----------
    data
        Names, paths or loaded data sets. None is the paper's four.
    methods
        ``{"Mine": (estimator, grid)}``, or a list of built-in names. None is all of those. On the
        paper's sets, a method of your own is joined by the committed rows of all the others.
    out
        The folder for results.csv and manifest.json. What it already holds is not fitted again.
        None keeps nothing.
    per_class, repeats, seed
        Training samples a class (None is the paper's sizes, or sizes that fit the classes), the
        number of splits at each size, and their seed.
    experiments
        Of benchmark, curves, pairs, ablation and corruption. None is all five for the whole
        paper, and the benchmark alone once ``data`` or ``methods`` is given.
    redo
        Methods whose stored rows are discarded and fitted anew.
    jobs, scheduler
        The number of processes (-1 is one a core), or the address of a Dask scheduler.
    progress
        Whether to show a progress bar.
    """
    plan = make_plan(data, methods, per_class, repeats, experiments, seed, redo)
    return run_plan(plan, out, jobs, scheduler, progress)


@contextmanager
def _workers(jobs: int, scheduler: str | None) -> Iterator[None]:
    if not isinstance(jobs, int) or jobs == 0:
        raise ValueError(f"jobs must be a number of processes, or -1 for one a core; got {jobs!r}.")
    if scheduler is None:
        with parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1):
            yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError("A scheduler needs Dask: install elsr with its [dask] extra.") from error
    with Client(scheduler, timeout=10), parallel_config("dask", n_jobs=-1):
        yield


def _unfinished(jobs: Iterator[Job], results: pd.DataFrame) -> Iterator[Job]:
    done = set(results[KEY].itertuples(index=False, name=None))
    for job in jobs:
        start = (*astuple(job.trial), job.method.name)
        left = [setting for setting in job.settings if (*start, as_json(setting)) not in done]
        for first in range(0, len(left), _SETTINGS_A_JOB):
            yield replace(job, settings=left[first : first + _SETTINGS_A_JOB])


def _run_experiment(plan: Plan, experiment: str, store: Store, progress: bool) -> None:
    work = [
        (job, dataset)
        for dataset, trials in plan.trials[experiment]
        for job in _unfinished(
            jobs_of(trials, plan.methods[experiment], store.results), store.results
        )
    ]
    if not work:
        return
    store.begin_run(effective_n_jobs(None))
    calls = (
        delayed(run_job)(job, data.X, data.y, data.is_test, data.image_shape, plan.seed)
        for job, data in work
    )
    total = sum(len(job.settings) for job, _ in work)
    with tqdm(total=total, desc=experiment, unit="fit", disable=not progress, smoothing=0) as bar:
        for rows in Parallel(return_as="generator_unordered", batch_size=1)(calls):
            store.append(rows)
            bar.update(len(rows))
    store.tidy()


def run_plan(
    plan: Plan, out: str | os.PathLike[str] | None, jobs: int, scheduler: str | None, progress: bool
) -> pd.DataFrame:
    with ExitStack() as stack:
        stack.enter_context(_workers(jobs, scheduler))
        folder = Path(stack.enter_context(TemporaryDirectory()) if out is None else out)
        store = stack.enter_context(open_store(folder.expanduser(), plan.seed))
        provenance.admit(plan, store)
        for experiment in plan.trials:
            try:
                _run_experiment(plan, experiment, store, progress)
            except BrokenProcessPool as error:
                raise ChildProcessError(
                    "A worker died, from a crash or for lack of memory. Finished fits are kept; "
                    "run again with fewer jobs to resume."
                ) from error
        return store.results
