"""Data sets by name or from a user's files, and their splits. data/README.md is the reference."""

from elsr.datasets.dataset import DataError, Dataset, GuessWarning
from elsr.datasets.loading import NAMES, load_dataset, load_for_comparison
from elsr.datasets.parts import Split, cut_down, fill_gaps, quick_per_class, small_split, some_rows
from elsr.datasets.preparation import Preparation
from elsr.datasets.splits import apart_from, folds, hold_out, largest_per_class, split, subsample
