"""AutoLSR, selection included, against a grid search over a kernel SVM."""

from functools import partial

from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import elsr
from benchmarks.measure import MOST_GB, Row, cell, in_fresh_process, race, timed
from elsr.neighbours import unit_rows

CELLS = {"yaleb": 10, "lfw": 8, "coil20": 10, "mnist": 40}
SVC_GRID = {"C": [1, 10, 100, 1000], "gamma": [0.1, 0.5, 2.5]}


def against_svc(name):
    X, y, X_test, y_test = cell(name, CELLS[name], unit_norm=False)
    search = GridSearchCV(SVC(), SVC_GRID, cv=3)
    ours, rival = race(
        partial(elsr.AutoLSR().fit, X, y), partial(search.fit, unit_rows(X), y), repeats=1
    )
    yield Row(
        f"`AutoLSR` on `{name}` at {CELLS[name]} a class, selection included",
        ours.beside(f"{ours.result.score(X_test, y_test):.2%} on the test data"),
        "`GridSearchCV(SVC())`, 12 settings, 3 folds: "
        + rival.beside(f"{search.score(unit_rows(X_test), y_test):.2%}"),
        rival.seconds / ours.seconds,
        "No slower",
        ours.seconds <= rival.seconds,
    )


def fit_mnist():
    X, y, *test = cell("mnist", unit_norm=False)
    run = timed(partial(elsr.AutoLSR().fit, X, y))
    return run.seconds, run.result.score(*test)


def mnist():
    (seconds, accuracy), peak = in_fresh_process(fit_mnist)
    yield Row(
        "`AutoLSR` on all 60,000 `mnist` images",
        f"{seconds:.3g} s; {accuracy:.2%} on the test data; {peak:.2f} GB",
        target=f"97.5%; under {MOST_GB} GB",
        met=accuracy >= 0.975 and peak < MOST_GB,
    )
