"""The logistic cost, and `OneVsAllLogistic` with each of its solvers."""

import tracemalloc
import warnings

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import check_estimator

from elsr import OneVsAllLogistic, load_dataset
from elsr.core.logistic import cost, cost_and_gradient, gradient, log_loss, sigmoid, with_ones
from elsr.core.neighbours import unit_rows
from elsr.core.optimizers import gradient_in_blocks
from elsr.core.prox import one_hot
from elsr.models.factorisations import eigenbasis, shared_factorisations
from elsr.models.logistic import SOLVERS

pytestmark = pytest.mark.filterwarnings("error")


def blobs(m=90, d=5, c=3, seed=0):
    """Overlapping classes, unsorted and unequal in size."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.r_[np.arange(c), random.integers(c, size=m - c)])
    return 0.7 * random.normal(size=(c, d))[y] + random.normal(size=(m, d)), y


def theta_of(model):
    return np.column_stack([model.intercept_, model.coef_])


def costs_of(model, X, y):
    return cost(theta_of(model), with_ones(X), one_hot(y), model.lam)


def scikit_learn_costs(X, y, lam):
    rival = LogisticRegression(C=1 / lam if lam else np.inf, solver="newton-cholesky", tol=1e-12)
    theta = np.vstack([theta_of(rival.fit(X, t)) for t in one_hot(y)])
    return cost(theta, with_ones(X), one_hot(y), lam)


@pytest.mark.parametrize("lam", [0, 3.0])
def test_gradient_matches_finite_differences(lam):
    X, y = blobs()
    X, T = with_ones(X), one_hot(y)
    thetas = np.random.default_rng(1).normal(size=(3, 6))
    for theta, t, slope in zip(thetas, T, gradient(thetas, X, T, lam), strict=True):
        assert slope == pytest.approx(approx_fprime(theta, cost, 1e-7, X, t, lam), abs=1e-6)
        value, same_slope = cost_and_gradient(theta, X, t, lam)
        assert value == pytest.approx(cost(theta, X, t, lam))
        assert same_slope == pytest.approx(slope)


@pytest.mark.parametrize("dtype", ["int64", "uint8", "bool"])
def test_samples_of_whole_numbers_do_not_round_the_weights(dtype):
    X, y = blobs()
    X, T = with_ones(X > 0), one_hot(y)
    thetas = np.random.default_rng(1).normal(size=(3, 6))
    slopes = np.array([approx_fprime(thetas[k], cost, 1e-7, X, T[k], 3.0) for k in range(3)])
    assert gradient(thetas, X.astype(dtype), T, 3.0) == pytest.approx(slopes, abs=1e-5)
    assert gradient_in_blocks(X.astype(dtype), T, 3.0)(thetas) == pytest.approx(slopes, abs=1e-5)


@pytest.mark.parametrize(("dtype", "error"), [("float64", 1e-12), ("float32", 1e-5)])
def test_blocks_add_up_to_the_gradient_and_a_count_repeats_its_sample(dtype, error):
    X, y = blobs(m=501, d=400)  # several blocks, of which the last is short
    X, T, random = with_ones(X), one_hot(y), np.random.default_rng(1)
    theta, counts = 0.05 * random.normal(size=(3, 401)), random.integers(4, size=501)
    plain = gradient_in_blocks(X.astype(dtype), T, 3.0)(theta)
    assert plain == pytest.approx(gradient(theta, X, T, 3.0), abs=error)
    rows = np.repeat(np.arange(501), counts)
    repeated = gradient(theta, X[rows], T[:, rows], 3.0) * len(rows) / 501
    counted = gradient_in_blocks(X.astype(dtype), T, 3.0, counts)(theta)
    assert counted == pytest.approx(repeated, abs=error)


def test_huge_scores_have_finite_losses_and_probabilities():
    z = np.array([-1e300, -800, 800, 1e300])
    assert sigmoid(z).tolist() == [0, 0, 1, 1]
    assert log_loss(z, np.ones(4)).tolist() == [1e300, 800, 0, 0]
    assert log_loss(z, np.zeros(4)).tolist() == [0, 0, 800, 1e300]
    X, y = blobs()
    model = OneVsAllLogistic().fit(X, y)
    assert model.predict_proba(1e9 * X).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_agrees_with_scikit_learn(solver, classes):
    X, y = blobs(c=classes)
    ours = OneVsAllLogistic(lam=2, solver=solver).fit(X, y)
    theirs = OneVsRestClassifier(LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12))
    theirs.fit(X, y)
    assert ours.coef_.shape == (classes, 5)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-3)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-4)


@pytest.mark.parametrize("seed", range(24))
def test_newton_finds_the_optimum_for_any_shape_and_penalty(seed):
    random = np.random.default_rng(seed)
    m, d, c = random.integers(8, 150), random.choice([1, 4, 30, 120]), random.integers(2, 7)
    X, y = blobs(m, d, c, seed)
    X = X * 10 ** random.uniform(-1, 1, d) + random.normal(scale=3, size=d)
    lam = 10 ** random.uniform(-3, 2)
    ours = costs_of(OneVsAllLogistic(lam).fit(X, y), X, y)
    assert ours == pytest.approx(scikit_learn_costs(X, y, lam), rel=1e-6)


@pytest.mark.parametrize(("m", "d"), [(200, 4), (30, 20), (20, 60)])
def test_a_huge_feature_does_not_hide_the_others(m, d):
    X, y = blobs(m, d)
    stamps = np.random.default_rng(1).normal(size=m)
    # At either scale, the stamps' weight is too small for the penalty to matter.
    wild, mild = np.c_[X, 1e9 * stamps + 1e12], np.c_[X, 1e4 * stamps]
    ours = costs_of(OneVsAllLogistic().fit(wild, y), wild, y)
    assert ours == pytest.approx(scikit_learn_costs(mild, y, 0.1), rel=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_blank_pixel_without_regularisation_gets_no_weight(solver):
    X, y = blobs()
    padded = np.c_[np.zeros(len(X)), X, X[:, 0]]
    model = OneVsAllLogistic(lam=0, solver=solver).fit(padded, y)
    assert model.coef_[:, 0] == pytest.approx(0, abs=1e-9)
    assert costs_of(model, padded, y) == pytest.approx(scikit_learn_costs(X, y, 0), abs=1e-8)


@pytest.mark.parametrize(("m", "d"), [(60, 3), (12, 40)])
def test_separable_classes_without_regularisation(m, d):
    X, y = blobs(m, d)
    X[np.arange(m), y] += 20
    model = OneVsAllLogistic(lam=0).fit(X, y)
    assert model.score(X, y) == 1
    assert costs_of(model, X, y).max() < 1e-9


@pytest.mark.parametrize("lam", [0, 0.1])
@pytest.mark.parametrize("d", [1, 50])
def test_constant_features_give_the_classes_shares(lam, d):
    y = np.repeat([0, 1, 2], [2, 3, 5])
    X = np.full((10, d), 0.1)
    assert OneVsAllLogistic(lam).fit(X, y).predict_proba(X)[0] == pytest.approx([0.2, 0.3, 0.5])


@pytest.mark.parametrize("step", [2, 25])
def test_unscaled_uint8_pixels(step):
    digits = load_dataset("digits")
    pixels = np.rint(255 * digits.X[::step, 100:700:4]).astype(np.uint8)
    y = digits.y[::step] % 3
    model = OneVsAllLogistic().fit(pixels, y)
    assert costs_of(model, pixels, y) == pytest.approx(
        scikit_learn_costs(pixels / 1.0, y, 0.1), rel=1e-6
    )
    assert np.array_equal(model.decision_function(pixels), model.decision_function(pixels / 1.0))


def test_wide_data_needs_no_square_matrix_of_features():
    X, y = blobs(20, 20_000)
    tracemalloc.start()
    model = OneVsAllLogistic().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * X.nbytes
    assert np.abs(gradient(theta_of(model), with_ones(X), one_hot(y), 0.1)).max() < 1e-6
    with pytest.raises(ValueError, match="at most 5,000 features"):
        OneVsAllLogistic(solver="BFGS").fit(X, y)


def test_newton_reuses_a_shared_factorisation_and_leaves_it_unchanged():
    X, y = blobs(30, 50)
    X = unit_rows(X)
    with shared_factorisations() as shared:
        before = eigenbasis(X.T).X.copy()
        OneVsAllLogistic(lam=1e-7).fit(X, y)
        assert len(shared.made) == 1 and shared.reused == {0}
        assert np.array_equal(eigenbasis(X.T).X, before)


@pytest.mark.parametrize(("scale", "rate"), [(1, 100), (255, 1), (1, 8)])
def test_a_diverging_learning_rate_is_named(scale, rate):
    X, y = blobs()
    with pytest.warns(ConvergenceWarning, match="diverges.*Lower learning_rate"):
        OneVsAllLogistic(solver="gd", learning_rate=rate, max_iter=300).fit(scale * (X + 1), y)


def test_weights_that_overflow_are_refused():
    with pytest.raises(ValueError, match="Lower learning_rate"):
        OneVsAllLogistic(solver="gd", learning_rate=1e6).fit(*blobs())


@pytest.mark.parametrize("solver", SOLVERS)
def test_running_out_of_steps_names_max_iter(solver):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        model = OneVsAllLogistic(solver=solver, max_iter=2).fit(*blobs())
    assert model.n_iter_ == 2


@pytest.mark.parametrize(
    "setting",
    [{"lam": -1}, {"solver": "sgd"}, {"learning_rate": 0}, {"max_iter": 0}, {"tol": np.nan}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))} must be"):
        OneVsAllLogistic(**setting).fit(*blobs())


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_solver_weights_the_classes_as_scikit_learn_does(solver):
    X, y = blobs()
    y = y == 0
    ours = OneVsAllLogistic(1.0, solver, tol=1e-7, class_weight="balanced").fit(X, y)
    theirs = LogisticRegression(class_weight="balanced", tol=1e-10).fit(X, y)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-3)


@pytest.mark.parametrize("solver", [solver for solver in SOLVERS if solver != "newton"])
def test_the_other_solvers_pass_scikit_learns_checks(solver):
    with warnings.catch_warnings(action="ignore"):
        check_estimator(OneVsAllLogistic(solver=solver, learning_rate=0.1, max_iter=30))
