"""The layout of a CSV or TSV file: its separator, its columns, and which lines hold samples."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import TypeVar

from elsr.datasets.dataset import DataError
from elsr.datasets.readers.header import Cells, locate
from elsr.datasets.readers.numbers import is_number, is_word
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.tree import File
from elsr.datasets.wording import counted, listed

Row = tuple[int, Cells]  # A line's number, and its cells.
Item = TypeVar("Item")

_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "合计", "总计"}
_END: Row = (0, [])


class Sheet:
    """A table that is judged by its first rows, and read from its file whenever it is needed.

    ``names`` has a name for each column, ``head`` the first samples' cells, and ``numeric`` says
    of each column whether it holds numbers.
    """

    def __init__(self, file: File, options: Options) -> None:
        self._file, self._encoding = file, options.encoding
        _check_size(file, options)
        self.separator = _separator(_first(self.lines(), len))
        top = _first(self._records(), lambda row: len(row[1]))
        if len(top) < 2:
            raise DataError("it has no rows of samples, or only one.")
        rows = [cells for _, cells in top]
        numeric = _numeric_columns(rows[len(rows) // 2 :])  # Below any titles.
        if not any(numeric):
            raise DataError("no column of numbers was found; is this a CSV or TSV table?")
        header, start = locate(rows, numeric, options.labels)

        self.has_header = header is not None
        self._header = [] if header is None else rows[header]
        self._start = top[start][0]
        self._usual_width = _commonest(map(_filled_width, rows[start:]))
        self._openers = Counter(cells[0].strip().lower() for cells in rows)
        self._skipped = {line for index, (line, _) in enumerate(top[:start]) if index != header}
        self.names = self._names(rows[start:])
        self.head = [cells for _, cells in islice(self.rows(), len(top))]
        self.numeric = _numeric_columns(self.head)

    def lines(self) -> Iterator[str]:
        with self._file.open() as raw, io.TextIOWrapper(raw, self._encoding, newline="") as text:
            yield text.readline().removeprefix("\ufeff")
            yield from text

    def rows(self) -> Iterator[Row]:
        """The samples, each with a cell for every column."""
        width = len(self.names)
        records = (row for row in self._records() if row[0] >= self._start)
        for (line, cells), following in pairwise(chain(records, [_END])):
            opener = cells[0].strip().lower()
            is_total = following is _END and opener in _TOTALS and self._openers[opener] < 2
            is_comment = len(cells) == 1 and opener.startswith(("#", "```"))
            if is_total or is_comment or cells == self._header:
                self._skipped.add(line)
            # A row may lack only the cells that most rows leave empty, such as a remark.
            elif len(cells) < min(self._usual_width, width) or _filled_width(cells) > width:
                cut = following is _END and len(cells) < width
                raise DataError(
                    f"line {line} has {counted(len(cells), 'cell')}, where the table has {width}"
                    + ("; is the file cut off?" if cut else ".")
                )
            else:
                yield line, _padded(cells, width)

    def notes(self) -> list[str]:
        lines = listed(sorted(self._skipped))
        return [f"Lines that hold no sample were skipped: {lines}."] if lines else []

    def _records(self) -> Iterator[Row]:
        reader = csv.reader(
            self.lines(), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)) and not (line == 1 and cells[0].startswith("sep=")):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise DataError(f"line {line} has a stray or unclosed quote ({error}).") from error

    def _names(self, samples: list[Cells]) -> list[str]:
        if not self.has_header:
            return [f"column {index + 1}" for index in range(self._usual_width)]
        names = [name.strip() for name in self._header]
        if names[0] == "#" and self.separator == " ":  # numpy.savetxt marks its header so.
            del names[0]
        names[0] = names[0].removeprefix("# ")
        if self._usual_width == len(names) + 1:  # R leaves its row names without a heading.
            firsts = {cells[0] for cells in samples}
            if len(firsts) < len(samples) or any(re.fullmatch(r"-?\d+\.\d+", x) for x in firsts):
                raise DataError(f"its header has {len(names)} names, but its rows have one more.")
            names.insert(0, "")
        return names[: max(map(_filled_width, [names, *samples]))]


def _check_size(file: File, options: Options) -> None:
    size = 0
    with file.open() as stream:
        while block := stream.read(2**20):
            size += len(block)
            options.allow_bytes(size, "the start of its text alone")


def _first(items: Iterator[Item], size: Callable[[Item], int]) -> list[Item]:
    """Up to a thousand items: fewer where they are large, to bound the time and the memory."""
    first, total = [], 0
    for item in islice(items, 1000):
        first.append(item)
        total += size(item)
        if len(first) >= 40 and total > 50_000:
            break
    return first


def _separator(lines: list[str]) -> str:
    """The one that the file declares, as Excel's may, or the one that sets most numbers apart."""
    if declared := re.match(r'"?sep=([^\r\n])', "".join(lines[:1])):
        return declared[1]

    def rows_with_numbers(separator: str) -> int:
        rows = (re.sub('"[^"]*"', "0", line) for line in lines)  # Quotes hide separators.
        return sum(any(map(is_number, row.split(separator))) for row in rows if separator in row)

    # Among near equals the earlier wins: commas and spaces also stand inside numbers and names.
    merits = {separator: rows_with_numbers(separator) for separator in "\t;|, "}
    return next(mark for mark, merit in merits.items() if merit >= 0.7 * max(merits.values()))


def _numeric_columns(rows: list[Cells]) -> list[bool]:
    """Even a fifth of numbers counts, so that the words among them are reported, not dropped."""
    width = _commonest(map(len, rows))
    columns = zip(*(_padded(cells, width) for cells in rows), strict=True)
    return [
        any(map(str.strip, cells)) and 4 * sum(map(is_number, cells)) >= sum(map(is_word, cells))
        for cells in columns
    ]


def _commonest(widths: Iterable[int]) -> int:
    return Counter(widths).most_common(1)[0][0]


def _padded(cells: Cells, width: int) -> Cells:
    return cells[:width] + [""] * (width - len(cells))


def _filled_width(cells: Cells) -> int:
    """The number of cells up to the last that is not blank."""
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1].strip()), 0)
