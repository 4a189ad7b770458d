"""A table file as named columns of text, and their numbers under either decimal mark."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.tables.grid import Grid, open_grid
from pcc_bench.data.formats.tables.layout import SAMPLE_ROWS, check_quotes, find_header
from pcc_bench.data.formats.values import MISSING as MISSING
from pcc_bench.data.formats.values import is_number
from pcc_bench.errors import InputError
from pcc_bench.text import counted

_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?|nan")
_GROUPED = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 is a thousand to some, and about 1 to others
_OTHER_MARK = {".": ",", ",": "."}


class NoHeaderError(InputError):
    """The first row looks like those below it."""


@dataclass(frozen=True, eq=False)
class CellTable:
    """`cells` are stripped strings. `rows` numbers their rows as a spreadsheet would."""

    path: Path
    names: list[str]  # only the first may be empty
    cells: Array
    rows: Ints
    grid: Grid
    notes: tuple[str, ...]  # what was skipped or guessed
    is_headless: bool = False
    first_batch: "CellTable | None" = None  # of the same file

    def place(self, row: int) -> str:
        return f"{self.path}, row {self.rows[row]}"

    def texts(self, column: int) -> Array:
        return self.cells[:, column]

    def numbers(self, column: int, advice: str = "") -> Floats:
        """The column as numbers, with NaN where one is missing. Other text is an InputError."""
        numbers, faults = self.parsed(column)
        for row in np.flatnonzero(faults != "")[:1]:
            raise self._refusal(int(row), column, f"{faults[row]}.{advice}")
        return numbers

    def parsed(self, column: int) -> tuple[Floats, Array]:
        """The column's numbers, and for each cell that is neither one nor missing, the cause."""
        codes, distinct = pd.factorize(self.cells[:, column])
        texts = ["nan" if text.lower() in MISSING else text.replace("−", "-") for text in distinct]
        valid = [i for i, text in enumerate(texts) if _NUMBER.fullmatch(text)]
        numbers, faults = np.full(len(texts), np.nan), np.empty(len(texts), object)
        faults.fill(", which is not a plain number")
        numbers[valid], faults[valid] = [float(texts[i].replace(",", ".")) for i in valid], ""
        faults[np.isinf(numbers)] = ", which is infinite"
        rarer, commoner = sorted(([i for i in valid if m in texts[i]] for m in ".,"), key=len)
        if rarer:
            faults[rarer] = f', but it also has "{texts[commoner[0]]}"; use one decimal mark'
        if commoner and all(re.fullmatch(_GROUPED, texts[i]) for i in commoner):
            self._check_mark(int(np.argmax(codes == commoner[0])), column)
        return np.where(faults == "", numbers, np.nan)[codes], faults[codes]

    def _check_mark(self, row: int, column: int) -> None:
        mark = "." if "." in self.cells[row, column] else ","
        sure = self._sure_marks | (self.first_batch or self)._sure_marks
        is_usual = (mark == ",") == (self.grid.separator == ";")
        if mark not in sure and (not is_usual or _OTHER_MARK[mark] in sure):
            cause = f', where "{mark}" may mark decimals or thousands; save plain numbers.'
            raise self._refusal(row, column, cause)

    def _refusal(self, row: int, column: int, cause: str) -> InputError:
        name, text = self.names[column], self.cells[row, column]
        return InputError(f'{self.place(row)}: column "{name}" is "{text}"{cause}')

    @cached_property
    def _sure_marks(self) -> set[str]:
        """The marks that, somewhere in the table, can only be decimal."""
        marks = set()
        for column in self.cells.T:
            text = "\n".join(column)
            for mark in ".,":
                if re.search(rf"(?m)^(?!{_GROUPED}$)[+-]?\d*[{mark}]\d+$", text):
                    marks.add(mark)
        return marks


def read_table(path: Path, known: Sequence[str] = (), header: bool | None = None) -> CellTable:
    """Read a table of any format, past titles and blank rows and columns.

    `known` are names that the header should have. They settle a doubt about where it is.
    With `header` false, the columns are called column1, column2 and so on.
    """
    return next(read_batches(path, open_grid(path, known), known, header))


def read_batches(
    path: Path, grid: Grid, known: Sequence[str], header: bool | None, n_cells: int | None = None
) -> Iterator[CellTable]:
    """The whole table or, with `n_cells`, parts of about that size in which every row is kept."""
    lines = _take(path, grid.rows, n_cells)
    start = 0 if grid.has_names else 1  # the number of the first of `lines`
    if is_headless := header is False and not grid.has_names:
        width = max((len(line) for line in lines[:SAMPLE_ROWS] if any(line)), default=0)
        used = [i for i in range(width) if n_cells or any(any(s[i : i + 1]) for s in lines)]
        lines.insert(0, [f"column{i + 1}" for i in range(max(used, default=-1) + 1)])
        grid, start = grid._replace(has_names=True), 0
    first = None
    while first is None or len(lines) > 1:
        table, names = _table(path, grid, lines, start, known, header, keeps_rows=bool(n_cells))
        if len(table.rows):
            yield replace(table, is_headless=is_headless, first_batch=first)
        elif first is None:
            raise InputError(f"{path}: there are no rows below the header.")
        first, grid = first or table, grid._replace(has_names=True, notes=())
        start, lines = start + len(lines) - 1, [names, *_take(path, grid.rows, n_cells)]


