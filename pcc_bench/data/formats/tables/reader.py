"""Table files as a dataset."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array
from pcc_bench.data.dataset import Dataset, Reading, Task, stored
from pcc_bench.data.formats.labels import LabelColumn, label_bits
from pcc_bench.data.formats.roles import Choices, assign_roles, find_columns
from pcc_bench.data.formats.tables.features import CellColumn, read_feature
from pcc_bench.data.formats.tables.grid import FASTTEXT_COLUMNS
from pcc_bench.data.formats.tables.layout import is_number, n_known
from pcc_bench.data.formats.tables.table import CellTable, NoHeaderError, are_positions, read_table
from pcc_bench.data.formats.tables.tags import hold_tags, tag_bits
from pcc_bench.data.formats.values import group_numbers
from pcc_bench.errors import InputError
from pcc_bench.text import listed

UNNAMED = "Unnamed: 0"
_ROW_NAMES = ("", UNNAMED, "__index_level_0__")  # how R and pandas head a column of row names


def read_tables(name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
    """The rows of all the files; those after the first file's are the test rows."""
    known = choices.labels if isinstance(choices.labels, tuple) else ()
    whole = [_first_table(paths[0], known, choices.header)]
    header = False if whole[0].is_headless else choices.header
    whole += [read_table(path, () if header is False else known, header) for path in paths[1:]]
    if whole[0].is_lines:
        labels, text = FASTTEXT_COLUMNS
        choices = choices._replace(labels=choices.labels or (labels,), text=(text,))
    first, *others = map(_without_row_names, whole)
    ignore = tuple(c for c in choices.ignore if c not in _ROW_NAMES or c in first.names)
    tables = [first, *(_aligned(table, first) for table in others)]
    roles = assign_roles(first.path, first.names, choices._replace(ignore=ignore))
    reading = roles.reading(paths, first.names)
    reading.ignored[:0] = [UNNAMED] * (ignore != choices.ignore)
    reading.as_written += [
        first.names[c] for c in roles.features if first.names[c] in first.strings
    ]
    if first.is_headless:
        reading.notes.append("Read with no header, so the columns are column1, column2 and so on.")
    _remark_on_layout(whole, reading, header_is_sure=bool(known) or header is not None)
    outputs = [CellColumn(tables, column) for column in roles.labels]
    if choices.task == "classification" and hold_tags(outputs):
        Y, label_names = tag_bits(outputs, reading, len(first.rows))
    else:
        Y = label_columns(outputs, choices.task, reading.notes)
        label_names = tuple(reading.label_columns)
    features = [
        read_feature(CellColumn(tables, c), c in roles.nominal, c in roles.numeric, reading.notes)
        for c in roles.features
    ]
    group = None if roles.group is None else CellColumn(tables, roles.group)
    return Dataset(
        name,
        stored(np.column_stack([np.empty((len(Y), 0)), *(values for values, _ in features)])),
        Y,
        tuple(first.names[column] for column in roles.features),
        label_names,
        tuple(categories for _, categories in features),
        np.arange(len(first.rows), len(Y)) if others else None,
        task=choices.task,
        groups=None if group is None else group_numbers(group.name, group.cells, group.place),
        texts={first.names[c]: CellColumn(tables, c).cells for c in roles.text} or None,
        reading=reading,
    )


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


def _remark_on_layout(tables: list[CellTable], reading: Reading, header_is_sure: bool) -> None:
    for table in tables:
        reading.notes += table.notes
        if table.names[0] in _ROW_NAMES and UNNAMED not in reading.ignored:
            cells = table.texts(0)
            has_fractions = any(is_number(cell) and not cell.isdecimal() for cell in cells)
            is_doubtful = has_fractions or len(set(cells)) < len(cells)
            (reading.warnings if is_doubtful else reading.notes).append(
                f"{table.path.name}: the first column has no name, so it was dropped as row names. "
                "Name it to keep it."
            )
        if not header_is_sure and 2 * sum(map(is_number, table.names)) >= len(table.names):
            reading.warnings.append(
                f"{table.path.name}: the row {listed(table.names)} was taken as the header. "
                "Set `header: false` if it is data, and `header: true` if it is not."
            )


def label_columns(columns: list[CellColumn], task: Task, notes: list[str]) -> Array:
    """Targets, or a label in each column."""
    if task == "regression":
        advice = " A regression target must be a number."
        return np.column_stack([column.numbers(advice) for column in columns])
    found = ((column.name, *pd.factorize(column.cells)) for column in columns)
    labels = (LabelColumn(name, codes, list(texts)) for name, codes, texts in found)
    return label_bits(labels, columns[0].place, notes)
