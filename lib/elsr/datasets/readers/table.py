"""A table of features with a label column, from a text file, a workbook or memory."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import isqrt
from pathlib import Path

import numpy as np
import pandas as pd
from numpy import ndarray

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers import columns, numbers
from elsr.datasets.readers.arrays import from_samples
from elsr.datasets.readers.cells import number_rows, packed_rows
from elsr.datasets.readers.header import LABEL_NAMES
from elsr.datasets.readers.label_column import read_labels
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.parts import test_mask
from elsr.datasets.readers.sheet import Sheet, frame_records
from elsr.datasets.readers.tree import files_in
from elsr.datasets.wording import FEATURES, listed, setting

_PIXEL = re.compile(r"(pixels?|pix|px)[ _.]?\d+(_\d+)?|\d+x\d+|pixels", re.IGNORECASE)


def read_workbook(path: Path, options: Options) -> Dataset:
    name, sheet, options = workbook_sheet(path, options)
    dataset = read_table(sheet, options)
    return replace(dataset, notes=(*dataset.notes, f"The table is the sheet '{name}'."))


def workbook_sheet(path: Path, options: Options) -> tuple[str, Sheet, Options]:
    """The largest sheet, unless ``features`` names one, as in Data or Data!a:c.

    It comes with its name, and with the options that are left once that name is taken out.
    """
    if not zipfile.is_zipfile(path):
        raise DataError("it is cut off, or has a password; save it again as .xlsx or 'CSV UTF-8'.")
    with files_in(path, options):  # A workbook is a zip, whose size this checks.
        frames = pd.read_excel(path, None, header=None, dtype=object, keep_default_na=False)
    name, _, features = (options.features or "").partition("!")
    if name in frames:
        options = replace(options, features=features or None)
    else:
        name, *others = sorted(frames, key=lambda name: -frames[name].size)
        if others := [other for other in others if min(frames[other].shape) > 1]:
            options.doubts.append(
                f"The sheet '{name}' was read, and not {listed(map(repr, others))}. "
                f"Choose a sheet by its name, as in {setting('features', others[0])}."
            )
    return name, Sheet(partial(frame_records, frames[name]), options), options


def read_frame(frame: pd.DataFrame, options: Options, named: bool, matlab: bool = False) -> Dataset:
    options.allow_values(frame.size)
    return read_table(Sheet(partial(frame_records, frame, named), options, named), options, matlab)


def read_table(sheet: Sheet, options: Options, column_major: bool = False) -> Dataset:
    """Two passes: one for the labels and the size, and one to fill in the features."""
    asked = columns.chosen(sheet, options.features, FEATURES) if options.features else []
    notes: list[str] = []
    y, parts, taken = read_labels(sheet, set(asked), options, notes)
    if sheet.skipped:
        notes.append(f"Lines that hold no sample were skipped: {listed(sorted(sheet.skipped))}.")
    free = [i for i in asked or range(len(sheet.names)) if i not in taken]
    if packed := [i for i in free if numbers.is_packed(sheet.head[0][i])][:1]:
        X, used = _unpacked(sheet, packed[0], len(y), options), packed
        notes.append(f"The features are the numbers within each cell of {sheet.title(used[0])}.")
        notes += _left_out(sheet, "other columns", [i for i in free if i not in used])
    elif asked and free:
        X, used = _numbers(sheet, free, len(y)), free
    else:
        X, used = _features(sheet, free, len(y), options, notes)
    side = isqrt(X.shape[1])
    square = side > 1 and side**2 == X.shape[1] and options.images in (None, True)
    if square and all(_PIXEL.fullmatch(sheet.names[i]) for i in used):
        X = X.reshape(-1, side, side)
    dataset = from_samples(X, y, test_mask(parts), notes, options, column_major)
    return with_names(dataset, [sheet.names[i] for i in used]) if sheet.has_header else dataset


def with_names(dataset: Dataset, names: list[str]) -> Dataset:
    """The data set, with the headings of the columns that it was read from."""
    dataset = replace(dataset, stored=replace(dataset.stored, names=tuple(names)))
    if len(names) != dataset.X.shape[1]:
        return dataset
    order = dataset.stored.pixel_order
    in_order = names if order is None else [names[place] for place in order.flat]
    return replace(dataset, feature_names=tuple(in_order))


def _features(
    sheet: Sheet, free: list[int], n: int, options: Options, notes: list[str]
) -> tuple[ndarray, list[int]]:
    """The features, and the columns that they came from."""
    answers = [i for i in free if sheet.names[i].lower() in LABEL_NAMES - {"y"}]
    text = [i for i in free if not sheet.numeric[i] and i not in answers]
    used = sorted({*free} - {*answers, *text})
    # An ID may have gaps or letters in it, which must not stop the reading.
    X = _numbers(sheet, used, n, {i for i in used if columns.is_named_id(sheet, i)})
    ids, doubtful = columns.ids(sheet, used, X)
    if ids:
        X, used = X.compress(~np.isin(used, ids), axis=1), sorted({*used} - {*ids})
    reasons = _left_out(sheet, "an index or ID", ids) + _left_out(sheet, "another label", answers)
    reasons += _left_out(sheet, "text or empty", text)
    if not np.isfinite(X).all():
        _numbers(sheet, used, n)  # Names the faulty cell.
    if units := [i for i in text if numbers.have_units([cells[i] for cells in sheet.head])]:
        options.doubts.append(
            f"Left out as text: {listed(map(sheet.title, units))}, where values such as "
            f"{sheet.head[0][units[0]].strip()!r} look like measurements with units. To use their "
            f"numbers, give {setting('features', columns.spelled(sheet, sorted(used + units)))}."
        )
    if not used:
        advice = f"Choose with {FEATURES}; if the table lists images, give their folder."
        causes = options.doubts[-1:] if units else [*reasons, advice]
        raise DataError(" ".join(["no features are left.", *causes]))
    for index in doubtful[:3]:
        did = "left out as an ID, but may be a measurement"
        did = did if index in ids else "kept as a feature, but may be an ID"
        other, same = (columns.spelled(sheet, sorted({*used} ^ x)) for x in ({index}, set()))
        options.doubts.append(
            f"The values in {sheet.title(index)} were {did}. Change that with "
            f"{setting('features', other)}, or confirm it with {setting('features', same)}."
        )
    whole = np.flatnonzero(np.all(X[:10] % 1 == 0, axis=0) & (n >= 10) & (len(used) <= 50))
    if distinct := [sheet.title(used[k]) for k in whole if len(np.unique(X[:, k] // 1)) == n]:
        notes.append(f"Kept as features, though distinct whole numbers: {listed(distinct)}.")
    notes += reasons
    return X, used


def _left_out(sheet: Sheet, reason: str, indices: list[int]) -> list[str]:
    return [f"Left out as {reason}: {listed(map(sheet.title, indices))}."] if indices else []


def _filled(rows: Iterator[ndarray | DataError], n: int, d: int) -> ndarray:
    X = np.empty((n, d))
    for target, row in zip(X, rows, strict=True):
        if isinstance(row, DataError):
            raise row
        target[:] = row
    return X


def _unpacked(sheet: Sheet, index: int, n: int, options: Options) -> ndarray:
    d = len(sheet.head[0][index].strip("[] ").split())
    options.allow_values(n * d)
    return _filled(packed_rows(sheet, index, d), n, d)


def _numbers(sheet: Sheet, used: list[int], n: int, lenient: set[int] | None = None) -> ndarray:
    return _filled(number_rows(sheet, used, lenient or set()), n, len(used))
