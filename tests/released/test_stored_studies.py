"""Folders that released versions wrote. They are never regenerated."""

import shutil
from pathlib import Path

import pandas as pd

from elsr import run_study
from elsr.study.export import export_tables
from elsr.study.store import read_results

STORED = Path(__file__).parent / "stored"


def test_format_1_opens_whole_and_resumes(tmp_path):
    folder = shutil.copytree(STORED / "format_1", tmp_path / "study")
    stored = read_results(folder)
    assert len(stored) == 12 and export_tables(folder) == 5
    options = {"per_class": 4, "repeats": 2, "jobs": 1, "progress": False}
    resumed = run_study("digits", ["LRSReLSR"], out=folder, **options)
    assert len(resumed) == 24
    pd.testing.assert_frame_equal(resumed[:12], stored)
