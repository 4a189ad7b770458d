"""A table file as named columns of text, and their numbers under either decimal mark."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.data.formats.files import format_suffix
from pcc_bench.data.formats.tables.grid import (
    PARQUET,
    WORKBOOKS,
    Grid,
    parquet_grid,
    text_grid,
    workbook_grid,
)
from pcc_bench.data.formats.tables.layout import SAMPLE_ROWS, find_header, is_number
from pcc_bench.data.formats.tables.quotes import check_quotes
from pcc_bench.data.formats.values import MISSING as MISSING
from pcc_bench.errors import InputError
from pcc_bench.text import counted

_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?"
_GROUPED = (
    r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 is a thousand to some and a little over 1 to others
)
_OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True, eq=False)
class CellTable:
    """`cells` are stripped strings. `rows` numbers their rows as a spreadsheet would."""

    path: Path
    names: list[str]  # only the first may be empty
    cells: Array
    rows: Ints
    separator: str
    notes: tuple[str, ...] = ()  # what was skipped or guessed

    def place(self, row: int) -> str:
        return f"{self.path}, row {self.rows[row]}"

    def texts(self, column: int) -> Array:
        return self.cells[:, column]

    def numbers(self, column: int, advice: str = "") -> Floats:
        """The column as numbers, with NaN where one is missing. Other text is an InputError."""
        codes, distinct = pd.factorize(self.cells[:, column])
        texts = ["nan" if text.lower() in MISSING else text.replace("−", "-") for text in distinct]
        if fault := _not_a_number(texts) or self._unclear_mark(texts):
            index, cause = fault
            raise InputError(
                f'{self.place(int(np.argmax(codes == index)))}: column "{self.names[column]}" '
                f'is "{texts[index]}", {cause}.{advice}'
            )
        numbers = np.array([float(text.replace(",", ".")) for text in texts])[codes]
        for row in np.flatnonzero(np.isinf(numbers))[:1]:
            raise InputError(f'{self.place(int(row))}: column "{self.names[column]}" is infinite.')
        return numbers

    def _unclear_mark(self, texts: list[str]) -> tuple[int, str] | None:
        marked = {mark: [i for i, text in enumerate(texts) if mark in text] for mark in ".,"}
        rarer, commoner = sorted(marked.values(), key=len)
        if rarer:
            return rarer[0], f'but it also has "{texts[commoner[0]]}"; use one decimal mark'
        if not commoner or not all(re.fullmatch(_GROUPED, texts[i]) for i in commoner):
            return None
        mark = "." if marked["."] else ","
        is_usual = mark == "." or self.separator == ";"
        if mark in self._sure_marks or (is_usual and _OTHER_MARK[mark] not in self._sure_marks):
            return None
        return commoner[0], f'where "{mark}" may mark decimals or thousands; save plain numbers'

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


def _not_a_number(texts: list[str]) -> tuple[int, str] | None:
    is_valid = re.compile(f"{_NUMBER}|nan").fullmatch
    faults = (index for index, text in enumerate(texts) if not is_valid(text))
    return next(((index, "which is not a plain number") for index in faults), None)


def read_table(path: Path, known: Sequence[str] = ()) -> CellTable:
    """Read CSV, TSV, a workbook or Parquet, past titles and blank rows and columns.

    `known` are names that the header should have. They settle a doubt about where it is.
    """
    rows: Ints
    if (suffix := format_suffix(path)) in PARQUET:
        grid = parquet_grid(path)
        header, rows, notes = 0, np.arange(1, len(grid.cells)), list(grid.notes)
    else:
        grid = workbook_grid(path, known) if suffix in WORKBOOKS else text_grid(path, known)
        header, rows, notes = _header_and_rows(path, grid, known)
    if not len(rows):
        raise InputError(f"{path}: there are no rows below the header.")
    names, cells = grid.cells[header], grid.cells[rows]
    if _lacks_name_of_row_names(grid, header, rows):
        names = np.roll(names, 1)
        notes.append(f"{path.name}: the header is one cell short, so column 1 holds row names.")
    kept = np.flatnonzero((names != "") | (cells != "").any(axis=0))
    table = CellTable(
        path, names[kept].tolist(), cells[:, kept], rows + 1, grid.separator, tuple(notes)
    )
    _check_widths(table, grid.widths[rows], np.flatnonzero(names != "")[-1] + 1)
    _check_names(table, kept)
    return table


def _header_and_rows(path: Path, grid: Grid, known: Sequence[str]) -> tuple[int, Ints, list[str]]:
    filled = np.flatnonzero((grid.cells != "").any(axis=1))
    if not len(filled):
        raise InputError(f"{path}: the file is empty.")
    on_quotes = check_quotes(path, grid.cells, filled, grid.separator) if grid.is_text else []
    n_above = find_header(grid.cells[filled[:SAMPLE_ROWS]].tolist(), known)
    if n_above is None:
        raise InputError(
            f"{path}: no header was found; a row above the data must name every column. If the "
            "first row does, and only looks like data, give `labels` by name."
        )
    header, below = int(filled[n_above]), filled[n_above + 1 :]
    rows = below[(grid.cells[below] != grid.cells[header]).any(axis=1)]  # joined files repeat it
    skipped = {
        "{} above the header": n_above,
        "{} repeating the header": len(below) - len(rows),
        "{} with every cell empty": int(filled[-1]) - header - len(below),
    }
    notes = [
        f"{path.name}: skipped {what.format(counted(n, 'row'))}."
        for what, n in skipped.items()
        if n
    ]
    return header, rows, [*grid.notes, *on_quotes, *notes]


def _lacks_name_of_row_names(grid: Grid, header: int, rows: Ints) -> bool:
    """R's write.table puts a name before each row, and nothing above those in the header."""
    width, first = grid.widths[header], grid.cells[rows, 0]
    if (grid.widths[rows] != width + 1).any() or not all(grid.cells[header, :width]):
        return False
    if not any(grid.cells[rows, width]) or not all(first) or len(set(first)) < len(first):
        return False
    # An unquoted decimal comma also adds a cell to every row.
    is_counted = first.tolist() == [str(row + 1) for row in range(len(first))]
    is_whole = grid.separator != "," and all(map(str.isdecimal, first))
    return is_counted or is_whole or not any(map(is_number, first))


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
                f"the cell if it holds a {table.separator!r}."
            )
    name, count = Counter(table.names).most_common(1)[0]
    if count > 1:
        raise InputError(f'{table.path}: the header names {count} columns "{name}".')
