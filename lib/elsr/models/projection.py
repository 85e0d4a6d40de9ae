"""What the regression family shares: scale, learn a projection, classify in its image."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy import ndarray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

from elsr.core.neighbours import closeness_by_class, nearest, unit_rows
from elsr.core.prox import row_norms
from elsr.core.ridge import Eigenbasis
from elsr.models import checks, factorisations

# A feature dominates if, on average, it makes up more than this share of a squared length.
_DOMINANT_SHARE = 0.9


class ZeroWeightsWarning(UserWarning):
    """The penalties are so strong that the fitted projection is zero."""


class DominantFeatureWarning(UserWarning):
    """One feature is so large that scaling samples to length 1 all but erases the others."""


class ProjectionClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A classifier that maps a sample x to the c scores ``coef_ @ x + intercept_``.

    This is the base of every method in the regression family. To add your own, subclass it, store
    your parameters in ``__init__``, and write `solve`. Input checks, scaling, ``predict``,
    ``decision_function`` and ``transform`` are inherited, and the class can then join a study.

    Attributes
    ----------
    unit_norm : bool
        Whether samples are first scaled to length 1. True, unless a subclass sets it.
    rule : {"nn", "argmax"}
        With ``"nn"``, the default, a sample takes the label of the training sample whose scores
        point most nearly the same way. With ``"argmax"``, it takes the class of its largest score.
        Two classes, or a projection of rank 1, leave only two directions to point in, so there the
        largest score always decides.
    terms : dict
        For a study's ablation, each term of the objective by name, with the parameters' values
        that take it out: ``{"low rank": {"lambda3": 0}}``. Set it on the class.
    history_ : list of float
        The objective after each iteration. If `solve` keeps it, ``elsr tables`` draws it.
    classes_ : ndarray of shape (c,)
        The labels, sorted.
    coef_ : ndarray of shape (c, d)
        The projection W.
    intercept_ : ndarray of shape (c,)
        The bias, which is zero unless `solve` sets it.

    References
    ----------
    Xiang, Nie, Meng, Pan and Zhang (2012). Discriminative least squares regression for multiclass
    classification and feature selection. IEEE TNNLS 23(11).

    Examples
    --------
    >>> from elsr.core.prox import one_hot
    >>> class MyRidge(ProjectionClassifier):
    ...     def __init__(self, lam=0.1):
    ...         self.lam = lam
    ...
    ...     def solve(self, X, y):
    ...         basis = self.eigenbasis(X)
    ...         return basis.restore(basis.ridge(one_hot(y), self.lam))
    >>> MyRidge().fit(np.eye(3), ["a", "b", "c"]).predict([[0.1, 0.9, 0.2]]).tolist()
    ['b']
    """

    # How far the method can be trusted to be the published one: checked, standard or rebuilt.
    evidence: ClassVar[str]
    # The settings that a warning names when they drive the projection to zero.
    _penalties: ClassVar[str] = "the penalties"
    terms: ClassVar[dict[str, dict[str, Any]]] = {}
    unit_norm: bool = True
    rule: str = "nn"

    def solve(self, X: ndarray, y: ndarray) -> ndarray:
        """Find the projection. This is the one method that a subclass must write.

        A method with a bias also sets ``intercept_``, and one that iterates may set ``n_iter_``.

        Parameters
        ----------
        X : ndarray of shape (d, n)
            A copy of the training samples, one per column, scaled if ``unit_norm`` is set.
        y : ndarray of shape (n,)
            Each column's class, counted from 0.

        Returns
        -------
        ndarray of shape (c, d)
            The projection W.
        """
        return self._solve(X, y)

    @staticmethod
    def eigenbasis(X: ndarray) -> Eigenbasis:
        """Factorise the samples, so that each ridge regression becomes a division.

        In a study, all methods and settings that see the same samples share one factorisation.

        Parameters
        ----------
        X : ndarray of shape (d, n)
            The samples that `solve` was given. Do not change them afterwards.

        Returns
        -------
        elsr.core.ridge.Eigenbasis
            The samples in the axes of the eigenvectors of XXᵀ.
        """
        return factorisations.eigenbasis(X)

    def _check_settings(self) -> None:
        """Raise a ValueError that names any parameter with an impossible value."""

    def _solve(self, X: ndarray, y: ndarray) -> ndarray:
        """The built-in methods write `solve` under this name, as older subclasses do."""
        raise NotImplementedError(f"{type(self).__name__} must define solve(self, X, y).")

    @classmethod
    def _solve_batch(
        cls, models: Sequence[Self], X: ndarray, y: ndarray
    ) -> Iterator[tuple[Self, ndarray]]:
        """Yield each model with its W, in any order: the hook for a faster way to fit a grid.

        `elsr.models.batch.fit_together` calls this, as a study does; a lone ``fit`` never does.
        It is used only for the very class that defines it. A subclass gets this plain loop, since
        it may have changed the solver.

        - ``models`` have passed their checks and share ``unit_norm``. Any other parameter may
          differ among them. There may be hundreds, so an override must bound its own memory.
        - X and y are as for `solve`, but are shared: do not write to them. ``eigenbasis(X)``
          is shared too.
        - Before yielding a model, set its ``intercept_`` and ``n_iter_`` as `solve` would, and
          issue its warnings. What a study never reads, such as a history, may be left out.
        - float32 is allowed, if mean accuracy stays within 0.05 points of a lone fit's.
        - Models that have the same answer may be given the same array W, and are then scored once.
        - If this raises, a study fits the models one by one.
        """
        for model in models:
            yield model, model.solve(X.copy(order="K"), y.copy())

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X, with one sample per row, and its labels y.

        Warns
        -----
        DominantFeatureWarning
            If ``unit_norm`` is set and one feature makes up most of the samples' lengths.
        ZeroWeightsWarning
            If the fitted projection is zero.
        """
        self._check_all_settings()
        X, y = checks.training_data(self, X, y)
        self.intercept_ = np.zeros(len(self.classes_))
        self._keep(self.solve(self._scaled(X).T, y.copy()))
        self._neighbours = (unit_rows(self._scores(X)), y) if self._uses_neighbours() else None
        return self

    def _check_all_settings(self) -> None:
        self._check_settings()
        checks.one_of(("nn", "argmax"), rule=self.rule)
        checks.one_of((True, False), unit_norm=self.unit_norm)

    def _scaled(self, X: ndarray) -> ndarray:
        if not self.unit_norm:
            return np.array(X, dtype=float, order="C")
        samples = unit_rows(X)
        squares = row_norms(samples.T) ** 2
        if squares.max() > _DOMINANT_SHARE * squares.sum():
            warnings.warn(self._about_dominance(squares), DominantFeatureWarning, stacklevel=3)
        return samples

    def _about_dominance(self, squares: ndarray) -> str:
        if len(squares) == 1:
            return (
                "X has a single feature, and scaling samples to length 1 leaves only its sign. "
                "Set unit_norm=False and use a method with a bias, or use AutoLSR."
            )
        index = int(squares.argmax())
        names = getattr(self, "feature_names_in_", None)
        return (
            f"Feature {index if names is None else repr(names[index])} makes up "
            f"{squares[index] / squares.sum():.0%} of the samples' squared lengths, so scaling "
            "them to length 1 all but erases the other features. Standardise the features first, "
            "with make_pipeline(StandardScaler(), model), or drop this one if it is a timestamp "
            "or an ID."
        )

    def _keep(self, W: ndarray) -> None:
        shape = len(self.classes_), self.n_features_in_
        if np.shape(W) != shape:
            raise ValueError(
                f"{type(self).__name__}.solve must return W with one row per class and one column "
                f"per feature, {shape}; got {'None' if W is None else np.shape(W)}."
            )
        self.coef_ = np.asarray(W, dtype=float)
        if not np.isfinite(self.coef_).all():
            raise ValueError(f"{type(self).__name__} diverged: its W holds NaN or infinity.")
        if not self.coef_.any():
            message = f"The fitted W is zero, so it tells no class apart. Lower {self._penalties}."
            warnings.warn(message, ZeroWeightsWarning, stacklevel=3)

    def _uses_neighbours(self) -> bool:
        if self.rule != "nn" or len(self.classes_) == 2:
            return False
        squares = np.linalg.eigvalsh(self.coef_ @ self.coef_.T)
        return bool(squares[-2] > 1e-12 * squares[-1])

    def _scores(self, X: ndarray) -> ndarray:
        scores = np.empty((len(X), len(self.coef_)))
        # In blocks, so that integer or float32 pixels are never converted all at once.
        for start in range(0, len(X), 256):
            block = np.asarray(X[start : start + 256], dtype=float)
            lengths = row_norms(block)[:, None] if self.unit_norm else 1
            scores[start : start + 256] = block @ self.coef_.T / np.where(lengths > 0, lengths, 1)
        return scores + self.intercept_

    def transform(self, X: Any) -> ndarray:
        """The scores, n×c, with columns in the order of ``classes_``."""
        return self._scores(checks.new_data(self, X))

    def predict(self, X: Any) -> ndarray:
        """The label of each row of X."""
        scores = self._scores(checks.new_data(self, X))
        if self._neighbours is None:
            return self.classes_[scores.argmax(axis=1)]
        directions, y = self._neighbours
        return self.classes_[y[nearest(unit_rows(scores), directions)]]

    def decision_function(self, X: Any) -> ndarray:
        """How strongly each class is favoured. The largest value marks the predicted class.

        Parameters
        ----------
        X : array-like of shape (n, d)
            The samples.

        Returns
        -------
        ndarray of shape (n, c), or (n,) for two classes
            Where the largest score decides, the scores; for two classes, the second less the first.
            Where the nearest neighbour decides, the cosine between a sample's scores and those of
            the class's nearest training sample, less the best such cosine of any other class.
        """
        scores = self._scores(checks.new_data(self, X))
        if self._neighbours is None:
            return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores
        (directions, y), queries = self._neighbours, unit_rows(scores)
        closeness = closeness_by_class(queries, directions, y)
        runner_up, best = np.sort(closeness, axis=1)[:, -2:].T
        margins = closeness - best[:, None]
        # In a tie, the class that `predict` chooses gets the least positive margin.
        predicted = y[nearest(queries, directions)]
        margins[np.arange(len(scores)), predicted] = np.maximum(best - runner_up, 1e-300)
        return margins

    def get_feature_names_out(self, input_features: Any = None) -> ndarray:
        """The names of ``transform``'s columns."""
        return np.array([f"score_{label}" for label in self.classes_], dtype=object)
