"""A knockout among transforms and kernels: all meet a few samples, and the best meet them all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, nan

import numpy as np
from numpy import ndarray
from scipy.special import softmax

from elsr.datasets.splits import subsample
from elsr.models.auto.calibration import calibrate
from elsr.models.auto.kernels import Kernel, Spectrum, Transformed, blocks
from elsr.models.auto.leave_one_out import RULES, left_out_scores, weights
from elsr.models.auto.transforms import RECIPES

Candidate = tuple[str, float]  # a transform's name, and gamma

GAMMAS = (0.0, 0.5, 2.0)
LAMBDAS = np.array([0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100])
_FEW_LAMBDAS = np.array([0.01, 0.1, 1, 10])
_MANY_SAMPLES = 1500
_NARROWEST = 128
_SCORES_AT_ONCE = 2**16


@dataclass(frozen=True)
class Model:
    """A fitted candidate. ``loss`` and ``accuracy`` are on training samples that were left out."""

    gamma: float
    lam: float
    rule: str
    loss: float
    accuracy: float
    kernel: Kernel
    coef: ndarray
    intercept: ndarray
    rounds: int = 0

    def scores(self, X: ndarray) -> ndarray:
        """The logarithms of the probabilities, up to a constant a row."""
        parts = [self.kernel(X[block]) @ self.coef for block in blocks(len(X))]
        return np.vstack(parts) + self.intercept

    def probabilities(self, X: ndarray) -> ndarray:
        return softmax(self.scores(X), axis=1)


def on_kernel(spectrum: Spectrum, W: ndarray, bias: ndarray) -> tuple[ndarray, ndarray]:
    """A model's ``coef`` and ``intercept``, from weights on the spectrum's features."""
    coef = spectrum.axes @ W.T
    return coef, bias - spectrum.mean @ coef


def tune(data: Transformed, gamma: float, lambdas: ndarray = LAMBDAS) -> Model:
    """The best λ and decision rule for one transform and kernel."""
    spectrum = data.spectrum(gamma)
    sizes = spectrum.class_sizes
    prior = sizes / sizes.sum()
    rows = np.flatnonzero(sizes[spectrum.y] > 1)
    trials: list[tuple[float, tuple[float, str], float, float]] = []
    groups = min(ceil(len(lambdas) * len(sizes) * len(rows) / _SCORES_AT_ONCE), len(lambdas))
    for lams in np.array_split(lambdas, groups) if groups else ():
        scores = np.concatenate(list(left_out_scores(spectrum, lams, rows)))
        fit = calibrate(scores, spectrum.y[rows], prior)
        # Rounding lets the order of the settings, and not the last digit, decide between equals.
        losses = fit.losses.mean(axis=1).round(5)
        settings = [(float(lam), rule) for rule in RULES for lam in lams]
        trials += zip(losses, settings, fit.sharpness, fit.accuracy, strict=True)
    # With one sample a class nothing can be left out, and all candidates are equal.
    loss, (lam, rule), sharpness, accuracy = min(trials, default=(0, (1.0, "distance"), 1, nan))
    W, bias = weights(spectrum, lam, rule)
    coef, intercept = on_kernel(spectrum, sharpness * W, sharpness * bias + np.log(prior))
    return Model(gamma, lam, rule, float(loss), float(accuracy), spectrum.kernel, coef, intercept)


def _ranked(
    candidates: Sequence[Candidate], X: ndarray, y: ndarray, lambdas: ndarray = LAMBDAS
) -> list[Model]:
    models = []
    for name in dict.fromkeys(name for name, _ in candidates):
        data = Transformed(name, X, y)
        models += [tune(data, gamma, lambdas) for its, gamma in candidates if its == name]
    return sorted(models, key=lambda model: (model.loss, model.gamma))


def _candidates(models: Sequence[Model]) -> list[Candidate]:
    return [(model.kernel.transform.name, model.gamma) for model in models]


def _narrowed(models: list[Model], X: ndarray, y: ndarray) -> list[Model]:
    """While the narrowest kernel so far is the best, try one narrower still."""
    gamma = GAMMAS[-1]
    while models[0].gamma == gamma < _NARROWEST:
        gamma *= 4
        narrower = tune(Transformed(models[0].kernel.transform.name, X, y), gamma)
        models = sorted([*models, narrower], key=lambda model: model.loss)
    return models


def _places(n: int) -> int:
    """How many candidates are fitted to n samples; each costs about n³."""
    return 6 if n <= 500 else 4 if n <= _MANY_SAMPLES else 2


def search(
    X: ndarray, y: ndarray, names: Iterable[str] = RECIPES, gammas: Sequence[float] = GAMMAS
) -> list[Model]:
    """The best few candidates, best first, each fitted to all the samples."""
    candidates = [(name, gamma) for name in names for gamma in gammas]
    rows = subsample(y, _MANY_SAMPLES, seed=0)
    some_X, some_y = X[rows], y[rows]
    few = max(len(rows) // 4, 120, 4 * (y.max() + 1))
    if len(rows) > 1.2 * few:
        first = subsample(some_y, few, seed=0)
        heat = _ranked(candidates, some_X[first], some_y[first], _FEW_LAMBDAS)
        candidates = _candidates(heat[: _places(len(rows))])
    models = _narrowed(_ranked(candidates, some_X, some_y), some_X, some_y)[: _places(len(y))]
    return _ranked(_candidates(models), X, y) if len(y) > len(rows) else models
