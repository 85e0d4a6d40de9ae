import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifier
from typer.testing import CliRunner

from elsr import LSR, run_study
from elsr.cli import app
from elsr.datasets import Dataset
from elsr.study import runner
from elsr.study.store import KEY, read_manifest, read_results
from elsr.study.trials import rows_of

RIDGE = {"Ridge": (RidgeClassifier(), {"alpha": [0.1, 10.0]})}


def blobs(seed=0, name="blobs"):
    random = np.random.default_rng(seed)
    y = np.tile(["b", "a", "c"], 20)
    X = random.normal(size=(60, 9)) + random.normal(size=(3, 9))[np.arange(60) % 3]
    return Dataset(X, y, (3, 3), name=name)


def study(out=None, methods=RIDGE, data=None, **options):
    options = {"per_class": 8, "repeats": 2, "jobs": 1, "progress": False} | options
    return run_study(data or blobs(), methods, out=out, **options)


def without_times(results):
    return results.drop(columns="seconds")


@pytest.fixture
def fitted(monkeypatch):
    """The (method, repeat) of every setting that is really fitted."""
    seen, run_job = [], runner.run_job

    def spy(job, *arguments):
        seen.extend([(job.method.name, job.trial.repeat)] * len(job.settings))
        return run_job(job, *arguments)

    monkeypatch.setattr(runner, "run_job", spy)
    return seen


@pytest.fixture
def saved_blobs(tmp_path):
    data = blobs()
    np.savez(tmp_path / "blobs.npz", X=data.X, y=data.y)
    return str(tmp_path / "blobs.npz")


def test_a_row_is_what_fitting_by_hand_gives():
    data, row = blobs(), study().query("repeat == 1").iloc[-1]
    rows = rows_of(data.y, None, 8, 1, 0)
    model = RidgeClassifier(**json.loads(row.setting))
    X, y = data.X[rows.train], data.y[rows.train]
    on_test = model.fit(X, y).score(data.X[rows.test], data.y[rows.test])
    held_out = model.fit(X[rows.fit], y[rows.fit]).score(X[rows.validation], y[rows.validation])
    assert (row.test_accuracy, row.validation_accuracy) == pytest.approx(
        (on_test, held_out), abs=1e-6
    )


def test_a_second_run_fits_only_what_is_new(tmp_path, fitted):
    study(tmp_path)
    fitted.clear()
    assert len(study(tmp_path, repeats=3)) == 6
    assert fitted == [("Ridge", 2)] * 2


def test_a_file_cut_at_any_byte_resumes_to_the_same_rows(tmp_path):
    whole = study(tmp_path)
    content = (tmp_path / "results.csv").read_bytes()
    for end in range(content.index(b"\n") + 1, len(content), 23):
        (tmp_path / "results.csv").write_bytes(content[:end])
        pd.testing.assert_frame_equal(without_times(study(tmp_path)), without_times(whole))


def test_other_data_settings_or_seed_are_refused_and_change_nothing(tmp_path):
    study(tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.glob("[rm]*")}
    with pytest.raises(ValueError, match="other data"):
        study(tmp_path, data=blobs(seed=1))
    with pytest.raises(ValueError, match="--redo Ridge"):
        study(tmp_path, {"Ridge": (RidgeClassifier(), {"alpha": [0.1]})})
    with pytest.raises(ValueError, match="--redo Ridge"):
        study(tmp_path, {"Ridge": (RidgeClassifier(fit_intercept=False), RIDGE["Ridge"][1])})
    with pytest.raises(ValueError, match="seed 0, not 1"):
        study(tmp_path, seed=1)
    assert before == {path.name: path.read_bytes() for path in tmp_path.glob("[rm]*")}


def test_redo_refits_one_method_and_keeps_the_rest(tmp_path, fitted):
    methods = RIDGE | {"Other": (LSR(), {})}
    study(tmp_path, methods)
    fitted.clear()
    assert len(study(tmp_path, methods, redo="Ridge", repeats=1)) == 6
    assert fitted == [("Ridge", 0)] * 2
    changed = study(tmp_path, {"Ridge": (RidgeClassifier(), {"alpha": [3]})}, redo="Ridge")
    assert set(changed.setting) == {'{"alpha":3}', "{}"}


def test_a_failed_fit_is_a_row_and_the_rest_go_on():
    results = study(methods={"LSR": (LSR(), {"beta": [-1.0, 1.0]})}, repeats=1)
    assert list(results.status) == ["failed", "ok"]
    assert "beta must be" in results.message[0] and np.isnan(results.test_accuracy[0])


class Scribbler(RidgeClassifier):
    def fit(self, X, y):
        super().fit(X, y)
        X[:] = 0
        return self


def test_a_method_that_works_in_place_cannot_spoil_the_next_fit():
    spoilt = study(methods={"Ridge": (Scribbler(), RIDGE["Ridge"][1])})
    assert list(spoilt.test_accuracy) == list(study().test_accuracy)


