"""Which column of a table holds the labels, and which one marks the test part."""

import re
from collections import Counter

import numpy as np
from numpy import ndarray

from elsr.datasets.dataset import DataError
from elsr.datasets.readers import columns, labels
from elsr.datasets.readers.header import LABEL_NAMES
from elsr.datasets.readers.numbers import have_units, is_missing, is_number, readings
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.parts import part_of, words
from elsr.datasets.readers.sheet import Sheet
from elsr.datasets.wording import LABELS, listed, setting

Texts = dict[int, list[str]]  # The cells of some columns.


def read_labels(
    sheet: Sheet, barred: set[int], options: Options, notes: list[str]
) -> tuple[ndarray, list[str | None], set[int]]:
    """The labels, each row's part, and their columns. No ``barred`` column is guessed."""
    label = _named(sheet, options)
    worded = [i for i, numeric in enumerate(sheet.numeric) if not numeric]
    texts: Texts = {i: [] for i in sorted({*(label or _places(sheet)), *worded})}
    lines = []
    for line, cells in sheet.rows():
        lines.append(line)
        for index, column in texts.items():
            column.append(cells[index].strip())
        options.allow_values(len(lines) * (len(barred) or len(sheet.names)))
    splits = [i for i in worded if i not in label and _is_split(texts[i])]
    free = {i: column for i, column in texts.items() if i not in barred and i not in splits}
    label = label or _guessed(sheet, free, options)
    if len(label) == 1:
        notes.append(f"The labels are in {sheet.title(label[0])}.")
        y = _from_cells(sheet, label[0], texts[label[0]], lines, options)
    else:
        notes.append(f"The labels are one-hot, in columns {columns.spelled(sheet, label)}.")
        on = np.array([[_bit(cells[i]) for i in label] for _, cells in sheet.rows()])
        if (odd := np.flatnonzero(on.sum(axis=1) != 1)).size:
            raise DataError(
                f"line {lines[odd[0]]} needs a 1 in one label column, and 0 in the rest."
            )
        names = [sheet.names[i] if sheet.has_header else str(k) for k, i in enumerate(label)]
        y = labels.from_text(names)[on.argmax(axis=1)]
    notes += [f"The test part is marked in {sheet.title(i)}." for i in splits[:1]]
    parts = [part_of(texts[splits[0]][row]) if splits else None for row in range(len(y))]
    return y, parts, {*label, *splits[:1]}


def _named(sheet: Sheet, options: Options) -> list[int]:
    """The columns that the user, or else the header, calls the label."""
    if options.labels is not None:
        return columns.chosen(sheet, options.labels, LABELS)
    names = [name.lower() for name in sheet.names]
    usual = [i for i, name in enumerate(names) if name in LABEL_NAMES]
    if len(usual) > 1 or "x" in names:  # Beside x or another label, y may be a coordinate.
        usual = [i for i in usual if names[i] != "y"]
    if len(usual) > 1:
        raise _undecided(sheet, usual)
    return usual


def _ends(sheet: Sheet) -> tuple[int, int]:
    """The first column after any ID, and the last before any remarks or marks of parts."""
    firsts = {cells[0] for cells in sheet.head}
    measured = sheet.has_header and sheet.numeric[0] and re.search("[.,]", "".join(firsts))
    is_id = columns.is_named_id(sheet, 0) or (2 * len(firsts) > len(sheet.head) and not measured)
    for last in reversed(range(len(sheet.names))):
        column = [cells[last].strip() for cells in sheet.head]
        if sheet.numeric[last] or (_classes(column, numeric=False) and not _is_split(column)):
            break
    return min(int(is_id), last), last


def _places(sheet: Sheet) -> list[int]:
    """Where a label of numbers may be: anywhere in a narrow named table, or else at the ends."""
    if sheet.has_header and len(sheet.names) <= 50:
        return list(range(len(sheet.names)))
    return [0, *_ends(sheet)]


def _one_hot(sheet: Sheet, end: int, step: int) -> list[int]:
    """The columns from ``end`` inwards in which each row has a single 1, if there are several."""
    span, spans = range(len(sheet.names))[end::step], set()
    for _, cells in sheet.rows():
        place = next((i for i in span if _bit(cells[i])), end)
        if _bit(cells[place]) != 1:
            return []
        spans.add(place)
    block = list(range(min(*spans, end), max(*spans, end) + 1))
    single = all(sum(_bit(cells[i]) for i in block) == 1 for _, cells in sheet.rows())
    return block if single and len(spans) > 1 else []


def _bit(cell: str) -> int:
    value = min(readings(cell).values(), default=2)
    return int(value) if value in (0, 1) else 2


