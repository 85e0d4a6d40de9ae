"""Any data set, cut and scaled so that the blog's exercise runs on it in about the same time."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray
from sklearn.preprocessing import StandardScaler

from elsr.core.logistic import with_ones
from elsr.core.prox import one_hot
from elsr.datasets import Dataset
from elsr.datasets.budget import Budget
from elsr.tutorial import blog
from elsr.tutorial.display import as_text

_MOST_ENTRIES = 8_000_000
_PRODUCTS_IN_A_BLOG_STEP = 5000 * 400 * 10


@dataclass(frozen=True)
class Exercise:
    """The samples that chapters 2 and 3 train on, and what their wording says of them."""

    X: ndarray  # n×d
    y: ndarray
    classes: ndarray
    T: ndarray  # c×n, the 0/1 targets that the book calls Y
    is_the_blogs: bool
    summary: str  # in Markdown
    name: str = ""
    image_shape: tuple[int, ...] | None = None
    feature_names: tuple[str, ...] | None = None

    def accuracy(self, theta: ndarray) -> float:
        """The share of the samples whose own class scores highest."""
        scores = self.X @ theta[:, 1:].T + theta[:, 0]
        return float(np.mean(self.classes[scores.argmax(axis=1)] == self.y))

    def find_class(self, label: object) -> int:
        """The row of T for a label, typed as text or as a number. None picks the largest class."""
        if label is None:
            return int(self.T.sum(axis=1).argmax())
        names = [str(name) for name in self.classes]
        if str(label) in names:
            return names.index(str(label))
        for row, name in enumerate(names):
            if _as_number(name) == _as_number(str(label)):
                return row
        raise ValueError(f"race_class must be one of {', '.join(names)}; got {label!r}.")

    def safe_rate(self, learning_rate: float, lam: float) -> float:
        """``learning_rate``; on other data than the blog's, no more than is sure to descend."""
        if self.is_the_blogs:
            return learning_rate
        # σ′ ≤ ¼ bounds the curvature, and any step under 2/curvature lowers the cost.
        curvature = (np.linalg.norm(with_ones(self.X), 2) ** 2 / 4 + lam) / len(self.X)
        return min(learning_rate, float(f"{1.8 / curvature:.2g}"))

    def affordable_steps(self, steps: int) -> int:
        """``steps``; or, where a step costs more than the blog's, as many as take no longer."""
        products = self.X.size * max(len(self.T), 10)
        return max(1, min(steps, steps * _PRODUCTS_IN_A_BLOG_STEP // products))


def _as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def prepare(dataset: Dataset, seed: int) -> Exercise:
    """At most about 5,000 of the samples, with features that are not pixels standardised."""
    total, d = dataset.X.shape
    rows = Budget(min(Budget.rows, _MOST_ENTRIES // d)).sample(dataset.y, seed)
    X, y = np.asarray(dataset.X[rows], dtype=float), dataset.y[rows]
    classes, indices = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"{dataset.name} holds one class; a classifier needs at least two.")
    is_the_blogs = blog.is_its_data(dataset)
    summary = (
        f"We work with n = {len(X):,} samples of {as_text(dataset.name)}, with d = {d:,} features, "
        f"in c = {len(classes)} classes."
    )
    if is_the_blogs:
        summary += " These are the blog's digits, where class 10 is the digit 0."
    if len(X) < total:
        summary += f" To keep this chapter quick, they are drawn at random from all {total:,}."
    if dataset.image_shape is None and not is_the_blogs:
        X = StandardScaler().fit_transform(X)
        summary += " The features are not pixels, so each is scaled to mean 0 and variance 1."
    about = dataset.name, dataset.image_shape, dataset.feature_names
    return Exercise(X, y, classes, one_hot(indices), is_the_blogs, summary, *about)
