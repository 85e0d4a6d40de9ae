"""CSV and TSV files with a label column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import isqrt

import numpy as np
from numpy import ndarray

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers import columns, labels
from elsr.datasets.readers.arrays import from_samples
from elsr.datasets.readers.numbers import decimal_marks, is_missing, is_number, readings
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.parts import split_name, tested_part
from elsr.datasets.readers.sheet import Sheet
from elsr.datasets.readers.tree import File
from elsr.datasets.wording import FEATURES, listed

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat")
_ID = "an index or ID"


def read_table(file: File, options: Options) -> Dataset:
    """Two passes: one for the labels and the size, and one to fill in the features."""
    try:
        return _read(Sheet(file, options), options)
    except UnicodeDecodeError as error:
        cause = "its text is not UTF-8; save it as UTF-8 (in Excel, as 'CSV UTF-8')."
        raise DataError(cause) from error


def _read(sheet: Sheet, options: Options) -> Dataset:
    label = columns.named_label(sheet, options.labels)
    asked = None if options.features is None else columns.chosen_features(sheet, options.features)
    worded = [i for i, numeric in enumerate(sheet.numeric) if not numeric]
    kept = columns.label_candidates(sheet) if label is None else [label]
    texts: dict[int, list[str]] = {i: [] for i in sorted({*kept, *worded})}
    lines = []
    for line, cells in sheet.rows():
        lines.append(line)
        for index, column in texts.items():
            column.append(cells[index].strip())
        options.allow_values(len(lines) * len(asked or sheet.names))
    if label is None:
        free = {i: column for i, column in texts.items() if i not in (asked or ())}
        label = columns.guessed_label(sheet, free)
    notes = [f"The labels are in {_title(sheet, label)}.", *sheet.notes()]
    y = _labels(sheet, label, texts[label], lines, notes)

    is_test = np.zeros(len(y), dtype=bool)
    splits = [i for i in worded if i != label and columns.is_split(texts[i])][:1]
    for index in splits:
        parts = [split_name(cell)[1] for cell in texts[index]]
        is_test = np.array(parts) == tested_part(parts)
        notes.append(f"The test part is marked in {_title(sheet, index)}.")

    X, used = _features(sheet, asked, {label, *splits}, len(y), notes)
    side = isqrt(len(used))
    if side > 1 and side**2 == len(used) and all(_is_pixel(sheet.names[i]) for i in used):
        X = X.reshape(-1, side, side)
    names = tuple(sheet.names[i] for i in used) if sheet.has_header else None
    return replace(from_samples(X, y, is_test, notes), feature_names=names)


def _title(sheet: Sheet, index: int) -> str:
    name = sheet.names[index]
    return f"column '{name}'" if sheet.has_header and name else f"column {index + 1}"


def _is_pixel(name: str) -> bool:
    return bool(re.fullmatch(r"(pixel|pix|px)[ _.]?\d+(_\d+)?|\d+x\d+", name.lower()))


def _labels(
    sheet: Sheet, index: int, texts: list[str], lines: list[int], notes: list[str]
) -> ndarray:
    counts = Counter(texts)
    others = [text for text in counts if not is_missing(text)]
    numbered = all(map(is_number, others))
    for text in filter(is_missing, counts):
        # NA may be North America, unless it is alone, among numbers, or bare where R quotes text.
        alone = counts[text] == 1 and all(counts[other] > 1 for other in others)
        if text in ("", "#N/A", "<NA>") or numbered or alone or _is_bare(sheet, text, others):
            found = f"is {text}" if text else "is empty"
            raise DataError(
                f"the label is missing on line {lines[texts.index(text)]}: "
                f"{_title(sheet, index)} {found}. Fill it in, or remove the row."
            )
        notes.append(f"The label '{text}' was read as a class, and not as a missing value.")
    y = labels.from_text(texts)
    if numbered and y.dtype.kind == "U" and any(re.search("[.,]", text) for text in others):
        labels.require_classes(y, _title(sheet, index))
    return y


def _is_bare(sheet: Sheet, text: str, others: list[str]) -> bool:
    def is_quoted(label: str) -> bool:
        return any(f'"{label}"' in line for line in sheet.lines())

    return is_quoted(min(others, key=lambda label: not label.isalnum())) and not is_quoted(text)


def _features(
    sheet: Sheet, asked: list[int] | None, taken: set[int], n: int, notes: list[str]
) -> tuple[ndarray, list[int]]:
    """The features, and the columns that they came from."""
    used = [i for i in asked or range(len(sheet.names)) if i not in taken]
    left_out: dict[str, list[int]] = {}
    if not asked:
        for reason, indices in (
            (_ID, columns.named_ids(sheet)),
            ("another label", columns.named_as_labels(sheet)),
            ("text or empty", [i for i in used if not sheet.numeric[i]]),
        ):
            left_out[reason] = sorted(set(used) & set(indices))
            used = sorted(set(used) - set(indices))
    X = _numbers(sheet, used, n)
    if not asked:
        counters = [k for k in _varied(X) if columns.counts_rows(sheet, used[k], X[:, k])]
        if counters:
            left_out[_ID] += [used[k] for k in counters]
            X, used = np.delete(X, counters, axis=1), np.delete(used, counters).tolist()
        whole = [k for k in _varied(X) if n >= 10 and labels.is_whole(X[:, k])]
        if doubts := [_title(sheet, used[k]) for k in whole if len(np.unique(X[:, k])) == n]:
            notes.append(f"Kept as features, though distinct whole numbers: {listed(doubts)}.")
    reasons = [
        f"Left out as {reason}: {listed(_title(sheet, i) for i in sorted(indices))}."
        for reason, indices in left_out.items()
        if indices
    ]
    if not used:
        raise DataError(" ".join(["no features are left.", *reasons, f"Choose with {FEATURES}."]))
    notes += reasons
    return X, used


def _varied(X: ndarray) -> ndarray:
    """The columns whose first values mostly differ: the only ones that may be IDs."""
    changes = np.count_nonzero(np.diff(np.sort(X[:10], axis=0), axis=0), axis=0)
    return np.flatnonzero(2 * (changes + 1) > len(X[:10]))


def _numbers(sheet: Sheet, used: Sequence[int], n: int) -> ndarray:
    marks = decimal_marks({cells[i] for cells in sheet.head for i in used})
    # Semicolons separate cells where commas mark decimals, so there 1.234 needs proof.
    plain = marks == {"."} or (not marks and sheet.separator != ";")
    X = np.empty((n, len(used)))
    for row, (line, cells) in zip(X, sheet.rows(), strict=True):
        try:
            if plain:
                row[:] = np.fromiter(map(float, map(cells.__getitem__, used)), float, len(used))
                if np.isfinite(row).all():
                    continue
        except ValueError:
            pass
        row[:] = [_number(sheet, line, i, cells[i], marks, plain) for i in used]
    return X


def _number(sheet: Sheet, line: int, index: int, cell: str, marks: set[str], plain: bool) -> float:
    found = readings(cell)
    values = set(found.values())
    if len(values) == 2 and (len(marks) == 1 or (plain and "," not in cell)):
        return found["." if plain else ","]
    if len(values) == 1 and np.isfinite(value := values.pop()):
        return value
    where = f"line {line}, {_title(sheet, index)}"
    if len(values) == 2:
        raise DataError(
            f"{where}: {cell.strip()!r} could be {found['.']:g} or {found[',']:g}; save the "
            "table with decimal points, commas between cells and no thousands separators."
        )
    if is_missing(cell):
        fault = f"the value is missing ({cell.strip() or 'an empty cell'})"
    else:
        fault = f"{cell.strip()[:40]!r} is not a finite number"
    raise DataError(f"{where}: {fault}. Mend it, or choose other columns with {FEATURES}.")
