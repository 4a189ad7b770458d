"""Table files as a dataset. Where no type is declared, the cells decide."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats, Matrix
from pcc_bench.data.dataset import Dataset, Source, stored
from pcc_bench.data.formats import values
from pcc_bench.data.formats.columns import FileColumns
from pcc_bench.data.formats.roles import Roles, assign_roles, find_columns
from pcc_bench.data.formats.tables.grid import FASTTEXT_COLUMNS
from pcc_bench.data.formats.tables.layout import are_positions, n_known
from pcc_bench.data.formats.tables.table import CellTable, NoHeaderError, read_table
from pcc_bench.data.formats.tables.tags import hold_tags, tag_bits
from pcc_bench.data.kinds import are_dates
from pcc_bench.data.table import BINARY, Categories
from pcc_bench.errors import InputError
from pcc_bench.text import listed

UNNAMED = "Unnamed: 0"
_ROW_NAMES = ("", UNNAMED, "__index_level_0__")  # how R and pandas head a column of row names
_ADVICE = " If the column holds categories, list it under `nominal`; `ignore` drops it."
# A leading zero, or more digits than a float holds, marks a code.
_CODE = re.compile(r"^(0\d{2,}|\d{16,})$", re.MULTILINE)
_SAMPLE_CELLS = 1000
# A number, perhaps dressed up as 1,234.50 or $5 or 12%: such a column is no set of categories.
_NUMBER_LIKE = re.compile(
    r"['(+−-]?[$€£¥]?\s?[+−-]?[.,]?\d[\d.,'’\s]*(?:[eE][+-]?\d+)?\s?[%$€£¥)-]?"
)


def read_dataset(source: Source) -> Dataset:
    known = source.labels if isinstance(source.labels, tuple) else ()
    whole = [_first_table(source.paths[0], known, source.header)]
    header = False if whole[0].is_headless else source.header
    whole += [read_table(p, () if header is False else known, header) for p in source.paths[1:]]
    if whole[0].grid.is_lines:
        labels, text = FASTTEXT_COLUMNS
        source = replace(source, labels=source.labels or (labels,), text=(text,))
    first, *others = map(_without_row_names, whole)
    table = JoinedTables([first, *(_aligned(other, first) for other in others)])
    ignore = tuple(c for c in source.ignore if c not in _ROW_NAMES or c in first.names)
    roles = assign_roles(first.names, replace(source, ignore=ignore))
    if first.is_headless:
        table.notes.append("Read with no header, so the columns are column1, column2 and so on.")
    for each in whole:
        table.notes += each.notes
        if each.names[0] in _ROW_NAMES and ignore == source.ignore:
            _remark_on_row_names(each, table)
        are_numbers = 2 * sum(map(values.is_number, each.names)) >= len(each.names)
        if are_numbers and not known and header is None:
            table.warnings.append(
                f"{each.path.name}: the row {listed(each.names)} was taken as the header. "
                "Set `header: false` if it is data, and `header: true` if it is not."
            )
    are_tags = source.task == "classification" and hold_tags(table, roles.labels)
    dataset = table.dataset(source, roles, tag_bits(table, roles.labels) if are_tags else None)
    dataset.reading.ignored[:0] = [UNNAMED] * (ignore != source.ignore)
    return dataset


class JoinedTables(FileColumns):
    """Tables of the same columns, one below another. Each has its own decimal mark."""

    def __init__(self, parts: list[CellTable]) -> None:
        first, self._parts = parts[0], parts
        super().__init__(first.path, first.names, self._place, strings=first.grid.strings)
        if len(parts) > 1:
            self.test_rows = np.arange(len(first.rows), sum(len(part.rows) for part in parts))

    def texts(self, column: int) -> Array:
        return np.concatenate([part.texts(column) for part in self._parts])

    def numbers(self, column: int, advice: str = "") -> Floats:
        return np.concatenate([part.numbers(column, advice) for part in self._parts])

    def features(self, roles: Roles) -> tuple[Matrix, tuple[Categories, ...]]:
        read = [self._feature(column, roles) for column in roles.features]
        X = np.column_stack([np.empty((len(self.texts(0)), 0)), *(cells for cells, _ in read)])
        return stored(X), tuple(categories for _, categories in read)

    def _feature(self, column: int, roles: Roles) -> tuple[Floats, Categories]:
        if column in roles.numeric:
            return self.numbers(column, _ADVICE), None
        name, cells = self.names[column], self.texts(column)
        try:
            numbers = self.numbers(column, _ADVICE)
        except InputError:
            if column in roles.nominal or name in self.strings:
                return _categories(cells, values.NO_VALUE)
            if _is_meant_as_numbers(cells):
                raise
            return _categories(cells, values.MISSING)
        if column in roles.nominal or (name in self.strings and not (numbers % 1 > 0).any()):
            return values.as_written(cells, numbers)
        if code := _CODE.search("\n".join(cells[:_SAMPLE_CELLS])):
            self.notes.append(f'Column "{name}" holds codes such as {code[0][:40]}, not numbers.')
            return values.as_written(cells, numbers)
        return numbers, BINARY if values.is_binary(numbers) else None

    def _place(self, row: int) -> str:
        for part in self._parts:
            if row < len(part.rows):
                break
            row -= len(part.rows)
        return part.place(row)


def _is_meant_as_numbers(cells: Array) -> bool:
    """By cells or by distinct values: a column of measurements may be mostly a filler like `-`."""
    counts = Counter(text for text in cells if text.lower() not in values.MISSING)
    if are_dates(list(counts)[:_SAMPLE_CELLS]):
        return False
    numbers = [count for text, count in counts.items() if _NUMBER_LIKE.fullmatch(text)]
    return 2 * sum(numbers) >= counts.total() or 2 * len(numbers) > len(counts)


def _categories(cells: Array, missing: Collection[str]) -> tuple[Floats, Categories]:
    codes, texts = pd.factorize(cells)
    meant = {text: text for text in texts if text.lower() not in missing}
    if all(text.lower() in values.TRUTH_WORDS for text in meant):
        meant = {text: text.lower() for text in meant}
    return values.coded(codes, [meant.get(text) for text in texts])


def _first_table(path: Path, known: Sequence[str], header: bool | None) -> CellTable:
    if header is None and are_positions(known):  # unless the header itself has such names
        with suppress(InputError):
            if n_known((table := read_table(path, known)).names, known):
                return table
        header = False
    try:
        return read_table(path, () if header is False else known, header)
    except NoHeaderError:
        if known:
            raise
        return read_table(path, header=False)


def _without_row_names(table: CellTable) -> CellTable:
    if table.names[0] in _ROW_NAMES:
        return replace(table, names=table.names[1:], cells=table.cells[:, 1:])
    return table


def _aligned(table: CellTable, first: CellTable) -> CellTable:
    """A test table with its columns in the training table's order."""
    order = find_columns(table.path, table.names, first.names, first.path.name)
    find_columns(first.path, first.names, table.names, table.path.name)
    return replace(table, names=first.names, cells=table.cells[:, order])


def _remark_on_row_names(file: CellTable, table: FileColumns) -> None:
    cells = file.texts(0)
    has_fractions = any(values.is_number(cell) and not cell.isdecimal() for cell in cells)
    is_doubtful = has_fractions or len(set(cells)) < len(cells)
    (table.warnings if is_doubtful else table.notes).append(
        f"{file.path.name}: the first column has no name, so it was dropped as row names. "
        "Name it to keep it."
    )
