"""The part that each column of a table plays: the label, a feature, or an ID."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy import ndarray

from elsr.datasets.dataset import DataError
from elsr.datasets.readers.header import LABEL_NAMES
from elsr.datasets.readers.labels import is_whole
from elsr.datasets.readers.numbers import is_missing, readings
from elsr.datasets.readers.parts import split_name, words
from elsr.datasets.readers.sheet import Sheet
from elsr.datasets.wording import FEATURES, LABELS, listed

_ID_WORDS = {"id", "ids", "uid", "uuid", "unnamed", "rownames", "rowid", "sampleid", "序号", "编号"}
# These also name measurements, so they mark an ID only above whole numbers.
_COUNTER_NAMES = re.compile(
    r"[a-z]*(index|idx)|(row|sample|image|case|record|serial|subject|patient|obs)(no|num|number)?"
    r"|(s|sl|sr)?no|nr|number|key|level0"
)


def find(sheet: Sheet, asked: str, option: str) -> int:
    """A column by its name, in any letter case, or else by its number from 1."""
    asked = asked.strip()
    matches = [i for i, name in enumerate(sheet.names) if name == asked] or [
        i for i, name in enumerate(sheet.names) if name.lower() == asked.lower()
    ]
    if len(matches) == 1:
        return matches[0]
    if not matches and asked.isdecimal() and 1 <= int(asked) <= len(sheet.names):
        return int(asked) - 1
    fault = "several columns are" if matches else "no column is"
    raise DataError(
        f"{fault} named {asked!r}. It has {_all(sheet)}. Give {option} a name or a number from 1."
    )


def chosen_features(sheet: Sheet, asked: str) -> list[int]:
    """The columns in a list such as ``height,width`` or ``pixel0:pixel783``."""
    chosen: list[int] = []
    for item in [asked] if asked in sheet.names else asked.split(","):
        ends = [item] if item.strip() in sheet.names else item.split(":", 1)
        first, last = sorted(find(sheet, end, FEATURES) for end in (ends[0], ends[-1]))
        chosen += range(first, last + 1)
    return list(dict.fromkeys(chosen))


def named_label(sheet: Sheet, asked: str | None) -> int | None:
    """The column that the user, or else the header, calls the label."""
    if asked is not None:
        return find(sheet, asked, LABELS)
    names = [name.lower() for name in sheet.names]
    usual = [i for i, name in enumerate(names) if name in LABEL_NAMES]
    if len(usual) > 1 or "x" in names:  # Beside x or another label, y may be a coordinate.
        usual = [i for i in usual if names[i] != "y"]
    if len(usual) > 1:
        raise _undecided(sheet, usual)
    return usual[0] if usual else None


def label_candidates(sheet: Sheet) -> list[int]:
    """Where an unnamed label may be: any text, the ends, or anywhere in a narrow named table."""
    width = len(sheet.names)
    if sheet.has_header and width <= 50:
        return list(range(width))
    counts = len({cells[0] for cells in sheet.head}) == len(sheet.head) and sheet.numeric[0]
    ends = {0, int(counts or _is_named_id(sheet.names[0])), width - 1}
    return [i for i in range(width) if i in ends or not sheet.numeric[i]]


def guessed_label(sheet: Sheet, texts: Mapping[int, Sequence[str]]) -> int:
    """The one column whose values repeat as classes do."""
    likely = [
        i
        for i, column in texts.items()
        if _repeats(column, sheet.numeric[i]) and not is_split(column)
    ]
    worded = [i for i in likely if not sheet.numeric[i]]
    # Many columns of small whole numbers are features; one or two may well be the label.
    if len(worded) == 1 and (len(likely) > 3 or not sheet.has_header):
        return worded[0]
    if len(likely) != 1 or _is_named_id(sheet.names[likely[0]]):
        raise _undecided(sheet, likely)
    return likely[0]


def _repeats(column: Sequence[str], numeric: bool) -> bool:
    counts = Counter(cell for cell in column if not is_missing(cell))
    if not 2 <= len(counts) <= len(column) / 2:
        return False
    values = [value for cell in counts for value in readings(cell).values()]
    return not numeric or (is_whole(np.array(values)) and list(counts.values()).count(1) <= 1)


def is_split(column: Sequence[str]) -> bool:
    """Whether a column says of each row that it is for training, validation or testing."""
    found = {split_name(cell) for cell in set(column)}
    return len(found) > 1 and all(part and not rest for rest, part in found)


def _all(sheet: Sheet) -> str:
    names = [name or "one unnamed" for name in sheet.names]
    shown = names if len(names) <= 20 else [*names[:10], "…", *names[-5:]]
    return f"the columns {', '.join(shown)}" if sheet.has_header else f"{len(names)} columns"


def _undecided(sheet: Sheet, likely: list[int]) -> DataError:
    names = listed(sheet.names[i] for i in likely)
    cause = f"the label could be {names}" if likely else "no label column was found"
    return DataError(
        f"{cause}. It has {_all(sheet)}. Choose with {LABELS}, by name or by number from 1."
    )


def _is_named_id(name: str) -> bool:
    return bool(_ID_WORDS.intersection(words(name))) or name.strip() in ("", "#")


def named_ids(sheet: Sheet) -> list[int]:
    """The columns whose names mark an ID. Only the first is one for having no name."""
    return [i for i, name in enumerate(sheet.names) if _is_named_id(name) and (name or i == 0)]


def named_as_labels(sheet: Sheet) -> list[int]:
    """The columns that would give the answer away as features. A y may be a coordinate."""
    return [i for i, name in enumerate(sheet.names) if name.lower() in LABEL_NAMES - {"y"}]


def counts_rows(sheet: Sheet, index: int, values: ndarray) -> bool:
    """Whether a column's numbers identify the rows, where its name did not say so."""
    if not is_whole(values):
        return False
    n, name = len(values), sheet.names[index]
    distinct, steps = len(np.unique(values)) == n, np.diff(values)
    if _COUNTER_NAMES.fullmatch("".join(words(name))) and 2 * len(set(values)) > n:
        return True
    stems = [other.rstrip("0123456789") for other in sheet.names]
    if sheet.has_header and stems[index] != name and stems.count(stems[index]) > 1:
        return False  # One of a series, such as x1, x2, x3.
    return bool(
        (n >= 5 and np.mean(steps == 1) >= 0.8)
        or (n >= 10 and distinct and (np.all(steps > 0) or np.ptp(values) == n - 1))
        or (n >= 30 and distinct and index == 0)
    )
