import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal

from convex_oracle import margin_constraints
from elsr.core import prox

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
# Quarters make ties, zero rows and low ranks common.
entries = st.integers(-12, 12).map(lambda quarters: quarters / 4)
matrices = arrays(float, st.tuples(st.integers(2, 6), st.integers(1, 7)), elements=entries)
thresholds = st.sampled_from([0, 0.1, 1, 2.5, 100])

# Each shrinkage, its norm, and that norm's dual.
SHRINKAGES = [
    (prox.shrink_entries, lambda U: abs(U).sum(), lambda U: abs(U).max()),
    (prox.shrink_rows, lambda U: norm(U, axis=1).sum(), lambda U: norm(U, axis=1).max()),
    (prox.shrink_singular_values, lambda U: norm(U, "nuc"), lambda U: norm(U, 2)),
]


@st.composite
def scores_and_classes(draw):
    S = draw(matrices)
    return S, draw(arrays(int, S.shape[1], elements=st.integers(0, len(S) - 1)))


def margins(H, y):
    rivals = np.where(np.arange(len(H))[:, None] == y, -np.inf, H)
    return H[y, np.arange(len(y))] - rivals.max(axis=0)


@pytest.mark.parametrize(("shrink", "size", "dual_size"), SHRINKAGES)
@seeded
@given(U=matrices, tau=thresholds)
def test_shrinkage_meets_the_conditions_for_a_minimum(shrink, size, dual_size, U, tau):
    before = U.copy()
    E = shrink(U, tau)
    assert dual_size(U - E) <= tau + 1e-9
    assert np.sum((U - E) * E) == pytest.approx(tau * size(E), abs=1e-8)
    assert_array_equal(U, before)


@pytest.mark.parametrize("shrink", [shrink for shrink, *_ in SHRINKAGES])
@pytest.mark.parametrize("tau", [100, np.inf])
def test_a_large_threshold_leaves_exact_zeros(shrink, tau):
    assert not shrink(np.random.RandomState(0).randn(3, 5), tau).any()


@seeded
@given(scores_and_classes())
def test_retarget_meets_the_conditions_for_a_projection(case):
    S, y = case
    before = S.copy()
    H = prox.retarget(S, y)
    lowered = np.where(np.arange(len(S))[:, None] == y, 0, S - H)
    assert margins(H, y).min() >= 1 - 1e-12
    assert lowered.min() >= 0
    assert_allclose((S - H).sum(axis=0), 0, atol=1e-12)
    # Only a rival that ends exactly on the margin has been lowered.
    assert_allclose(lowered * (H[y, np.arange(len(y))] - 1 - H), 0, atol=1e-12)
    assert_allclose(prox.retarget(H, y), H, atol=1e-12)
    assert_array_equal(S, before)


@pytest.mark.parametrize("classes", [2, 3, 9])
def test_retarget_agrees_with_cvxpy(classes):
    random = np.random.RandomState(classes)
    S, y = random.randn(classes, 20), random.randint(classes, size=20)
    H = cp.Variable(S.shape)
    problem = cp.Problem(cp.Minimize(cp.sum_squares(H - S)), margin_constraints(H, y))
    problem.solve(solver=cp.OSQP, eps_abs=1e-10, eps_rel=1e-10, canon_backend="SCIPY")
    assert_allclose(prox.retarget(S, y), H.value, atol=1e-7)


@seeded
@given(scores_and_classes())
def test_top_rival_moves_two_entries_and_is_exact_for_two_classes(case):
    S, y = case
    H = prox.retarget_top_rival(S, y)
    shortfalls = np.maximum(1 - margins(S, y), 0)
    assert_array_equal((H != S).sum(axis=0), 2 * (shortfalls > 0))
    assert_allclose(abs(H - S).sum(axis=0), shortfalls)
    if len(S) == 2:
        assert_allclose(H, prox.retarget(S, y))


def test_a_column_worked_by_hand():
    S, y = np.array([[0.0], [0.5], [0.5], [-3.0]]), np.array([0])
    assert_allclose(prox.retarget(S, y).ravel(), [1, 0, 0, -3])
    assert_allclose(prox.retarget_top_rival(S, y).ravel(), [0.75, -0.25, 0.5, -3])
