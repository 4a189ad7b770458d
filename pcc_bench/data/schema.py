"""What a model must remember of its dataset's columns, and reading new rows to match."""

import re
from collections.abc import Callable, Sequence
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
from pcc_bench.data.formats.labels import label_value
from pcc_bench.data.formats.libsvm import libsvm_columns
from pcc_bench.data.formats.matlab import matlab_columns
from pcc_bench.data.formats.number_table import NumberTable
from pcc_bench.data.formats.roles import find_columns, folded
from pcc_bench.data.formats.sparse_rows import inferred_categories, with_columns
from pcc_bench.data.formats.tables.reader import table_columns
from pcc_bench.data.formats.tables.table import CellTable
from pcc_bench.data.formats.values import MISSING, NO_VALUE, TRUTH_WORDS
from pcc_bench.data.table import BINARY, Categories, Texts
from pcc_bench.errors import InputError
from pcc_bench.text import counted, listed

_ASKER = "the model"


@dataclass(frozen=True)
class ModelSchema:
    """A dataset's columns without its rows. `categories[j]` is None for a numeric feature."""

    feature_names: tuple[str, ...]
    categories: tuple[Categories, ...]
    label_names: tuple[str, ...]
    task: Task = "classification"
    text: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()  # one column, if the labels came from lists of tags
    group_column: str | None = None
    as_written: tuple[str, ...] = ()  # the features named under `nominal`
    is_sparse: bool = False

    @classmethod
    def of(cls, dataset: Dataset) -> "ModelSchema":
        """Of a dataset as it was loaded, before its texts become words."""
        reading = dataset.reading or Reading(label_columns=list(dataset.label_names))
        return cls(
            dataset.feature_names,
            dataset.categories,
            dataset.label_names,
            dataset.task,
            tuple(dataset.texts or ()),
            tuple(reading.ignored),
            tuple(reading.label_columns),
            reading.group_column,
            tuple(reading.as_written),
            sparse.issparse(dataset.X),
        )


class NewRows(NamedTuple):
    X: Matrix  # with the columns, codes and storage of the schema's dataset
    texts: Texts
    ignored: Texts  # those of the schema's ignored columns that the file has, as their text
    notes: list[str]


def read_new_rows(path: Path, schema: ModelSchema) -> NewRows:
    """Columns are matched by name and typed by the schema. Labels, if present, are not read."""
    return match_rows(_columns(path, schema, (*schema.feature_names, *schema.text)), schema)


def match_rows(table: CellTable | NumberTable, schema: ModelSchema) -> NewRows:
    path, needed = table.path, (*schema.feature_names, *schema.text)
    present = set(map(folded, table.names))
    if absent := [name for name in needed if folded(name) not in present]:
        raise InputError(
            f"{path}: the model needs {counted(len(absent), 'column')} that the file lacks: "
            f"{listed(absent)}. The file's columns are {listed(table.names)}."
        )

    def texts(names: Sequence[str]) -> Texts:
        columns = find_columns(path, table.names, names, _ASKER)
        return {name: table.texts(column) for name, column in zip(names, columns, strict=True)}

    notes = [*table.notes, *_column_notes(table.names, schema)]
    X = _features(table, schema, notes)
    ignored = texts([name for name in schema.ignored if folded(name) in present])
    return NewRows(X, texts(schema.text), ignored, notes)


def _columns(path: Path, schema: ModelSchema, needed: Sequence[str]) -> CellTable | NumberTable:
    wanted = (*needed, *schema.ignored)
    match format_of(path):
        case "arff":
            return arff_columns(path, wanted, (*schema.text, *schema.ignored, *schema.as_written))
        case "libsvm":
            return libsvm_columns(path, wanted)
        case "matlab":
            return matlab_columns(path, wanted)
        case "table":
            return table_columns(path, needed)


def _column_notes(names: Sequence[str], schema: ModelSchema) -> list[str]:
    known = [*schema.feature_names, *schema.text, *schema.ignored, *schema.label_columns]
    expected = set(map(folded, [*known, *schema.label_names, schema.group_column or ""]))
    present = set(map(folded, names))
    remarks = {
        "Not used, since the model was not trained on them": [
            name for name in names if folded(name) not in expected
        ],
        "Ignored in training, and not in this file": [
            name for name in schema.ignored if folded(name) not in present
        ],
    }
    return [f"{remark}: {listed(columns)}." for remark, columns in remarks.items() if columns]


def _features(table: CellTable | NumberTable, schema: ModelSchema, notes: list[str]) -> Matrix:
    columns = find_columns(table.path, table.names, schema.feature_names, _ASKER)
    if isinstance(table, NumberTable):
        X = table.cells[:, columns]
        is_ready = _coded_alike(X, [table.values[column] for column in columns], schema)
    else:
        X, is_ready = sparse.csr_matrix((len(table.rows), len(columns))), [False] * len(columns)
    recoded = {}
    for feature, (name, values) in enumerate(
        zip(schema.feature_names, schema.categories, strict=True)
    ):
        if is_ready[feature]:
            continue
        if values is None:
            advice = " The model was trained on numbers in this column."
            recoded[feature] = table.numbers(columns[feature], advice)
        else:
            cells = table.texts(columns[feature])
            recoded[feature] = _codes(name, cells, values, name in schema.as_written, notes)
    X = with_columns(X, recoded)
    return X.sorted_indices() if schema.is_sparse else X.toarray(order="C")


def _coded_alike(X: Matrix, declared: list[Categories], schema: ModelSchema) -> list[bool]:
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
    """Each cell's index among the values: by its exact text or, failing that, by its meaning."""
    key = _matching_key(values, as_written)
    exact = {value: float(code) for code, value in enumerate(values)}
    loose: dict[object, float] = {}
    for value, code in exact.items():
        loose[key(value)] = np.nan if key(value) in loose else code
    rows, texts = pd.factorize(cells)
    codes = np.array([exact.get(text, loose.get(key(text), np.nan)) for text in texts])
    missing = NO_VALUE if as_written else MISSING
    is_unseen = np.isnan(codes) & np.array([text.lower() not in missing for text in texts])
    if is_unseen.any():
        notes.append(
            f'Column "{name}" has values that the model has not seen, which count as missing in '
            f"{counted(int(is_unseen[rows].sum()), 'row')}: {listed(list(texts[is_unseen]))}."
        )
    return np.asarray(codes[rows])


def _matching_key(values: tuple[str, ...], as_written: bool) -> Callable[[str], object]:
    if set(values) == set(BINARY) or all(value.lower() in TRUTH_WORDS for value in values):
        return label_value
    return _plain_number if as_written else lambda text: folded(_plain_number(text))


def _plain_number(text: str) -> str:
    """Spreadsheets and pandas write 3 as 3.0, and 1.5 as 1,5. They do not write 1.1 as 1.10."""
    if not re.fullmatch(r"[+−-]?\d+([.,]\d+)?", text):
        return text
    return re.sub(r"\.0+$", "", text.replace(",", ".").replace("−", "-"))
