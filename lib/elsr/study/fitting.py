"""What a worker does: fit one method's settings on one trial, and score them."""

import threading
import warnings
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy import ndarray
from threadpoolctl import ThreadpoolController

from elsr.core.neighbours import unit_rows
from elsr.models.factorisations import SharedFactorisations, shared_factorisations
from elsr.models.projection import ProjectionClassifier
from elsr.study import corruption
from elsr.study.measures import geometry, processor_seconds
from elsr.study.settings import Method, Setting, as_json
from elsr.study.trials import Trial, rows_of


@dataclass(frozen=True)
class Job:
    trial: Trial
    method: Method
    settings: list[Setting]
    validate: bool = True
    # Whether to fill the columns rank and scatter.
    geometry: bool = False


@lru_cache(maxsize=1)
def _factorisations(trial: Trial, seed: int, thread: int) -> SharedFactorisations:
    """Jobs arrive trial by trial, so a worker's next method can reuse the last one's."""
    return SharedFactorisations()


@cache
def _thread_pools(module: str) -> ThreadpoolController:
    """Looked up anew for each method's module, which may bring a BLAS of its own."""
    return ThreadpoolController()


def _spoil(
    trial: Trial, seed: int, X: ndarray, y: ndarray, X_test: ndarray, shape: Any
) -> tuple[ndarray, ndarray, ndarray]:
    """Images are spoilt in training and test alike; labels only in training."""
    random = np.random.RandomState([seed, trial.per_class, trial.repeat, 2])
    if trial.corruption == "pixels":
        X, X_test = (corruption.salt_and_pepper(part, trial.level, random) for part in (X, X_test))
    elif trial.corruption == "block":
        X, X_test = (corruption.occlude(part, shape, trial.level, random) for part in (X, X_test))
    elif trial.corruption == "labels":
        y = corruption.mislabel(y, trial.level, random)
    return X, y, X_test


def _accuracy(model: Any, X: ndarray, y: ndarray) -> float:
    predicted = np.reshape(model.predict(X), y.shape)
    return round(float(np.mean(predicted == y)), 6)


def _zero_flags(model: Any) -> dict[str, bool]:
    if not hasattr(model, "noise_norm_"):
        return {}
    return {"e_is_zero": bool(model.noise_norm_ == 0), "w_is_zero": not model.coef_.any()}


def run_job(
    job: Job, X: ndarray, y: ndarray, is_test: ndarray | None, shape: Any, seed: int
) -> list[dict[str, Any]]:
    """A row of results for each of the job's settings. A fit that raises is a row too."""
    trial, method = job.trial, job.method
    rows = rows_of(y, is_test, trial.per_class, trial.repeat, seed)
    X, y_test = np.asarray(X), y[rows.test]
    X, y, X_test = _spoil(trial, seed, X[rows.train], y[rows.train], X[rows.test], shape)
    if method.needs_unit_rows:
        X, X_test = unit_rows(X), unit_rows(X_test)
    # Someone else's classifier may work in place, which must not reach the next fit.
    lend = np.asarray if isinstance(method.estimator, ProjectionClassifier) else np.copy
    shared = _factorisations(trial, seed, threading.get_ident())

    def measure(setting: Setting) -> dict[str, Any]:
        figures: dict[str, Any] = {}
        if job.validate:
            model = method.build(setting, trial.repeat)
            model.fit(X[rows.fit], y[rows.fit])
            figures["validation_accuracy"] = _accuracy(
                model, X[rows.validation], y[rows.validation]
            )
        model = method.build(setting, trial.repeat)
        # A borrowed factorisation is charged in full, as it would be to a lone fit.
        start = processor_seconds() + shared.seconds_saved
        model.fit(lend(X), lend(y))
        figures["seconds"] = round(processor_seconds() + shared.seconds_saved - start, 4)
        figures["test_accuracy"] = _accuracy(model, lend(X_test), y_test)
        if job.geometry:
            figures |= geometry(model, X_test, y_test)
        return figures | _zero_flags(model)

    results = []
    one_thread = _thread_pools(type(method.estimator).__module__).limit(limits=1)
    with one_thread, shared_factorisations(shared):
        for setting in job.settings:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                try:
                    outcome = measure(setting) | {"status": "ok"}
                    outcome["message"] = " ".join(sorted({w.category.__name__ for w in caught}))
                except Exception as error:
                    message = " ".join(f"{type(error).__name__}: {error}".split())[:300]
                    outcome = {"status": "failed", "message": message}
            key = {"method": method.name, "setting": as_json(setting)}
            results.append(asdict(trial) | key | outcome)
    return results
