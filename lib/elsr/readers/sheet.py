"""The layout of a CSV or TSV file: its separator, its header, and which lines hold samples."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice, pairwise

from elsr.dataset import DataError
from elsr.readers.numbers import is_missing, is_number, is_word, readings
from elsr.readers.options import Options, listed
from elsr.readers.tree import File

Row = tuple[int, list[str]]  # A line's number, and its cells.

LABEL_NAMES = {
    *("label", "labels", "class", "classes", "target", "category", "gnd", "y"),
    *("species", "digit", "diagnosis", "outcome", "标签", "类别"),
}
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average", "合计", "总计"}


class Sheet:
    """A table that is judged by its first rows, and read from its file whenever it is needed.

    ``names`` has a name for each column, ``head`` the first samples' cells, and ``numeric`` says
    of each column whether it holds numbers.
    """

    def __init__(self, file: File, options: Options) -> None:
        self._file = file
        _check_size(file, options)
        self.separator = _separator(self._first(self.lines(), 50))
        top = self._first(self._records(), 1000)
        if len(top) < 2:
            raise DataError("it has no rows of samples, or only one.")
        body = [cells for _, cells in top[len(top) // 2 :]]
        width = Counter(map(len, body)).most_common(1)[0][0]
        columns = list(zip(*(_padded(cells, width) for cells in body), strict=True))
        self.numeric = [_holds_numbers(column) for column in columns]
        if not any(self.numeric):
            raise DataError("no column of numbers was found; is this a CSV or TSV table?")

        header, start = self._locate(top, options.labels)
        self._start = top[start][0]
        self._header = top[header][1] if header is not None else []
        self.has_header = header is not None
        self.names = self._names([cells for _, cells in top[start:]], width)
        self._openers = Counter(cells[0].strip().lower() for _, cells in top)
        self.skipped = {line for index, (line, _) in enumerate(top[:start]) if index != header}
        self.head = [cells for _, cells in islice(self.rows(), len(top))]
        self.numeric = [_holds_numbers(column) for column in zip(*self.head, strict=True)]

    def lines(self) -> Iterator[str]:
        with self._file.open() as stream:
            yield from io.TextIOWrapper(stream, encoding="utf-8-sig", newline="")

    def rows(self) -> Iterator[Row]:
        """The samples, each with a cell for every column."""
        width = len(self.names)
        records = (row for row in self._records() if row[0] >= self._start)
        for (line, cells), following in pairwise(_ending_in_none(records)):
            opener = cells[0].strip().lower()
            is_total = following is None and opener in _TOTALS and self._openers[opener] < 2
            is_comment = len(cells) == 1 and opener.startswith(("#", "```"))
            if is_total or is_comment or cells == self._header:
                self.skipped.add(line)
            elif len(cells) < width or any(map(str.strip, cells[width:])):
                yield line, self._fitted(line, cells, last=following is None)
            else:
                yield line, cells[:width]

    def _fitted(self, line: int, cells: list[str], last: bool) -> list[str]:
        """A row that lacks only cells that other rows leave empty, such as a remark."""
        width = len(self.names)
        if self._needed <= len(cells) < width:
            return _padded(cells, width)
        hint = "; is the file cut off?" if last and len(cells) < width else "."
        raise DataError(f"line {line} has {len(cells)} cells, where the table has {width}{hint}")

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

    @staticmethod
    def _first(items: Iterator, most: int) -> list:
        """The first items: fewer of a wide table's, to bound the time and the memory."""
        first: list = []
        with closing(items):  # type: ignore[type-var]
            for item in islice(items, most):
                first.append(item)
                size = len(item if isinstance(item, str) else item[1])
                if len(first) >= 30 and len(first) * size > 100_000:
                    break
        return first

    def _locate(self, top: list[Row], label: str | None) -> tuple[int | None, int]:
        """The places in ``top`` of the header, if there is one, and of the first sample."""
        rows = [cells for _, cells in top]
        start = next((i for i, cells in enumerate(rows) if self._is_sample(cells)), None)
        if start is None:
            raise DataError("it has no rows of samples.")
        label_names = LABEL_NAMES | ({label.lower()} if label and not label.isdigit() else set())
        if start + 1 < len(rows) and self._is_numbered_header(rows[start:], label_names):
            return start, start + 1

        def merit(index: int) -> tuple[bool, int, int]:
            names = {cell.strip().lower() for cell in rows[index]} - {""}
            return bool(names & label_names), len(names), index

        full = [i for i in range(start) if 2 * merit(i)[1] > len(self.numeric)]
        full = [i for i in full if not _shares_a_class(rows[i], rows[start:])]
        header = max(full, key=merit, default=None)
        # Above the samples may stand titles or units, but a row with a known class is a sample.
        for index in range(0 if header is None else header + 1, start):
            unknown = any(cell.strip() and is_missing(cell) for cell in rows[index])
            if unknown or _shares_a_class(rows[index], rows[start:]):
                return header, index
        return header, start

    def _is_sample(self, cells: list[str]) -> bool:
        due = [cell for cell, numeric in zip(cells, self.numeric, strict=False) if numeric]
        numbers = sum(map(is_number, due))
        filled = sum(bool(cell.strip()) for cell in cells)
        spans = 2 * filled > sum(self.numeric) + 1 or 2 * numbers > len(self.numeric)
        return spans and numbers >= max(1, sum(map(is_word, due)))

    def _is_numbered_header(self, rows: list[list[str]], label_names: set[str]) -> bool:
        """Whether a row of mostly numbers names the columns, as 0,1,2 or wavelengths do."""
        first, below = rows[0], rows[1:]
        if _shares_a_class(first, below):
            return False
        if any(cell.strip().lower() in label_names for cell in first):
            return True
        values = [min(readings(cell).values()) for cell in first if is_number(cell)]
        steps = {after - before for before, after in pairwise(values)}
        if len(values) > 2 and steps == {1} and values[0] == 0:
            return True
        titled = any(
            is_word(cell)
            and (numeric or 2 * len({row[i] for row in below if i < len(row)}) <= len(below))
            for i, (cell, numeric) in enumerate(zip(first, self.numeric, strict=False))
        )
        ordered = len(values) > 4 and (min(steps) > 0 or max(steps) < 0)
        return titled and (ordered or (steps <= {1} and values[0] in (0, 1)))

    def _names(self, rows: list[list[str]], width: int) -> list[str]:
        names = [name.strip() for name in self._header]
        filled = [len(cells) - _trailing_blanks(cells) for cells in rows]
        self._needed = Counter(filled).most_common(1)[0][0]
        if not names:
            return [f"column {index + 1}" for index in range(self._needed)]
        names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes it.
        if self._needed == len(names) + 1:  # R leaves its row names without a heading.
            if len({cells[0] for cells in rows}) < len(rows):
                raise DataError(f"its header has {len(names)} names, but its rows have one more.")
            names.insert(0, "")
        return names[: max(max(filled), len(names) - _trailing_blanks(names))]

    def notes(self) -> list[str]:
        lines = listed(sorted(self.skipped))
        return [f"Lines that hold no sample were skipped: {lines}."] if self.skipped else []


