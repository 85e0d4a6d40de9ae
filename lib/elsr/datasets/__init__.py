"""Data sets by name or from a user's files, and their splits. data/README.md is the reference."""

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.loading import NAMES, load_dataset, load_for_comparison

__all__ = ["NAMES", "DataError", "Dataset", "load_dataset", "load_for_comparison"]
