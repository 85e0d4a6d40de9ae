import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from elsr.datasets.splits import hold_out, split, subsample
from elsr.study import corruption
from elsr.study.trials import rows_of


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(3, 12), min_size=2, max_size=5), st.integers(0, 99))
def test_parts_are_disjoint_and_stratified(sizes, seed):
    y = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    train, test = split(y, 2, seed)
    assert sorted([*train, *test]) == list(range(len(y)))
    assert set(np.bincount(y[train])) == {2}
    kept, held = hold_out(y, 0.25, seed)
    assert sorted([*kept, *held]) == list(range(len(y)))
    assert set(y[kept]) == set(y[held]) == set(y[subsample(y, 4, seed)]) == set(y)


def test_a_sources_own_test_part_never_trains():
    y, is_test = np.arange(40) % 2, np.arange(40) >= 30
    train, test = split(y, 10, 0, is_test)
    assert train.max() < 30 and list(test) == list(range(30, 40))


def test_the_splits_of_stored_studies_do_not_move():
    rows = rows_of(np.arange(24) % 2, None, per_class=4, repeat=3, seed=0)
    assert (rows.train.tolist(), rows.validation.tolist()) == ([1, 3, 4, 6, 7, 8, 10, 21], [0, 2])


def test_corruption_spoils_the_stated_share():
    random = np.random.RandomState(0)
    X, y = random.uniform(size=(200, 400)), np.array(list("abcd") * 50)
    assert abs(np.mean(corruption.salt_and_pepper(X, 0.2, random) != X) - 0.2) < 0.01
    assert set((corruption.occlude(X, (20, 20), 0.25, random) != X).sum(axis=1)) == {100}
    assert np.sum(corruption.mislabel(y, 0.4, random) != y) == 80
