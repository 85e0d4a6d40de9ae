"""LRSR-eLSR with an unpenalised bias, against cvxpy."""

import pickle

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal

from convex_oracle import PENALTIES, SHAPES, optimum, samples
from elsr import LRSReLSR
from elsr.core import certificate
from elsr.core.prox import retarget

CASES = [("n>d", case) for case in PENALTIES] + [("n<d", "plain"), ("n<d", "E active")]


@pytest.mark.parametrize(("shape", "case"), CASES)
def test_both_solvers_reach_the_optimum_and_their_gaps_are_true(shape, case):
    best = optimum(shape, *PENALTIES[case], bias=True)
    assert best.value < optimum(shape, *PENALTIES[case]).value - 1e-4

    def fit(**settings):
        return LRSReLSR(*PENALTIES[case], fit_intercept=True, **settings).fit(*samples(shape))

    certified, long_run = fit(solver="certified", tol=1e-8), fit(max_iter=400, mu=0.3, rho=1)
    assert certified.objective_ == pytest.approx(best.value, rel=1e-6)
    assert_allclose(certified.coef_, best.W, atol=2e-3)
    assert long_run.objective_ == pytest.approx(best.value, rel=1e-3)
    for model in (certified, long_run, fit(max_iter=3), fit(solver="certified", tol=0.1)):
        assert model.objective_ * (1 - model.duality_gap_) - 1e-6 <= best.value
        assert best.value <= model.objective_ + 1e-6


@pytest.mark.parametrize("solver", ["admm", "certified"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_bias_absorbs_a_shift_of_the_data(shape, solver):
    X, y = samples(shape)
    model = LRSReLSR(0.1, np.inf, 0.1, solver=solver, fit_intercept=True, unit_norm=False)
    S = model.fit(X, y).transform(X).T
    assert_allclose(model.fit(X + 7, y).transform(X + 7).T, S, atol=1e-6)
    penalty = 0.05 * norm(model.coef_) ** 2 + 0.1 * norm(model.coef_, "nuc")
    value = norm(S - retarget(S, y)) ** 2 / 2 + penalty
    assert value == pytest.approx(model.objective_, rel=1e-3)


@pytest.mark.filterwarnings("ignore::elsr.models.projection.ZeroWeightsWarning")
@pytest.mark.parametrize("lambda2", [0.3, 10.0])
def test_with_zero_weights_the_bias_picks_the_largest_class(lambda2):
    X, y = samples("n>d")
    model = LRSReLSR(0.1, lambda2, 50, solver="certified", fit_intercept=True).fit(X, y)
    assert model.objective_ == pytest.approx(optimum("n>d", 0.1, lambda2, 50, True).value, rel=1e-4)
    assert not model.coef_.any()
    assert set(model.predict(X)) == {np.bincount(y).argmax()}


def test_a_balanced_dual_point_meets_every_condition():
    y = samples("n>d")[1]
    S = np.random.default_rng(0).normal(size=(4, len(y)))
    D = certificate.balanced(S - retarget(S, y), y)
    assert_allclose(np.append(D.sum(axis=0), D.sum(axis=1)), 0, atol=1e-12)
    assert D.any() and (D[np.arange(4)[:, None] != y] >= 0).all()


def test_the_gap_is_nan_without_such_a_point(monkeypatch):
    monkeypatch.setattr(certificate, "balanced", lambda D, y: None)
    assert np.isnan(LRSReLSR(fit_intercept=True).fit(*samples("n>d")).duality_gap_)


def test_a_pickle_from_before_the_parameter_has_no_bias():
    X, y = samples("n>d")
    old = LRSReLSR().fit(X, y)
    del old.fit_intercept
    opened = pickle.loads(pickle.dumps(old))
    assert opened.get_params()["fit_intercept"] is False
    assert_array_equal(opened.fit(X, y).coef_, old.coef_)