@pytest.mark.parametrize("name", ["=1+1", "'quoted", "NA", "007", 'a,"b"', "人脸"])
def test_names_come_back_as_given_and_are_never_formulas(tmp_path, fitted, name):
    for _ in range(2):
        results = study(tmp_path, {name: (LSR(), {})}, blobs(name=name), repeats=1)
    assert (list(results.dataset), list(results.method), len(fitted)) == ([name], [name], 1)
    assert ",=" not in (tmp_path / "results.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"per_class": 20}, "from 2 .* to 19"),
        ({"per_class": 1}, "per_class"),
        ({"repeats": 0}, "repeats"),
        ({"jobs": 0}, "jobs"),
        ({"methods": ["Nope"]}, "No method is called"),
        ({"methods": ["no.such:Thing"]}, "Cannot make"),
        ({"methods": {"Mine": (LSR(), {"bta": [1]})}}, "bta"),
        ({"methods": {"Mine": LSR()}}, "estimator, grid"),
        ({"redo": "LSR"}, "Cannot redo"),
        ({"experiments": "curves"}, "does not run Ridge"),
    ],
)
def test_bad_requests_are_refused_before_a_folder_is_made(tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        study(tmp_path / "new", **options)
    assert not (tmp_path / "new").exists()


def test_someone_elses_results_file_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine\n")
    with pytest.raises(ValueError, match="not a study"):
        study(tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine\n"


def test_a_later_format_is_refused(tmp_path):
    study(tmp_path)
    later = read_manifest(tmp_path) | {"format_version": 3}
    (tmp_path / "manifest.json").write_text(json.dumps(later))
    with pytest.raises(ValueError, match="newer elsr"):
        read_results(tmp_path)


def test_workers_and_a_dask_cluster_give_the_same_accuracies():
    from distributed import LocalCluster

    methods = {"LSR": (LSR(), {"beta": [0.1, 1]}), "Trees": (ExtraTreesClassifier(3), {})}
    alone = without_times(study(methods=methods))
    pd.testing.assert_frame_equal(without_times(study(methods=methods, jobs=2)), alone)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        there = study(methods=methods, scheduler=cluster.scheduler_address)
        executed = cluster.scheduler.n_tasks
    pd.testing.assert_frame_equal(without_times(there), alone)
    assert executed >= 4


def test_a_worker_that_dies_is_reported():
    class Crashes(RidgeClassifier):
        def fit(self, X, y):
            os._exit(1)

    with pytest.raises(OSError, match="A worker died"):
        study(methods={"Crashes": (Crashes(), {})}, jobs=2)


STALLS = """
import os, time
from sklearn.linear_model import RidgeClassifier

class Stalls(RidgeClassifier):
    fits = 0

    def fit(self, X, y):
        Stalls.fits += 1
        if Stalls.fits > 8 and os.environ.get("STALL"):
            time.sleep(600)
        return super().fit(X, y)
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_killed_run_frees_its_lock_and_keeps_its_rows(tmp_path, saved_blobs):
    (tmp_path / "mine.py").write_text(STALLS)
    command = [sys.executable, "-c", "from elsr.cli import app; app()", "study", "--out", "out"]
    command += ["--data", saved_blobs, "--per-class", "8", "--repeats", "4", "--jobs", "1"]
    command += ["--method", "mine:Stalls", "--grid", '{"alpha": [1, 2]}']
    process = subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"STALL": "1"})
    try:
        while (
            not (tmp_path / "out/results.csv").exists() or len(read_results(tmp_path / "out")) < 4
        ):
            assert process.poll() is None
            time.sleep(0.1)
        with pytest.raises(ValueError, match="in use"):
            study(tmp_path / "out")
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
    before = read_results(tmp_path / "out")
    subprocess.run(command, cwd=tmp_path, check=True)
    after = read_results(tmp_path / "out")
    assert len(after) == 8 and not after.duplicated(KEY).any()
    pd.testing.assert_frame_equal(after[:4], before)


def test_a_new_method_joins_the_committed_rows(paper_data, fitted):
    results = study(data=paper_data("coil20"), per_class=10, repeats=1)
    assert fitted == [("Ridge", 0)] * 2
    assert {"Ridge", "LRSReLSR", "SALPL"} <= set(results.method)
    assert set(results.per_class) == {10} and set(results.repeat) == {0}


def test_other_data_under_a_papers_name_joins_nothing():
    assert set(study(data=blobs(name="coil20"), per_class=10).method) == {"Ridge"}


def test_exported_splits_count_from_one(tmp_path, saved_blobs):
    options = ["--data", saved_blobs, "--per-class", "8", "--repeats", "2", "--export-splits"]
    assert CliRunner().invoke(app, ["study", "--out", str(tmp_path), *options]).exit_code == 0
    (path,) = tmp_path.glob("splits_*.mat")
    file, rows = loadmat(path), rows_of(blobs().y, None, 8, 1, 0)
    assert np.array_equal(file["X"][file["test_8"][1] - 1], blobs().X[rows.test])
    assert np.array_equal(file["validation_8"][1] - 1, rows.train[rows.validation])


def test_every_experiment_runs_and_exports_its_tables(tmp_path):
    experiments = ["benchmark", "ablation", "corruption"]
    study(tmp_path, ["LRSReLSR", "LSR"], experiments=experiments[:2])
    results = study(tmp_path, None, experiments=experiments[2:], repeats=1)
    assert set(results.experiment) == set(experiments) and set(results.status) == {"ok"}
    outcome = CliRunner().invoke(app, ["tables", str(tmp_path), "--reference", "LSR"])
    assert outcome.exit_code == 0
    assert "Points above LSR" in (tmp_path / "tables/paired_blobs_validated.md").read_text("utf-8")
    assert {"ablation.tex", "corruption_blobs.csv"} <= set(os.listdir(tmp_path / "tables"))
