"""A table's samples as numbers, a row at a time. A faulty row gives its error in its place."""

from collections.abc import Container, Iterator
from contextlib import suppress

import numpy as np
from numpy import ndarray

from elsr.datasets.dataset import DataError
from elsr.datasets.readers import numbers
from elsr.datasets.readers.sheet import Sheet
from elsr.datasets.wording import FEATURES


def packed_rows(sheet: Sheet, index: int, d: int) -> Iterator[ndarray | DataError]:
    """The d numbers within each cell of one column."""
    for line, cells in sheet.rows():
        values = cells[index].strip("[] ").split()
        if len(values) == d and numbers.is_packed(cells[index]):
            yield np.array(list(map(float, values)))
        else:
            yield DataError(f"line {line}, {sheet.title(index)}: the cell needs {d} numbers.")


def number_rows(
    sheet: Sheet, used: list[int], lenient: Container[int] = ()
) -> Iterator[ndarray | DataError]:
    """The values in the ``used`` columns. In a ``lenient`` column, a faulty cell is NaN."""
    units = {i: numbers.unit_of(sheet.head[0][i]) for i in used if not sheet.numeric[i]}
    proofs = (
        cells[i].rstrip().removesuffix(units.get(i, "")) for cells in sheet.head for i in used
    )
    marks = numbers.decimal_marks(set(proofs))
    if marks and not sheet.separator:
        marks.add(".")  # Cells that a workbook holds as numbers arrive with points.
    # Semicolons separate cells where commas mark decimals, so there 1.234 needs proof.
    plain = marks == {"."} or (not marks and sheet.separator != ";")

    def number(line: int, index: int, cell: str) -> float:
        found = numbers.readings(cell.removesuffix(units.get(index, "")))
        values = set(found.values())
        if len(values) == 2 and (len(marks) == 1 or (plain and "," not in cell)):
            return found["." if plain else ","]
        if len(values) == 1 and np.isfinite(value := values.pop()):
            return value
        if index in lenient:
            return np.nan
        fault = f"{cell[:40]!r} is not a finite number"
        if len(values) == 2:
            fault = f"{cell!r} could be {found['.']:g} or {found[',']:g}; save the table with "
            fault += "decimal points, commas between cells and no thousands separators"
        elif numbers.is_missing(cell):
            fault = f"the value is missing ({cell or 'an empty cell'})"
        advice = f"Mend it, or choose other columns with {FEATURES}."
        raise DataError(f"line {line}, {sheet.title(index)}: {fault}. {advice}")

    for line, cells in sheet.rows():
        row = np.full(len(used), np.nan)
        if plain:
            with suppress(ValueError):
                row[:] = list(map(float, map(cells.__getitem__, used)))
        try:
            if not np.isfinite(row).all():
                row[:] = [number(line, i, cells[i].strip()) for i in used]
        except DataError as error:
            yield error
        else:
            yield row
