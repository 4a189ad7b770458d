"""Reading a file of new rows by a model's columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Matrix
from pcc_bench.data.dataset import Dataset, Reading, Task
from pcc_bench.data.formats.arff.reader import arff_columns
from pcc_bench.data.formats.detect import format_of
from pcc_bench.data.formats.libsvm import libsvm_columns
from pcc_bench.data.formats.matlab import matlab_columns
from pcc_bench.data.formats.number_table import NumberTable
from pcc_bench.data.formats.roles import find_columns, folded
from pcc_bench.data.formats.sparse_rows import inferred_categories, with_columns
from pcc_bench.data.formats.tables.reader import table_columns
from pcc_bench.data.formats.tables.table import CellTable
from pcc_bench.data.formats.values import MISSING, NO_VALUE
from pcc_bench.data.matching import Misfit, value_codes
from pcc_bench.data.table import BINARY, Categories, Schema, Table, Texts
from pcc_bench.errors import InputError
from pcc_bench.text import counted, listed

_ASKER = "the model"


@dataclass(frozen=True)
class OtherColumns:
    """What a model remembers of the columns that were not features."""

    label_names: tuple[str, ...]
    task: Task = "classification"
    ignored: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()  # one column, if the labels came from lists of tags
    group_column: str | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> "OtherColumns":
        reading = dataset.reading or Reading(label_columns=list(dataset.label_names))
        others = tuple(reading.ignored), tuple(reading.label_columns), reading.group_column
        return cls(dataset.label_names, dataset.task, *others)


class NewRows(NamedTuple):
    table: Table  # with the model's schema
    ignored: Texts  # those of the model's ignored columns that the file has, as their text
    notes: list[str]


def read_new_rows(path: Path, schema: Schema, others: OtherColumns) -> Iterator[NewRows]:
    """In batches. Columns are matched by name and typed by the schema; labels are not read."""
    yield _match_rows(_columns(path, schema, others), schema, others)


def _match_rows(table: CellTable | NumberTable, schema: Schema, others: OtherColumns) -> NewRows:
    path, needed = table.path, (*schema.names, *schema.text)
    present = set(map(folded, table.names))
    if absent := [name for name in needed if folded(name) not in present]:
        raise InputError(
            f"{path}: the model needs {counted(len(absent), 'column')} that the file lacks: "
            f"{listed(absent)}. The file's columns are {listed(table.names)}."
        )

    def texts(names: Sequence[str]) -> Texts:
        columns = find_columns(path, table.names, names, _ASKER)
        return {name: table.texts(column) for name, column in zip(names, columns, strict=True)}

    notes = [*table.notes, *_column_notes(table.names, schema, others)]
    X = _features(table, schema, notes)
    ignored = texts([name for name in others.ignored if folded(name) in present])
    return NewRows(Table(schema, X, texts(schema.text)), ignored, notes)


def _columns(path: Path, schema: Schema, others: OtherColumns) -> CellTable | NumberTable:
    needed = (*schema.names, *schema.text)
    wanted = (*needed, *others.ignored)
    match format_of(path):
        case "arff":
            return arff_columns(path, wanted, (*schema.text, *others.ignored, *schema.as_written))
        case "libsvm":
            return libsvm_columns(path, wanted)
        case "matlab":
            return matlab_columns(path, wanted)
        case "table":
            return table_columns(path, needed)


def _column_notes(names: Sequence[str], schema: Schema, others: OtherColumns) -> list[str]:
    known = [*schema.names, *schema.text, *others.ignored, *others.label_columns]
    expected = set(map(folded, [*known, *others.label_names, others.group_column or ""]))
    present = set(map(folded, names))
    remarks = {
        "Not used, since the model was not trained on them": [
            name for name in names if folded(name) not in expected
        ],
        "Ignored in training, and not in this file": [
            name for name in others.ignored if folded(name) not in present
        ],
    }
    return [f"{remark}: {listed(columns)}." for remark, columns in remarks.items() if columns]


def _features(table: CellTable | NumberTable, schema: Schema, notes: list[str]) -> Matrix:
    columns = find_columns(table.path, table.names, schema.names, _ASKER)
    if isinstance(table, NumberTable):
        X = table.cells[:, columns]
        is_ready = _coded_alike(X, [table.values[column] for column in columns], schema)
    else:
        X, is_ready = sparse.csr_matrix((len(table.rows), len(columns))), [False] * len(columns)
    recoded = {}
    for feature, (name, values) in enumerate(zip(schema.names, schema.categories, strict=True)):
        if is_ready[feature]:
            continue
        if values is None:
            advice = " The model was trained on numbers in this column."
            recoded[feature] = table.numbers(columns[feature], advice)
        else:
            cells = table.texts(columns[feature])
            recoded[feature] = _codes(name, cells, values, name in schema.as_written, notes)
    X = with_columns(X, recoded)
    return X.sorted_indices() if isinstance(table, NumberTable) else X.toarray(order="C")


def _coded_alike(X: Matrix, declared: list[Categories], schema: Schema) -> list[bool]:
    """The columns that need no recoding, which keeps a wide sparse file sparse."""
    return [
        ours == theirs or (ours is None and theirs == found == BINARY)
        for ours, theirs, found in zip(
            declared, schema.categories, inferred_categories(X), strict=True
        )
    ]


def _codes(
    name: str, cells: Array, values: tuple[str, ...], as_written: bool, notes: list[str]
) -> Floats:
    rows, texts = pd.factorize(cells)
    codes, missing = (
        value_codes(list(texts), values, as_written),
        NO_VALUE if as_written else MISSING,
    )
    is_unseen = np.isnan(codes) & np.array([text.lower() not in missing for text in texts])
    if is_unseen.any():
        notes.append(Misfit(name, values, list(texts[is_unseen]), int(is_unseen[rows].sum())).note)
    return np.asarray(codes[rows])
