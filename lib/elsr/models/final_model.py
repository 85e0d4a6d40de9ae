"""Train one classifier for use, and measure it on samples that played no part in its training."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy import ndarray
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from elsr.datasets import Dataset
from elsr.datasets.parts import gap_filler
from elsr.datasets.preparation import Preparation
from elsr.datasets.splits import apart_from, folds, subsample
from elsr.models import intervals
from elsr.models.auto.classifier import AutoLSR
from elsr.models.auto.kernels import squared_distances
from elsr.models.centres import BLEND
from elsr.models.method import Method
from elsr.models.pretrained import SHAPE, PretrainedFeatures
from elsr.models.remembering import features_remembered
from elsr.models.saved.familiarity import Familiarity
from elsr.models.svc import TransformedSVC
from elsr.models.validation import fit_and_predict, prepare, prepared, validated_setting

_MOST_TUNED_ON = 3000
_FOLDS = 5
# Past this many samples one fold gives a narrow enough interval, and the others are not worth it.
_MOST_CROSS_VALIDATED = 5000


def _told(estimator: Any, **wanted: Any) -> Any:
    """A copy with those of the settings that it has."""
    known = wanted.keys() & estimator.get_params()
    return clone(estimator).set_params(**{name: wanted[name] for name in known})


def adapted(method: Method, dataset: Dataset, keep_samples: bool = False) -> Method:
    """A built-in method, with the settings and the steps that these data call for."""
    if method.needs_images and not dataset.image_shape:
        raise ValueError(f"{method.name} needs images, and these samples are not.")
    model = _told(method.estimator, image_shape=dataset.image_shape, keep_samples=keep_samples)
    model = _told(model, class_weight="balanced") if intervals.is_uneven(dataset.y) else model
    method = replace(method.for_images(dataset.image_shape), estimator=model)
    if method.features is not None:
        return replace(method, features=_told(method.features, blend=1 if keep_samples else BLEND))
    if dataset.image_shape or isinstance(model, AutoLSR):
        return method
    # New rows may have gaps, even if the training rows have none.
    steps = [gap_filler()] if type(model) is TransformedSVC else [gap_filler(), StandardScaler()]
    return replace(method, features=make_pipeline(*steps), needs_unit_rows=False)


def trained(method: Method, X: ndarray, y: ndarray, groups: ndarray | None, seed: int) -> Any:
    """The method, tuned on a quarter of these samples and then fitted to them all."""
    steps, X, _ = prepare(method, X, y, X[:0])
    method, rows = prepared(method), subsample(y, _MOST_TUNED_ON, seed)
    measure = intervals.balanced_accuracy if intervals.is_uneven(y) else intervals.accuracy
    groups = np.arange(len(y)) if groups is None else groups  # The loader has looked for copies.
    setting = validated_setting(
        method,
        X[rows],
        y[rows],
        groups=groups[rows],
        seed=seed,
        measure=lambda *it: measure(*it)[0],
    )
    (fit,) = fit_and_predict(method, X, y, X[:0], settings=[setting], groups=groups, seed=seed)
    for warning in fit.warned:
        warnings.warn(warning.message, stacklevel=2)
    return replace(fit, steps=steps).pipeline


def doubts(model: Any, X: ndarray, y: ndarray, X_train: ndarray, y_train: ndarray) -> ndarray:
    """For samples that the model gets wrong, how strongly it prefers its own label to y.

    That is the lead in its own scores. For a model without scores, it is how much nearer the
    sample lies to another class than to its own.
    """
    if hasattr(model, "decision_function"):
        scores = model.decision_function(X)
        scores = np.c_[np.zeros(len(y)), scores] if scores.ndim == 1 else scores
        return scores.max(axis=1) - scores[np.arange(len(y)), model.classes_.searchsorted(y)]
    rows = subsample(y_train, _MOST_TUNED_ON, 0)
    steps = model[:-1].transform if isinstance(model, Pipeline) else np.asarray
    distances = squared_distances(steps(X).astype(float), steps(X_train[rows]).astype(float))
    own = distances.min(axis=1, where=y[:, None] == y_train[rows], initial=np.inf)
    return 1 - distances.min(axis=1) / np.maximum(own, 1e-300)


@dataclass(frozen=True, eq=False)
class FinalModel:
    """``model`` learnt from ``trained_on``. The ``tested`` rows got ``predicted`` from models that
    had not seen them, and ``doubt`` grows as such a model's belief in the given label falls.
    """

    dataset: Dataset
    model: Any
    trained_on: ndarray
    tested: ndarray
    predicted: ndarray
    doubt: ndarray
    how_tested: str

    @property
    def truth(self) -> ndarray:
        return self.dataset.y[self.tested]

    @property
    def mistakes(self) -> ndarray:
        """Places in ``tested`` of the samples that got another label, the most doubtful first."""
        order = np.argsort(-self.doubt, kind="stable")
        return order[self.predicted[order] != self.truth[order]]

    def measured(self, measure: Callable[..., Any]) -> Any:
        """One of the measures in `intervals`, on the tested samples."""
        groups = None if self.dataset.groups is None else self.dataset.groups[self.tested]
        return measure(self.truth, self.predicted, groups)


def _splits(dataset: Dataset, seed: int) -> tuple[list[tuple[ndarray, ndarray]], str]:
    """Pairs of training and test rows, of which the last gives the model to keep."""
    y, is_test, everything = dataset.y, dataset.is_test, np.arange(len(dataset.y))
    if is_test is not None and len(np.unique(y[~is_test])) == len(np.unique(y)):
        train = everything[~is_test]
        test = apart_from(train, everything[is_test], dataset.groups)
        return [(train, test)], "the source's own test part, which the model is not trained on"
    fold_of = folds(y, _FOLDS, seed, dataset.groups)
    count = 1 if len(y) > _MOST_CROSS_VALIDATED else _FOLDS
    pairs = [(everything[fold_of != k], everything[fold_of == k]) for k in range(count)]
    # A group that spans several classes may take the whole of one with it.
    pairs = [(train, test) for train, test in pairs if len(test) and set(y[train]) == set(y)]
    how = f"{_FOLDS}-fold cross-validation" if count > 1 else "a fifth of the samples, held out"
    return [*pairs, (everything, everything[:0])], how


def train(
    dataset: Dataset,
    method: Method,
    seed: int = 0,
    progress: bool = False,
    keep_samples: bool = False,
    described: ndarray | None = None,
) -> FinalModel:
    """Every choice, the tuning too, is made again inside each fold.

    ``described`` holds the samples' `PretrainedFeatures`. With AutoLSR they compete with the pixels
    and their patches. Any other method takes them in place of the pixels.
    """
    y, groups = dataset.y, dataset.groups
    if len(classes := np.unique(y)) < 2:
        raise ValueError(f"{dataset.name} has only one class, '{classes[0]}'; two are needed.")
    contenders = [(adapted(method, dataset, keep_samples), dataset.X)]
    if described is not None:
        plain = _told(contenders[0][0].estimator, image_shape=None)
        rival = replace(method, estimator=plain, features=None), described
        contenders = [rival, *contenders] if isinstance(plain, AutoLSR) else [rival]

    def best(rows: ndarray) -> tuple[Any, ndarray]:
        part: Any = slice(None) if len(rows) == len(y) else rows  # a slice makes no copy
        its = None if groups is None else groups[part]
        models = [(trained(it, X[part], y[part], its, seed), X) for it, X in contenders]
        return min(models, key=lambda pair: getattr(pair[0], "held_out_loss_", 0))

    pairs, how = _splits(dataset, seed)
    found = [(np.zeros(0, int), y[:0], np.zeros(0))]
    with features_remembered() if len(y) <= _MOST_CROSS_VALIDATED else nullcontext():
        for rows, held in tqdm(pairs, "training", unit="model", disable=not progress, leave=False):
            # Only the warnings of the model that is kept concern the user.
            with warnings.catch_warnings(action=None if rows is pairs[-1][0] else "ignore"):
                model, X = best(rows)
            if len(held):
                predicted, doubt = model.predict(X[held]), np.zeros(len(held))
                if len(wrong := held[predicted != y[held]]):
                    doubt[predicted != y[held]] = doubts(
                        model, X[wrong], y[wrong], X[rows], y[rows]
                    )
                found.append((held, predicted, doubt))

    preparation, network, shape = Preparation.of(dataset), None, dataset.image_shape
    if X is described:
        if dataset.files:  # Files hold more detail than X does.
            preparation = replace(preparation, features=prod(SHAPE), image_shape=SHAPE)
        network, shape = PretrainedFeatures(preparation.image_shape or SHAPE), None
        model = Pipeline([("network", network), ("model", model)])
    model.preparation_ = preparation
    its = None if groups is None else groups[rows]
    model.familiar_ = Familiarity.of(X[rows], shape, its, keep_samples, network)
    tested, predicted, doubt = (np.concatenate(parts) for parts in zip(*found, strict=True))
    return FinalModel(dataset, model, rows, tested, predicted, doubt, how)
