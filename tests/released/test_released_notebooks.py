"""Users hold copies of released notebooks, which must run on today's library."""

import papermill
import pytest

from elsr.report import read_metrics

# Every cell runs, on less work than the defaults ask for.
QUICK = {"steps": 100, "max_iter": 50, "repeats": 2, "per_class": 8}


@pytest.mark.parametrize("number", range(1, 10))
def test_a_released_notebook_runs_and_keeps_its_metrics(release, number, tmp_path):
    (path,) = (release / "notebooks").glob(f"{number:02}_*.ipynb")
    declared = papermill.inspect_notebook(path)
    parameters = {name: value for name, value in QUICK.items() if name in declared}
    executed = papermill.execute_notebook(path, None, parameters, cwd=tmp_path, progress_bar=False)
    assert read_metrics(executed).keys() == read_metrics(path).keys()