def _take(path: Path, rows: Iterator[list[str]], n_cells: int | None) -> list[list[str]]:
    lines, width = list[list[str]](), 1
    while len(lines) * width < (n_cells or np.inf) and (
        more := [*itertools.islice(rows, SAMPLE_ROWS)]
    ):
        lines += more
        limits.check_table(path, len(lines), width := max(width, *map(len, more)))
    return lines


def _table(
    path: Path,
    grid: Grid,
    lines: list[list[str]],
    start: int,
    known: Sequence[str],
    header: bool | None,
    keeps_rows: bool,
) -> tuple[CellTable, list[str]]:
    """The lines below their header, and that line."""
    widths = np.array([len(line) for line in lines], int)
    cells = np.full((len(lines), widths.max(initial=0)), "", object)
    cells[np.arange(cells.shape[1]) < widths[:, None]] = list(itertools.chain(*lines))
    is_filled = (cells != "").any(axis=1)
    if not len(filled := np.flatnonzero(is_filled)) or (grid.has_names and not is_filled[0]):
        raise InputError(f"{path}: the file is empty.")
    notes = list(grid.notes)
    if grid.may_have_quotes:
        notes += check_quotes(path, cells, filled, grid.separator, start)
    sample = cells[filled[:SAMPLE_ROWS]].tolist()
    n_above = 0 if grid.has_names else find_header(sample, known, is_sure=bool(header))
    if n_above is None:
        raise NoHeaderError(
            f"{path}: no header was found; a row above the data must name every column. If the "
            "first row does, and only looks like data, set `header: true`. Without one, the "
            "columns are called column1, column2 and so on."
        )
    top = last = filled[n_above]
    if header is False and not keeps_rows and widths[top] > 2:  # a title has one cell
        n_above = int(np.argmax((cells[filled[1:]] != "").sum(axis=1) > 1))
        last = filled[n_above]
    names, below = cells[top], np.arange(last + 1, len(lines))
    is_header = (cells[below] == names).all(axis=1) & (not keeps_rows)  # joined files repeat it
    is_blank = ~is_filled[below]
    if keeps_rows:  # a blank line is a row only where a row is one cell
        is_blank &= (widths[below] <= 1) & (widths[top] > 1) & (not grid.is_lines)
    rows = below[~is_header & ~is_blank]
    skipped = {
        f"above the {'data' if header is False else 'header'}": n_above,
        "repeating the header": is_header.sum(),
        "with every cell empty": is_blank[below < filled[-1]].sum(),
    }
    notes += [f"{path.name}: skipped {counted(n, 'row')} {why}." for why, n in skipped.items() if n]
    cells = cells[rows]
    if len(rows) and _lacks_name_of_row_names(names, cells, widths[rows] - widths[top], grid):
        names = np.roll(names, 1)
        notes.append(f"{path.name}: the header is one cell short, so column 1 holds row names.")
    kept = np.flatnonzero((names != "") | (cells != "").any(axis=0))
    table = CellTable(path, names[kept].tolist(), cells[:, kept], rows + start, grid, tuple(notes))
    n_named = np.flatnonzero(names != "")[-1] + 1
    _check_widths(table, np.where(is_filled, widths, n_named)[rows], n_named)
    _check_names(table, kept)
    return table, lines[top]


def _lacks_name_of_row_names(names: Array, cells: Array, surplus: Ints, grid: Grid) -> bool:
    """R's write.table puts a name before each row, and nothing above those in the header."""
    first = cells[:, 0]
    if (surplus != 1).any() or not all(names[:-1]):
        return False
    if not any(cells[:, -1]) or not all(first) or len(set(first)) < len(first):
        return False
    # An unquoted decimal comma also adds a cell to every row.
    is_counted = all(map(str.isdecimal, first)) and (
        grid.separator != "," or (np.diff(first.astype(float)) == 1).all()
    )
    return bool(is_counted) or not any(map(is_number, first))


def _check_widths(table: CellTable, widths: Ints, n_named: int) -> None:
    for row in np.flatnonzero(widths < n_named)[:1]:
        spans_lines = any("\n" in cell for cell in table.cells[row])
        raise InputError(
            f"{table.place(int(row))}: the header has {n_named} cells, but this row has "
            f"{widths[row]}.{' A quote in it runs on into the next rows.' * spans_lines}"
        )


def _check_names(table: CellTable, file_columns: Ints) -> None:
    for column, name in enumerate(table.names):
        if column and not name:
            row = int(np.argmax(table.cells[:, column] != ""))
            raise InputError(
                f'{table.place(row)}: "{table.cells[row, column]}" is in column '
                f"{file_columns[column] + 1}, which the header does not name. Name it, or quote "
                f"the cell if it holds a {table.grid.separator!r}."
            )
    name, count = Counter(table.names).most_common(1)[0]
    if count > 1:
        raise InputError(f'{table.path}: the header names {count} columns "{name}".')
