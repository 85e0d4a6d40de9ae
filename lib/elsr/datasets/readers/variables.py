"""Find the features and the labels among the named arrays of a MATLAB or NumPy file."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers import labels
from elsr.datasets.readers.arrays import Part, assemble
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.parts import PARTS, split_name, test_mask
from elsr.datasets.readers.table import read_frame
from elsr.datasets.wording import FEATURES, LABELS, dimensions, listed, setting

FEATURE_NAMES = ("x", "fea", "features", "data", "dat", "images", "imgs", "samples", "inputs")
LABEL_NAMES = ("y", "gnd", "labels", "label", "targets", "target", "classes", "class", "gt")

Family = dict[str, str]  # A variable's name for each part, as in {"train": "x_train", ...}.


@dataclass(frozen=True)
class Unreadable:
    """Stands for a variable that cannot be read, so that no other is taken in its place."""

    kind: str
    shape: tuple[int, ...] = ()


def from_variables(
    variables: Mapping[str, Any],
    options: Options,
    matlab: bool = False,
    columns: Collection[str] = (),
) -> Dataset:
    """The data set in these variables; ``columns`` names those stored as column vectors."""
    finder = _Finder(variables)
    if dataset := _from_one_matrix(finder, options, matlab):
        return dataset
    features = finder.features(options.features, options.labels)
    classes = finder.labels(options.labels, features)
    if len(features) == len(classes) == 1:
        classes = dict(zip(features, classes.values(), strict=True))
    found = [part for part in PARTS if part in features.keys() & classes]
    if not found:
        raise finder.error("the features and the labels belong to different parts", LABELS)
    parts = []
    for part, is_test in zip(found, test_mask(found), strict=True):
        x_name, y_name = features[part], classes[part]
        stored = finder.value(y_name)
        options.allow_values(prod(stored.shape))
        y = labels.from_array(stored.toarray() if issparse(stored) else stored, y_name, int(matlab))
        rows_likelier = not matlab or y_name in columns
        parts.append(Part(x_name, finder.value(x_name), y, is_test, rows_likelier))
    dataset = assemble(parts, options, column_major=matlab)

    x_names, y_names = ([family[part] for part in found] for family in (features, classes))
    notes = [f"The features are {listed(x_names)}, and the labels {listed(y_names)}."]
    if unused := [name for name in variables if name not in x_names + y_names]:
        notes.append(f"Not used: {listed(unused)}.")
    return replace(dataset, notes=(*notes, *dataset.notes))


def _from_one_matrix(finder: "_Finder", options: Options, matlab: bool) -> Dataset | None:
    """A matrix as a table, if ``labels`` gives a column's number or nothing else could be them."""
    names = [name for name in finder.variables if finder.has_size(name)]
    numbered = re.fullmatch(r"[\d:]+", options.labels or "") and options.labels not in names
    if not numbered and (options.labels or len(names) != 1):
        return None
    if options.features in names:
        names, options = [options.features], replace(options, features=None)
    name = names[0] if len(names) == 1 else next(iter(finder.features(None, None).values()))
    if not isinstance(matrix := finder.value(name), np.ndarray) or matrix.ndim != 2:
        return None
    try:
        dataset = read_frame(pd.DataFrame(matrix), options, named=False, matlab=matlab)
    except DataError as error:
        if numbered:
            raise
        raise finder.error(f"no labels were found beside {name} or in it", LABELS) from error
    if not numbered and not options.doubts:
        example = setting("labels", dataset.notes[0].split()[-1].rstrip("."))
        options.doubts.append(
            f"No variable holds labels, so a column was taken; confirm it with {example}."
        )
    return replace(dataset, notes=(f"The features are in the matrix {name}.", *dataset.notes))


