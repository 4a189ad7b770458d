"""A delimited file as named columns of text, and their numbers under either decimal mark."""

import csv
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.files import open_text
from pcc_bench.data.formats.tables.layout import SAMPLE_ROWS, find_header, find_separator, records
from pcc_bench.errors import InputError

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})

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

    def place(self, row: int) -> str:
        return f"{self.path}, row {self.rows[row]}"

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


def read_table(path: Path) -> CellTable:
    """Read a CSV or TSV file, whatever its separator, past titles and blank rows and columns."""
    separator, widths = _outline(path)
    cells = _cells(path, separator, widths)
    rows = np.flatnonzero((cells != "").any(axis=1))
    header = find_header(cells[rows[:SAMPLE_ROWS]].tolist()) if len(rows) else None
    if header is None:
        raise InputError(
            f"{path}: no header was found; a row above the data must name every column."
        )
    names, rows = cells[rows[header]], rows[header + 1 :]
    rows = rows[(cells[rows] != names).any(axis=1)]  # joined files repeat the header
    if not len(rows):
        raise InputError(f"{path}: there are no rows below the header.")
    cells = cells[rows]
    kept = np.flatnonzero((names != "") | (cells != "").any(axis=0))
    table = CellTable(path, names[kept].tolist(), cells[:, kept], rows + 1, separator)
    _check_widths(table, widths[rows], np.flatnonzero(names != "")[-1] + 1)
    _check_names(table, kept)
    if separator == "\t":
        _check_no_swallowed_rows(table)
    return table


def _outline(path: Path) -> tuple[str, Ints]:
    """The separator, and each row's number of cells: pandas pads a short row without a word."""
    with open_text(path) as text, _cells_of_any_length():
        sample = list(itertools.islice(text, SAMPLE_ROWS))
        if not "".join(sample).strip():
            raise InputError(f"{path}: the file is empty.")
        if (separator := find_separator(sample)) is None:
            raise InputError(f"{path}: no comma, semicolon or tab separates its columns.")
        rows = records(itertools.chain(sample, text), separator)
        widths = [len(row) for row in itertools.islice(rows, limits.MAX_ROWS + 1)]
    limits.check_shape(path, rows=len(widths), columns=max(widths), cells=len(widths) * max(widths))
    return separator, np.array(widths)


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """A column that is to be ignored may hold whole documents. The limit is the process's own."""
    usual = csv.field_size_limit(limits.MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _cells(path: Path, separator: str, widths: Ints) -> Array:
    with open_text(path) as text:
        try:
            frame = pd.read_csv(
                text,
                sep=separator,
                header=None,
                names=range(widths.max()),
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError:
            raise InputError(f"{path}, row {len(widths)}: a quote is never closed.") from None
    cells: Array = np.frompyfunc(_tidy, 1, 1)(frame.to_numpy())
    return cells


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def _check_widths(table: CellTable, widths: Ints, n_named: int) -> None:
    for row in np.flatnonzero(widths < n_named)[:1]:
        raise InputError(
            f"{table.place(int(row))}: the header has {n_named} cells, "
            f"but this row has {widths[row]}."
        )


def _check_no_swallowed_rows(table: CellTable) -> None:
    """TSV is often written unquoted, so a stray quote joins all the rows up to the next one."""
    for index, cell in enumerate(table.cells.flat):
        if "\n" in cell and "\t" in cell:
            row, column = divmod(index, len(table.names))
            raise InputError(
                f'{table.place(row)}: column "{table.names[column]}" opens a quote that runs on '
                "into the next rows. Close it or remove it."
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
