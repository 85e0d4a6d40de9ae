"""The live measurements of chapters 4 to 6, against separate fits."""

from dataclasses import replace
from itertools import islice
from math import inf

import numpy as np
import pytest

from elsr import LRSReLSR, ReLSR, load_dataset
from elsr.core import admm
from elsr.datasets.small_split import small_split
from elsr.tutorial import convergence
from elsr.tutorial.penalty_sweep import sweep_penalties
from elsr.tutorial.trial import Trial, critical_lambda3, weights_as_lambda3_grows


@pytest.fixture(scope="module")
def digits():
    whole = load_dataset("digits")
    return replace(whole, X=whole.X[::25], y=whole.y[::25])


def trial_of(digits, *lambdas):
    return Trial(digits, small_split(digits, 4, 0), lambdas)


def test_the_sweep_scores_what_a_default_classifier_does(digits):
    sweep = sweep_penalties(digits, per_class=4, repeats=1, seed=3)
    part = small_split(digits, 4, [3, 0])
    accuracy = ReLSR(0.1).fit(part.X_train, part.y_train).score(part.X_test, part.y_test)
    assert sweep.mean("test").loc[0.1, "ReLSR"] == pytest.approx(100 * accuracy)


def test_the_test_accuracy_never_chooses_the_penalty(digits):
    sweep = sweep_penalties(digits, per_class=4, repeats=1, seed=3)
    rows = sweep.rows.assign(validation=sweep.rows.penalty == 100, test=-sweep.rows.penalty)
    assert list(replace(sweep, rows=rows).tuned()["mean"]) == [-100] * 3


@pytest.mark.parametrize("lambda2", [inf, 0.3])
def test_the_best_weights_vanish_at_the_critical_penalty(digits, lambda2):
    trial = trial_of(digits, 0.1, lambda2, 0.1)
    critical = critical_lambda3(trial.problem)
    assert not trial.fit(lambda3=1.01 * critical, solver="certified").coef_.any()
    assert trial.fit(lambda3=0.95 * critical, solver="certified").coef_.any()


def test_a_large_lambda3_is_not_felt_because_the_factors_stay_collapsed(digits):
    trial = trial_of(digits, 0.1, 10.0, 0.1)
    penalties, optimal, early = weights_as_lambda3_grows(trial)
    separate = trial.fit(lambda3=penalties[3], solver="certified").coef_
    np.testing.assert_allclose(trial.basis.restore(optimal[3]), separate, atol=1e-2)
    np.testing.assert_allclose(early[-2], early[-1], atol=1e-7)
    states = islice(admm.rounds(replace(trial.problem, lambda3=penalties[-2])), 30)
    assert all(np.abs(state.A @ state.B).max() < 1e-6 for state in states)


def test_the_runs_match_the_classifier_and_only_the_dual_residual_sees_a_stall(digits, monkeypatch):
    monkeypatch.setattr(convergence, "ITERATIONS", 300)
    trial = trial_of(digits, 0.01, 10.0, 0.01)
    runs = convergence.run_solvers(trial)
    model = LRSReLSR(*trial.lambdas, max_iter=300).fit(trial.split.X_train, trial.split.y_train)
    last = runs.growing.last
    assert last.objective == pytest.approx(model.objective_, rel=1e-5)
    assert runs.growing.gap == pytest.approx(model.duality_gap_, rel=1e-2)
    assert last.residual < 1e-8 and last.dual_residual > 1e-3 and last.excess > 1e-3
