"""Fit and score many settings of one projection classifier together, as a study does.

The data are checked, scaled and factorised once, and the class's ``_solve_batch`` does the rest.
Accuracies match those of lone fits closely but not exactly, since much is done in float32.
"""

import warnings
from collections.abc import Sequence
from typing import Any
from warnings import WarningMessage

import numpy as np
from numpy import ndarray

from elsr.core.neighbours import nearest, unit_rows
from elsr.core.prox import row_norms
from elsr.models import checks, factorisations
from elsr.models.projection import ProjectionClassifier

_NUMBERS_KEPT = 2**24
_ROWS_AT_ONCE = 2048


def can_fit_together(estimator: Any) -> bool:
    """Whether the estimator fits and predicts just as `ProjectionClassifier` does."""
    return isinstance(estimator, ProjectionClassifier) and all(
        getattr(type(estimator), name) is getattr(ProjectionClassifier, name)
        for name in ("fit", "predict", "_scores")
    )


def most_at_once(classes: int, samples: int, features: int) -> int:
    """How many fitted models take about 130 MB, which is as many as a batch should hold."""
    return max(1, _NUMBERS_KEPT // (classes * (samples + features)))


def fit_together(
    models: Sequence[ProjectionClassifier], X: Any, y: Any
) -> list[list[WarningMessage]]:
    """Fit models of one class to the same data, and return the warnings of each."""
    first = models[0]
    # A subclass may have changed the solver, so it never inherits a faster path.
    hook = vars(type(first)).get("_solve_batch", vars(ProjectionClassifier)["_solve_batch"])
    with warnings.catch_warnings(record=True) as caught, factorisations.sharing():
        warnings.simplefilter("always")
        X, y = checks.training_data(first, X, y)
        for model in models:
            model._check_all_settings()
            model.classes_, model.n_features_in_ = first.classes_, first.n_features_in_
            model.intercept_ = np.zeros(len(first.classes_))
        warned = {id(model): list(caught) for model in models}
        caught.clear()
        for unit_norm in {bool(model.unit_norm) for model in models}:
            group = [model for model in models if bool(model.unit_norm) == unit_norm]
            samples = group[0]._scaled(X)
            for model in group:
                warned[id(model)] += caught
            caught.clear()
            neighbours: dict[tuple[Any, ...], Any] = {}
            for model, W in hook.__func__(type(first), group, samples.T, y):
                model._keep(W)
                if (key := _answer(model)) not in neighbours:
                    neighbours[key] = None
                    if model._uses_neighbours():
                        neighbours[key] = unit_rows(samples @ model.coef_.T + model.intercept_), y
                model._neighbours = neighbours[key]
                warned[id(model)] += caught
                caught.clear()
    return [warned[id(model)] for model in models]


def _answer(model: ProjectionClassifier) -> tuple[Any, ...]:
    """A key that is equal for models that are known to predict alike."""
    return id(model.coef_), np.asarray(model.intercept_).tobytes(), model.rule, model.unit_norm


def predict_together(models: Sequence[ProjectionClassifier], X: Any) -> list[ndarray]:
    """Each model's labels for the rows of X, after `fit_together`."""
    X = checks.new_data(models[0], X)
    distinct = {_answer(model): model for model in models}
    found: dict[tuple[Any, ...], list[ndarray]] = {key: [] for key in distinct}
    with np.errstate(all="ignore"):  # `_is_precise` notices what float32 cannot hold
        weights = np.vstack([model.coef_ for model in distinct.values()], dtype=np.float32)
        for start in range(0, len(X), _ROWS_AT_ONCE):
            rows = X[start : start + _ROWS_AT_ONCE]
            block = rows.astype(np.float32)
            lengths, sizes = row_norms(block), row_norms(block.T)
            products = np.split(weights @ block.T, len(distinct))
            for (key, model), product in zip(distinct.items(), products, strict=True):
                if _is_precise(product, model.coef_ * sizes):
                    divisors = np.where(lengths > 0, lengths, 1) if model.unit_norm else 1
                    scores = (product / divisors).T.astype(float) + model.intercept_
                else:
                    scores = model._scores(rows)
                found[key].append(_classify(model, scores))
    return [model.classes_[np.concatenate(found[_answer(model)])] for model in models]


def _is_precise(products: ndarray, terms: ndarray) -> bool:
    """Whether float32 products vary among samples by far more than their rounding error."""
    size = np.linalg.norm(terms)
    return bool(size == 0 or 1e-15 < size < 1e3 * np.linalg.norm(products - products[:, :1]) < 1e18)


def _classify(model: ProjectionClassifier, scores: ndarray) -> ndarray:
    if model._neighbours is None:
        return scores.argmax(axis=1)
    directions, y = model._neighbours
    # Directions can crowd around one point. Measured from there, float32 tells them apart.
    centre = directions.mean(axis=0)
    queries, references = unit_rows(scores) - centre, directions - centre
    # It cannot if they also lie close to a curve or a surface, as when W has a low rank.
    spreads = np.linalg.eigvalsh(references.T @ references)
    if len(spreads) > 4 and spreads[-5] > 1e-3 * spreads[-1] > 1e-20:
        queries, references = queries.astype(np.float32), references.astype(np.float32)
    return y[nearest(queries, references)]
