"""Table files as a dataset."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array
from pcc_bench.data.dataset import Dataset, Reading, Task, stored
from pcc_bench.data.formats.labels import LabelColumn, complete_target, label_bits
from pcc_bench.data.formats.roles import Choices, assign_roles, find_columns
from pcc_bench.data.formats.tables.column import CellColumn
from pcc_bench.data.formats.tables.features import read_feature
from pcc_bench.data.formats.tables.layout import is_number
from pcc_bench.data.formats.tables.table import CellTable, read_table
from pcc_bench.data.formats.tables.tags import holds_tags, tag_bits
from pcc_bench.data.formats.values import group_numbers
from pcc_bench.text import listed

_UNNAMED = "Unnamed: 0"
_ROW_NAMES = ("", _UNNAMED)  # how R and pandas head a column of row names


def read_tables(name: str, paths: Sequence[Path], choices: Choices) -> Dataset:
    """The rows of all the files; those after the first file's are the test rows."""
    known = choices.labels if isinstance(choices.labels, tuple) else ()
    whole = [read_table(path, known) for path in paths]
    first, *others = map(_without_row_names, whole)
    ignore = tuple(c for c in choices.ignore if c not in _ROW_NAMES or c in first.names)
    tables = [first, *(_aligned(table, first) for table in others)]
    roles = assign_roles(first.path, first.names, choices._replace(ignore=ignore))
    reading = roles.reading(paths, first.names)
    reading.ignored[:0] = [_UNNAMED] * (ignore != choices.ignore)
    _remark_on_layout(whole, reading, header_is_sure=bool(known))
    labels = [CellColumn(tables, column) for column in roles.labels]
    Y, label_names = _outputs(labels, choices.task, reading)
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


def table_columns(path: Path, needed: Sequence[str]) -> CellTable:
    """A table whose row names, if it has them, go by pandas' name."""
    table = read_table(path, needed)
    return replace(table, names=[table.names[0] or _UNNAMED, *table.names[1:]])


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
        if table.names[0] in _ROW_NAMES and _UNNAMED not in reading.ignored:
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
                "If it is data, add a header; if not, `labels` given by name settles it."
            )


def _outputs(
    columns: list[CellColumn], task: Task, reading: Reading
) -> tuple[Array, tuple[str, ...]]:
    """Targets, a column for each label, or one column of tag lists."""
    names = tuple(column.name for column in columns)
    if task == "regression":
        advice = " A regression target must be a number."
        targets = [complete_target(c.name, c.numbers(advice), c.place) for c in columns]
        return np.column_stack(targets), names
    if len(columns) == 1 and holds_tags(columns[0]):
        return tag_bits(columns[0], reading)
    return label_bits(map(_as_label, columns), columns[0].place, reading.notes), names


def _as_label(column: CellColumn) -> LabelColumn:
    codes, texts = pd.factorize(column.cells)
    return LabelColumn(column.name, codes, list(texts))
