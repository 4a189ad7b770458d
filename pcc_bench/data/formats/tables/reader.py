"""CSV and TSV files as a dataset. They declare no types, so each column's cells decide."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Floats
from pcc_bench.data.dataset import Categories, Dataset, stored
from pcc_bench.data.formats.roles import Choices, assign_roles, find_columns, folded
from pcc_bench.data.formats.tables.column import CellColumn
from pcc_bench.data.formats.tables.labels import read_labels
from pcc_bench.data.formats.tables.table import MISSING, CellTable, read_table
from pcc_bench.data.formats.values import TRUTH_WORDS, as_nominal, in_order, is_binary
from pcc_bench.errors import InputError

# A number, perhaps dressed up as 1,234.50 or $5 or 12%: such a column is no set of categories.
_NUMBER_LIKE = re.compile(
    r"['(+−-]?[$€£¥]?\s?[+−-]?[.,]?\d[\d.,'’\s]*(?:[eE][+-]?\d+)?\s?[%$€£¥)-]?"
)
_ROW_NAMES = ("", "Unnamed: 0")  # how R and pandas head a column of row names


def read_delimited(name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
    """The rows of all the files; those after the first file's are the test rows."""
    first, *others = (_without_row_names(read_table(path)) for path in paths)
    ignore = tuple(c for c in choices.ignore if c not in _ROW_NAMES or c in first.names)
    tables = [first, *(_aligned(table, first) for table in others)]
    roles = assign_roles(first.path, first.names, choices._replace(ignore=ignore))
    Y, label_names = read_labels([CellColumn(tables, column) for column in roles.labels])
    features = [_feature(CellColumn(tables, c), c in roles.nominal) for c in roles.features]
    return Dataset(
        name,
        stored(np.column_stack([values for values, _ in features])),
        Y,
        tuple(first.names[column] for column in roles.features),
        label_names,
        tuple(categories for _, categories in features),
        np.arange(len(first.rows), len(Y)) if others else None,
    )


def _without_row_names(table: CellTable) -> CellTable:
    if table.names[0] in _ROW_NAMES:
        return replace(table, names=table.names[1:], cells=table.cells[:, 1:])
    return table


def _aligned(table: CellTable, first: CellTable) -> CellTable:
    """A test table with its columns in the training table's order."""
    order = find_columns(table.path, table.names, first.names, first.path.name)
    find_columns(first.path, first.names, table.names, table.path.name)
    return replace(table, names=first.names, cells=table.cells[:, order])


def _feature(column: CellColumn, is_nominal: bool) -> tuple[Floats, Categories]:
    try:
        numbers = column.numbers()
    except InputError:
        if is_nominal or not _is_mostly_numbers(column):
            return _text_feature(column, verbatim=is_nominal)
        raise
    return as_nominal(numbers) if is_nominal or is_binary(numbers) else (numbers, None)


def _is_mostly_numbers(column: CellColumn) -> bool:
    """By cells or by distinct values: a column of measurements may be mostly a filler like `-`."""
    counts = Counter(text for text in column.cells if text.lower() not in MISSING)
    numbers = [count for text, count in counts.items() if _NUMBER_LIKE.fullmatch(text)]
    return 2 * sum(numbers) >= counts.total() or 2 * len(numbers) > len(counts)


def _text_feature(column: CellColumn, *, verbatim: bool) -> tuple[Floats, Categories]:
    """Under `nominal`, values stand as written: NA is one of them, and Aa is not aa."""
    codes, texts = pd.factorize(column.cells)
    missing = ("", "?") if verbatim else MISSING
    values = {text: text for text in texts if text.lower() not in missing}
    if all(text.lower() in TRUTH_WORDS for text in values):
        values = {text: text.lower() for text in values}
    elif not verbatim:
        _refuse_near_twins(column, list(values))
    categories = in_order(values.values())
    index = {value: float(code) for code, value in enumerate(categories)}
    coded = np.array([index[values[text]] if text in values else np.nan for text in texts])
    return coded[codes], categories


def _refuse_near_twins(column: CellColumn, values: list[str]) -> None:
    seen: dict[str, str] = {}
    for value in values:
        if (twin := seen.setdefault(folded(value), value)) != value:
            raise InputError(
                f'{column.place_of(value)}: column "{column.name}" has both "{twin}" and '
                f'"{value}". Spell them alike or, if they differ, list the column under `nominal`.'
            )
