"""Kernels share nothing, keep to their cores, and leave nothing behind."""

import json
from itertools import pairwise
from pathlib import Path

import psutil
from nbformat.v4 import new_code_cell, new_notebook

from elsr.report.execution import kernel_pool
from elsr.report.parameters import KERNEL, NotebookJob

SOURCE = """\
import json, os, random, tempfile, time
import numpy as np

began, inherited, np.mark = time.time(), hasattr(np, "mark"), True
time.sleep(0.5)
print(json.dumps({
    "draws": [np.random.rand(), random.random()],
    "inherited": inherited,
    "folder": tempfile.mkdtemp(),
    "processes": [os.getpid(), os.getppid()],
    "span": [began, time.time()],
}))
"""


def test_kernels_are_independent_take_turns_and_leave_nothing():
    def report(name):
        notebook = new_notebook(cells=[new_code_cell(SOURCE)], metadata=KERNEL)
        return json.loads(run(NotebookJob(name, notebook, {}, {})).cells[0].outputs[0].text)

    with kernel_pool(1) as (pool, run):
        found = list(pool.map(report, "abc"))

    assert len({draw for it in found for draw in it["draws"]}) == 6
    assert not any(it["inherited"] for it in found)
    assert all(a[1] <= b[0] for a, b in pairwise(sorted(it["span"] for it in found)))
    assert not any(Path(it["folder"]).exists() for it in found)
    started = {pid for it in found for pid in it["processes"]} - {psutil.Process().pid}
    assert not any(map(psutil.pid_exists, started))
