"""A table's columns as options name them, and which of them only identify the rows."""

import re
from collections import Counter
from itertools import groupby

import numpy as np
from numpy import ndarray

from elsr.datasets.dataset import DataError
from elsr.datasets.readers.labels import is_whole
from elsr.datasets.readers.parts import words
from elsr.datasets.readers.sheet import Sheet

_ID_WORDS = {"id", "ids", "uid", "uuid", "unnamed", "rownames", "rowid", "sampleid", "序号", "编号"}
_COUNTER = re.compile(
    r"(row|sample|image|case|record|serial|subject|patient|obs)(no|num|number|index|idx)?"
    r"|index|idx|(s|sl|sr)no|number|key|level0"
)


def chosen(sheet: Sheet, asked: str, option: str) -> list[int]:
    """The columns in a list such as ``height,width`` or ``2:5``."""
    places: dict[str, list[int]] = {}
    for index, name in enumerate(sheet.names):
        places.setdefault(name, []).append(index)

    def find(name: str) -> int:
        alike = (i for i, other in enumerate(sheet.names) if other.lower() == name.lower())
        if len(matches := places.get(name) or list(alike)) == 1:
            return matches[0]
        if not matches and name.isdecimal() and 1 <= int(name) <= len(sheet.names):
            return int(name) - 1
        fault = "several columns are" if matches else "no column is"
        raise undecided(sheet, f"{fault} named {name!r}", option)

    found: list[int] = []
    for item in [asked] if asked.strip() in places else asked.split(","):
        ends = [item] if item.strip() in places else item.split(":", 1)
        first, last = sorted(find(end.strip()) for end in (ends[0], ends[-1]))
        found += range(first, last + 1)
    return list(dict.fromkeys(found))


def spelled(sheet: Sheet, indices: list[int]) -> str:
    """The text that makes `chosen` return these columns."""

    def one(index: int) -> str:
        name = sheet.names[index]
        usable = sheet.has_header and sheet.names.count(name) == 1 and re.fullmatch("[^,:]+", name)
        return name if usable else str(index + 1)

    runs = ([i for _, i in run] for _, run in groupby(enumerate(indices), lambda x: x[1] - x[0]))
    return ",".join(":".join(dict.fromkeys([one(run[0]), one(run[-1])])) for run in runs)


def undecided(sheet: Sheet, cause: str, option: str) -> DataError:
    names = [name or "one unnamed" for name in sheet.names]
    shown = names if len(names) <= 20 else [*names[:10], "…", *names[-5:]]
    held = f"the columns {', '.join(shown)}" if sheet.has_header else f"{len(names)} columns"
    return DataError(f"{cause}. It has {held}. Choose with {option}, by name or by number from 1.")


def is_named_id(sheet: Sheet, index: int) -> bool:
    name = sheet.names[index]
    return bool(_ID_WORDS.intersection(words(name))) or name == "#" or (not name and index == 0)


def ids(sheet: Sheet, used: list[int], X: ndarray) -> tuple[list[int], list[int]]:
    """The columns to leave out as IDs, and those, left out or kept, that are in doubt."""
    series = Counter(name.rstrip("0123456789") for name in sheet.names)
    typical, verdicts = float(np.median(np.abs(np.nan_to_num(X[:100])))) if used else 0, {}
    for index, values in zip(used, X.T, strict=True):
        stem = sheet.names[index].rstrip("0123456789")
        in_series = sheet.has_header and stem != sheet.names[index] and series[stem] > 1
        verdicts[index] = _is_id(sheet, index, values[~np.isnan(values)], in_series, typical)
    return [i for i in used if verdicts[i][0]], [i for i in used if not verdicts[i][1]]


def _is_id(
    sheet: Sheet, index: int, values: ndarray, in_series: bool, typical: float
) -> tuple[bool, bool]:
    """Whether a column is an ID, and whether that is sure. One of x1, x2, x3 needs an ID's name."""
    name, n = words(sheet.names[index]), len(values)
    named = is_named_id(sheet, index)
    if named and (len(name) < 2 or name[0] == "unnamed"):
        return True, True
    if (in_series and not named) or not is_whole(values):
        return named and name[-1] == "id", not (named and name[-1] == "id")
    count, steps = len(np.unique(values)), np.diff(values)
    distinct = n >= 10 and count == n
    counts_rows = (n >= 5 and np.mean(steps == 1) >= 0.8) or (distinct and np.ptp(values) == n - 1)
    if counts_rows or (_COUNTER.fullmatch("".join(name)) and 2 * count > n):
        return True, True
    if named:  # ID_mm may be an inner diameter.
        return True, name[-1] in _ID_WORDS or count == n
    rises = distinct and bool(np.all(steps > 0))
    is_code = index == 0 and 2 * count > n >= 10 and np.median(values) >= max(1e5, 100 * typical)
    if not sheet.has_header:
        likely = bool(rises or is_code or (distinct and index == 0 and n >= 30))
        return likely, not likely
    # X is what R calls an unnamed index, and NO may be a number or nitric oxide.
    likely = (rises and sheet.names[index] == "X") or (distinct and name in (["no"], ["nr"]))
    coded = is_code and (np.median(values) >= 1e6 or {"number", "no", "code"} & {*name})
    return likely, not (likely or rises or coded)
