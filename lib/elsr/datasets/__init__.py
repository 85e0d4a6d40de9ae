"""Data sets by name or from a user's files, and their splits. data/README.md is the reference."""

from elsr.datasets.dataset import DataError, Dataset, GuessWarning
from elsr.datasets.loading import NAMES, load_dataset, load_for_comparison

__all__ = ["NAMES", "DataError", "Dataset", "GuessWarning", "load_dataset", "load_for_comparison"]
