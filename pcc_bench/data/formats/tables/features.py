"""A table's column, and the feature that it gives. Where no type is declared, the cells decide."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats
from pcc_bench.data.formats.tables.table import CellTable
from pcc_bench.data.formats.values import (
    MISSING,
    NO_VALUE,
    TRUTH_WORDS,
    as_written,
    coded,
    is_binary,
)
from pcc_bench.data.kinds import are_dates
from pcc_bench.data.table import BINARY, Categories
from pcc_bench.errors import InputError

_ADVICE = " If the column holds categories, list it under `nominal`; `ignore` drops it."
# A leading zero, or more digits than a float holds, marks a code.
_CODE = re.compile(r"^(0\d{2,}|\d{16,})$", re.MULTILINE)
_SAMPLE_CELLS = 1000
# A number, perhaps dressed up as 1,234.50 or $5 or 12%: such a column is no set of categories.
_NUMBER_LIKE = re.compile(
    r"['(+−-]?[$€£¥]?\s?[+−-]?[.,]?\d[\d.,'’\s]*(?:[eE][+-]?\d+)?\s?[%$€£¥)-]?"
)


class CellColumn:
    """One column, read down a training table and on through its test table."""

    def __init__(self, tables: Sequence[CellTable], index: int) -> None:
        self._tables, self._index = tables, index
        self.path, self.name = tables[0].path, tables[0].names[index]
        self.cells: Array = np.concatenate([table.texts(index) for table in tables])
        self.holds_strings = self.name in tables[0].strings

    def numbers(self, advice: str) -> Floats:
        return np.concatenate([table.numbers(self._index, advice) for table in self._tables])

    def place(self, row: int) -> str:
        for table in self._tables:
            if row < len(table.rows):
                break
            row -= len(table.rows)
        return table.place(row)


def read_feature(
    column: CellColumn, is_nominal: bool, is_numeric: bool, notes: list[str]
) -> tuple[Floats, Categories]:
    try:
        numbers = column.numbers(_ADVICE)
    except InputError:
        verbatim = is_nominal or column.holds_strings
        if not is_numeric and (verbatim or not _is_mostly_numbers(column)):
            return _text_feature(column, verbatim=verbatim)
        raise
    if is_numeric:
        return numbers, None
    if is_nominal or (column.holds_strings and not (numbers % 1 > 0).any()):
        return as_written(column.cells, numbers)
    if code := _CODE.search("\n".join(column.cells[:_SAMPLE_CELLS])):
        notes.append(f'Column "{column.name}" holds codes such as {code[0][:40]}, not numbers.')
        return as_written(column.cells, numbers)
    return numbers, BINARY if is_binary(numbers) else None


def _is_mostly_numbers(column: CellColumn) -> bool:
    """By cells or by distinct values: a column of measurements may be mostly a filler like `-`."""
    counts = Counter(text for text in column.cells if text.lower() not in MISSING)
    if are_dates(list(counts)[:_SAMPLE_CELLS]):
        return False
    numbers = [count for text, count in counts.items() if _NUMBER_LIKE.fullmatch(text)]
    return 2 * sum(numbers) >= counts.total() or 2 * len(numbers) > len(counts)


def _text_feature(column: CellColumn, *, verbatim: bool) -> tuple[Floats, Categories]:
    """Among `verbatim` values, NA is one like any other."""
    codes, texts = pd.factorize(column.cells)
    missing = NO_VALUE if verbatim else MISSING
    values = {text: text for text in texts if text.lower() not in missing}
    if all(text.lower() in TRUTH_WORDS for text in values):
        values = {text: text.lower() for text in values}
    return coded(codes, [values.get(text) for text in texts])
