"""Released import paths, pickled models and ``python -m`` commands."""

import ast
import os
import pickle
import runpy
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from sklearn.base import clone

import elsr

PICKLE_ALL = """
import pickle, sys, elsr
digits = elsr.load_dataset("digits")
X, y, new = digits.X[::100], digits.y[::100], digits.X[7::100]
models = [getattr(elsr, name)().fit(X, y) for name in elsr.__all__ if name[0].isupper()]
kept = elsr.__file__, digits, digits.digest, [(model, model.predict(new)) for model in models]
pickle.dump(kept, sys.stdout.buffer)
"""


def test_released_pickles_predict_as_they_did_and_can_be_fitted_again(release):
    environment = os.environ | {"PYTHONPATH": str(release / "lib")}
    pickled = subprocess.check_output([sys.executable, "-c", PICKLE_ALL], env=environment)
    made_by, digits, digest, models = pickle.loads(pickled)
    assert made_by.startswith(str(release)) and len(models) >= 13
    assert digits.digest == digest == elsr.load_dataset("digits").digest and digits.reading
    for model, labels in models:
        assert type(model) is getattr(elsr, type(model).__name__) and repr(model)
        assert np.array_equal(model.predict(digits.X[7::100]), labels), model
        again = clone(model).fit(digits.X[::100], digits.y[::100])
        assert np.mean(again.predict(digits.X[7::100]) == labels) > 0.95, model


def test_every_name_that_a_released_notebook_or_its_solutions_import_is_there(release):
    lines = {
        line.strip("# ")
        for script in (release / "notebooks").glob("*.py")
        for line in script.read_text("utf-8").splitlines()
        if line.strip("# ").startswith("from elsr")
    }
    assert len(lines) > 40
    for line in lines:
        exec(compile(ast.parse(line), line, "exec"), {})


def test_an_old_path_is_the_new_module_itself():
    assert import_module("elsr.estimators.checks") is import_module("elsr.models.checks")
    assert elsr.prox is elsr.core.prox and elsr.prox.__spec__.name == "elsr.core.prox"
    assert elsr.ridge.shared_factorisations is elsr.models.factorisations.shared_factorisations
    with pytest.raises(ModuleNotFoundError):
        import_module("elsr.estimators.absent")
    assert not hasattr(elsr, "absent")


def test_the_paths_need_no_import_of_their_own():
    script = "import elsr; assert elsr.paths.NOTEBOOKS.is_dir()"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("name", "layer"), [("rounds", "tutorial"), ("summary", "report")])
def test_python_dash_m_reaches_the_moved_command(name, layer, monkeypatch):
    calls = []
    monkeypatch.setattr(f"elsr.{layer}.{name}.main", lambda: calls.append(name))
    monkeypatch.delitem(sys.modules, f"elsr.study.{name}", raising=False)
    runpy.run_module(f"elsr.study.{name}", run_name="__main__")
    assert calls == [name]