def _check_size(file: File, options: Options) -> None:
    size = 0
    with file.open() as stream:
        while block := stream.read(2**20):
            size += len(block)
            options.allow_bytes(size, "the start of its text alone")


def _separator(lines: list[str]) -> str:
    """The one that the file declares, as Excel's do, or the one that yields the most numbers."""
    if declared := re.match(r'"?sep=([^\r\n])', "".join(lines[:1])):
        return declared[1]

    def merit(separator: str) -> tuple[int, int]:
        rows = [line.replace('"', "").split(separator) for line in lines if separator in line]
        return sum(any(map(is_number, row)) for row in rows), sum(_numbers(row) for row in rows)

    return max("\t;|, ", key=merit)


def _numbers(cells: Iterable[str]) -> int:
    return sum(map(is_number, cells))


def _holds_numbers(column: Iterable[str]) -> bool:
    cells = [cell for cell in column if cell.strip()]
    return bool(cells) and _numbers(cells) >= sum(map(is_word, cells))


def _shares_a_class(cells: list[str], others: list[list[str]]) -> bool:
    """Whether a word of this row recurs in the same column of a sample."""
    return any(
        is_word(cell) and any(row[i : i + 1] == [cell] and row != cells for row in others)
        for i, cell in enumerate(cells)
    )


def _padded(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _trailing_blanks(cells: list[str]) -> int:
    return next((i for i, cell in enumerate(reversed(cells)) if cell.strip()), len(cells))


def _ending_in_none(rows: Iterable[Row]) -> Iterator:
    yield from rows
    yield None