class _Finder:
    def __init__(self, variables: Mapping[str, Any]) -> None:
        self.variables = variables

    def error(self, cause: str, option: str) -> DataError:
        described = (
            f"{name} ({value.kind if isinstance(value, Unreadable) else _size(value)})"
            for name, value in self.variables.items()
        )
        held = listed(described, 30) or "no variables"
        return DataError(f"{cause}. It holds {held}. Choose with {option}.")

    def value(self, name: str) -> Any:
        value = self.variables[name]
        if isinstance(value, Unreadable):
            raise self.error(f"{name} cannot be used", f"{FEATURES} and {LABELS}")
        return value

    def features(self, asked: str | None, asked_labels: str | None) -> Family:
        if asked is not None:
            return self._named(asked, FEATURES)
        taken = self._named(asked_labels, LABELS).values() if asked_labels is not None else ()
        free = [name for name in self.variables if name not in taken]
        usual = [name for name in free if _stem(name) in FEATURE_NAMES and self.has_size(name)]
        matrices = [name for name in free if self._is_matrix(name)]
        families = (
            _families([name for name in usual if name in matrices])
            or _families([name for name in matrices if _stem(name) not in LABEL_NAMES])
            or _families(usual or matrices)  # Dictionary learning calls its samples Y.
        )
        return self._only(families, "features", f"{FEATURES} and {LABELS}")

    def labels(self, asked: str | None, features: Family) -> Family:
        if asked is not None:
            return self._named(asked, LABELS)
        free = [name for name in self.variables if name not in features.values()]
        usual = _families([name for name in free if _stem(name) in LABEL_NAMES])
        if usual:
            # One that does not fit is still the labels: its error then says what is wrong.
            families = self._fitting(usual, features, lambda value: True) or usual
        elif any(isinstance(self.variables[name], Unreadable) for name in free):
            families = []  # The labels may well be that variable.
        elif all(self._is_matrix(name) for name in features.values()):
            families = self._fitting(_families(free), features, _looks_like_labels)
        else:
            families = []
        return self._only(families, "labels", LABELS)

    def _fitting(
        self, families: list[Family], features: Family, suits: Callable[[Any], bool]
    ) -> list[Family]:
        def fits(x_name: str, y_name: str) -> bool:
            x, y = self.variables[x_name], self.variables[y_name]
            return max(y.shape, default=None) in x.shape and suits(y)

        return [
            family
            for family in families
            if any(fits(features[part], family[part]) for part in features.keys() & family)
        ]

    def has_size(self, name: str) -> bool:
        return isinstance(self.variables[name], Unreadable) or prod(self.variables[name].shape) > 1

    def _is_matrix(self, name: str) -> bool:
        value = self.variables[name]
        if isinstance(value, Unreadable):
            return _stem(name) in FEATURE_NAMES
        return sum(side > 1 for side in value.shape) > 1 and value.dtype.kind in "biufc"

    def _named(self, asked: str, option: str) -> Family:
        """One variable by its name, or all the parts of one by the name that they share."""
        matches = (
            [name for name in self.variables if name == asked]
            or [name for name in self.variables if name.lower() == asked.lower()]
            or [name for name in self.variables if _stem(name) == asked.lower()]
        )
        if not matches:
            raise self.error(f"it has no variable {asked!r}", option)
        return self._only(_families(matches), repr(asked), option)

    def _only(self, families: list[Family], role: str, option: str) -> Family:
        if len(families) == 1:
            return families[0]
        names = listed(name for family in families for name in family.values())
        cause = f"the {role} could be any of {names}" if families else f"no {role} were found"
        raise self.error(cause, option)


def _size(value: Any) -> str:
    return dimensions((*value.shape, 1, 1)[: max(2, len(value.shape))])


def _split(name: str) -> tuple[str, str | None]:
    """The stem and the part of a name, which may be a struct's field, as in train.X."""
    owner, _, field = name.rpartition(".")
    stem, part = split_name(field, FEATURE_NAMES + LABEL_NAMES)
    return stem, part or split_name(owner, FEATURE_NAMES)[1]


def _stem(name: str) -> str:
    return _split(name)[0]


def _families(names: list[str]) -> list[Family]:
    """Group the names that differ only in their part. A name with no part counts as training."""
    families: list[tuple[str, Family]] = []
    for name in names:
        stem, part = _split(name)
        part = part or "train"
        homes = [family for known, family in families if known == stem and part not in family]
        if homes:
            homes[0][part] = name
        else:
            families.append((stem, {part: name}))
    return [family for _, family in families]


def _looks_like_labels(value: Any) -> bool:
    if issparse(value):
        return False
    if sum(side > 1 for side in value.shape) > 1:
        return labels.is_one_hot(value)
    return labels.is_whole(value) and len(np.unique(value)) < value.size
