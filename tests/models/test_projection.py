"""What the regression family inherits, and what a subclass of one's own must write."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from elsr import LSR, ProjectionClassifier
from elsr.core.prox import one_hot
from elsr.models import batch
from elsr.models.factorisations import shared_factorisations
from elsr.models.projection import DominantFeatureWarning

pytestmark = pytest.mark.filterwarnings("error::elsr.models.projection.DominantFeatureWarning")
X, y = (part[:500] for part in load_digits(return_X_y=True))


class Ridge(ProjectionClassifier):
    def __init__(self, lam=0.01):
        self.lam = lam

    def solve(self, X, y):
        basis = self.eigenbasis(X)
        return basis.restore(basis.ridge(one_hot(y), self.lam))


def test_init_and_solve_are_enough_and_share_the_factorisation():
    with shared_factorisations() as shared:
        batch.fit_together([in_batch := Ridge()], X, y)
        lone, built_in = Ridge().fit(X, y), LSR().fit(X, y)
    assert len(shared.made) == 1
    assert_allclose([in_batch.coef_, lone.coef_], [built_in.coef_] * 2, atol=1e-12)
    assert_array_equal(lone.predict(X), built_in.predict(X))


@pytest.mark.parametrize(
    ("solve", "message"),
    [(lambda self, X, y: X, r"\(10, 64\); got \(64, 500\)"), (lambda self, X, y: None, "got None")],
)
def test_a_wrong_result_from_solve_is_named(solve, message):
    with pytest.raises(ValueError, match=f"Mine.solve must return W.*{message}"):
        type("Mine", (Ridge,), {"solve": solve})().fit(X, y)


def test_a_dominant_feature_is_named_and_the_remedy_works():
    wine, kinds = load_wine(return_X_y=True, as_frame=True)
    with pytest.warns(DominantFeatureWarning, match="'proline'.*StandardScaler") as caught:
        LSR().fit(wine, kinds)
    assert caught[0].filename == __file__
    model = make_pipeline(StandardScaler(), LSR()).fit(wine[::2], kinds[::2])
    assert model.score(wine[1::2], kinds[1::2]) > 0.9


def test_a_timestamp_and_a_single_feature_warn_but_only_at_unit_norm():
    stamped = np.column_stack([X, 1.7e9 + np.arange(len(X))])
    for data, message in ((stamped, "Feature 64"), (X[:, [20]], "single feature.*unit_norm=False")):
        with pytest.warns(DominantFeatureWarning, match=message):
            LSR().fit(data, y)
        LSR(unit_norm=False).fit(data, y)
    warned = batch.fit_together([LSR(), LSR(unit_norm=False), LSR(1)], stamped, y)
    assert [len(caught) for caught in warned] == [1, 0, 1]


@pytest.mark.parametrize("name", ["iris", "yaleb", "coil20"])
def test_images_and_balanced_tables_do_not_warn(name, paper_data):
    data = load_iris().data if name == "iris" else paper_data(name).X
    with warnings.catch_warnings(action="error"):
        LSR().fit(data[:100], np.arange(100) % 3)


@pytest.mark.parametrize("rule", ["nn", "argmax"])
def test_decision_function_agrees_with_predict_even_in_ties(rule):
    model = LSR(rule=rule).fit(np.vstack([X[:200], X[:20]]), np.append(y[:200], y[20:40]) + 5)
    new = np.vstack([X, np.zeros(64)])
    assert_array_equal(5 + model.decision_function(new).argmax(axis=1), model.predict(new))


@pytest.mark.parametrize("rule", ["nn", "argmax"])
def test_roc_curves_and_calibration_work(rule):
    model, train, test = LSR(rule=rule), slice(0, 300), slice(300, None)
    scores = model.fit(X[train], y[train]).decision_function(X[test])
    assert roc_auc_score(one_hot(y[test]).T, scores) > 0.95
    assert CalibratedClassifierCV(model, cv=2).fit(X[train], y[train]).score(X[test], y[test]) > 0.8
    scores = model.fit(X[train], y[train] == 3).decision_function(X[test])
    assert_array_equal(scores > 0, model.predict(X[test]))
    assert roc_auc_score(y[test] == 3, scores) > 0.9