def _guessed(sheet: Sheet, texts: Texts, options: Options) -> list[int]:
    """The likeliest of the columns whose values repeat as classes do."""
    first, last = _ends(sheet)
    sizes = {i: found for i in texts if (found := _classes(texts[i], sheet.numeric[i]))}
    sizes = {i: sizes[i] for i in sizes if not have_units(texts[i])} or sizes
    firm = [i for i in sizes if not sheet.numeric[i] or sizes[i].count(1) <= 1]
    # Values that occur once suggest a measurement, but the usual places may hold rare classes.
    rare = {last} if len(sheet.names) <= 50 or not firm else set()
    rare |= set() if {first, last} & {*firm} else {first}
    likely = sorted({*firm, *rare & sizes.keys()})
    worded = [i for i in likely if not sheet.numeric[i]]
    blocks = [_one_hot(sheet, *way) for way in ((last, -1), (first, 1)) if way[0] in texts]
    # One or two columns of small whole numbers may well be the label; many are features.
    many = len(firm) > 3 or not sheet.has_header

    # A candidate that stands out comes first, then the last column, and then the first.
    ranked = [last, first, *(likely if len(likely) == 1 else [])]
    if len(worded) == 1 or len(firm) == 1:
        lone = (worded or firm)[0]
        inner = lone not in (first, last) and last in likely and not any(blocks)
        if inner and worded and len(sizes[lone]) > 2 and len(firm) > 1 and not many:
            raise _undecided(sheet, likely)  # Neither is the likelier.
        # Amid the features, a sex or a column of 0 and 1 yields to the last column.
        trait = {"sex", "gender"} & {*words(sheet.names[lone])} if worded else len(sizes[lone]) == 2
        ranked.insert(bool(inner and trait and len(sizes[last]) <= 20), lone)
    elif first in firm and last in firm and len(sizes[last]) > max(20, len(sizes[first])):
        ranked.reverse()  # So many values suggest a count or a pixel.
    block = next(filter(None, blocks), [])
    pick = next((i for i in ranked + block if i in likely + block), None)
    if pick is None or columns.is_named_id(sheet, pick):
        raise _undecided(sheet, likely)

    label = next((block for block in blocks if pick in block), [pick])
    rivals = sorted({*likely} - {*label}, key=lambda i: (i != last, i not in worded, i))
    if worded == label and many and pick in (first, last):
        rivals = [i for i in rivals if i == last]
    if rivals := rivals or label[1:][-1:]:  # One of the one-hot columns could be the label alone.
        taken, other = (columns.spelled(sheet, one) for one in (label, rivals[:1]))
        options.doubts.append(
            f"The labels were taken from {listed(map(sheet.title, label), 4)}, but could be in "
            f"{listed(map(sheet.title, rivals), 4)}. Settle it with {setting('labels', taken)} or "
            f"{setting('labels', other)}."
        )
    return label


def _classes(column: list[str], numeric: bool) -> list[int]:
    """How often each value occurs, if the values could be classes."""
    counts = Counter(cell for cell in column if not is_missing(cell))
    sizes = list(counts.values())
    if not 2 <= len(sizes) <= len(column) / 2:
        return []
    whole = labels.is_whole(np.array([x for cell in counts for x in readings(cell).values()]))
    return sizes if not numeric or (whole and 2 * sizes.count(1) <= len(sizes)) else []


def _is_split(column: list[str]) -> bool:
    """Whether a column says of each row that it is for training, validation or testing."""
    return all(map(part_of, set(column))) and len(set(column)) > 1


def _undecided(sheet: Sheet, likely: list[int]) -> DataError:
    names = listed(sheet.names[i] for i in likely)
    cause = f"the label could be {names}" if likely else "no label column was found"
    return columns.undecided(sheet, cause, LABELS)


def _from_cells(
    sheet: Sheet, index: int, texts: list[str], lines: list[int], options: Options
) -> ndarray:
    def is_quoted(label: str) -> bool:
        return any(f'"{label}"' in line for line in sheet.lines())

    counts = Counter(texts)
    others = sorted((text for text in counts if not is_missing(text)), key=str.isalnum)
    numbered = all(map(is_number, others))
    for text in filter(is_missing, counts):
        # NA may be North America, unless it is alone, among numbers, or bare where R quotes text.
        alone = counts[text] == 1 and all(counts[other] > 1 for other in others)
        sure = text in ("", "#N/A", "<NA>") or numbered or alone
        if sure or (is_quoted(others[-1]) and not is_quoted(text)):
            raise DataError(
                f"the label is missing on line {lines[texts.index(text)]}: "
                f"{sheet.title(index)} is {text or 'empty'}. Fill it in, or remove the row."
            )
        options.doubts.append(
            f"The label '{text}' was read as a class, but may mark a missing label. If it does, "
            "remove those rows; if not, rename the class."
        )
    y = labels.from_text(texts)
    if numbered and y.dtype.kind == "U" and any(re.search("[.,]", text) for text in others):
        labels.require_classes(y, sheet.title(index))
    return y
