"""The small problems on which chapter 9 shows kernels and leave-one-out."""

import numpy as np
import pandas as pd
from numpy import ndarray

from elsr.core.neighbours import unit_rows
from elsr.datasets.splits import subsample
from elsr.models.auto.kernels import median_distance, squared_distances
from elsr.models.auto.transforms import Transform
from elsr.tutorial.contest import Comparison


def disc_and_ring(n: int = 60) -> tuple[ndarray, ndarray]:
    """Points in a plane, and their targets: 1 for a noisy disc, and 0 for a ring around it."""
    random = np.random.RandomState(0)
    t = (np.arange(n) % 2).astype(float)
    radius = np.where(t == 1, 0.5, 1.5) + 0.33 * random.standard_normal(n)
    angle = random.uniform(0, 2 * np.pi, n)
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), t


def error_curves(comparison: Comparison, lams: ndarray) -> pd.DataFrame:
    """Kernel ridge regression's squared error per sample, measured in three ways, for each λ.

    It is trained on about 200 of the final training samples. Images have pixels enough to overfit
    with the linear kernel; other data get a Gaussian one, with γ = 1 / the median squared distance.
    """
    dataset, plan = comparison.dataset, comparison.plan
    few = plan.train[subsample(dataset.y[plan.train], 200, seed=0)]
    X = dataset.X[np.concatenate([few, plan.test])].astype(float)
    if dataset.image_shape:
        X = unit_rows(X)
        kernel = X @ X[: len(few)].T
    else:
        scaled = Transform("standardised", X[: len(few)])
        distances = squared_distances(scaled(X), scaled.samples)
        kernel = np.exp(-distances / median_distance(distances[: len(few)]))
    K, K_test = np.split(kernel, [len(few)])
    classes = np.unique(dataset.y[few])
    targets, test_targets = (dataset.y[rows, None] == classes for rows in (few, plan.test))
    s, V = np.linalg.eigh(K)

    def errors(lam: float) -> list[float]:
        a = V @ (V.T @ targets / (s + lam)[:, None])
        residuals = lam * a, a / (V**2 @ (1 / (s + lam)))[:, None], test_targets - K_test @ a
        return [float(np.mean(np.sum(R**2, axis=1))) for R in residuals]

    ways = ["on the training samples", "by leave-one-out", "on the test samples"]
    return pd.DataFrame(map(errors, lams), index=lams, columns=ways)
