"""A file whose cells are held as a sparse matrix, such as ARFF, and the dataset that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from pcc_bench.arrays import Array, Floats, Ints, Matrix
from pcc_bench.data.dataset import Dataset, Task, stored
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.labels import LabelColumn, label_bits
from pcc_bench.data.formats.roles import Roles
from pcc_bench.data.formats.sparse_rows import with_columns
from pcc_bench.data.formats.values import (
    Place,
    as_nominal,
    as_number,
    as_written,
    group_numbers,
    number_text,
)
from pcc_bench.data.table import Categories
from pcc_bench.errors import InputError


@dataclass(frozen=True, eq=False)
class NumberTable:
    """`cells` is CSR. Where a column has `values`, its cells are indices into them."""

    path: Path
    names: list[str]
    cells: Matrix
    values: list[Categories]
    place: Place
    test_rows: Ints | None = None
    verbatim: frozenset[int] = frozenset()  # columns whose values were found, not declared
    written_sparse: bool = False
    notes: tuple[str, ...] = ()

    @cached_property
    def by_column(self) -> Matrix:
        return self.cells.tocsc()

    def factorized(self, column: int, missing: str = "") -> tuple[Ints, list[str]]:
        """Each row's index into the column's distinct texts, and those."""
        codes, numbers = pd.factorize(self._dense(column), use_na_sentinel=False)
        values = self.values[column]
        return codes, [
            missing if np.isnan(n) else values[int(n)] if values else number_text(n)
            for n in numbers
        ]

    def texts(self, column: int) -> Array:
        codes, texts = self.factorized(column)
        return np.array(texts, object)[codes]

    def numbers(self, column: int, advice: str = "") -> Floats:
        """The column as numbers, with NaN where one is missing. Other text is an InputError."""
        if not self.values[column]:
            return self._dense(column)
        codes, texts = self.factorized(column)
        for code, text in enumerate(texts):
            if text and not np.isfinite(as_number(text)):
                raise InputError(
                    f'{self.place(int(np.argmax(codes == code)))}: column "{self.names[column]}" '
                    f'is "{text}", which is not a number.{advice}'
                )
        return np.array([as_number(text) for text in texts])[codes]

    def _dense(self, column: int) -> Floats:
        return np.asarray(self.by_column[:, column].toarray().ravel())


def as_dataset(
    name: str, paths: Sequence[Path], table: NumberTable, roles: Roles, task: Task
) -> Dataset:
    names, group = table.names, roles.group
    limits.check_shape(table.path, rows=table.cells.shape[0], labels=len(roles.labels))
    reading = roles.reading(paths, names)
    reading.notes += table.notes
    X, categories = _features(table, roles)
    return Dataset(
        name,
        stored(X, written_sparse=table.written_sparse),
        outputs(table, roles.labels, task, reading.notes),
        tuple(names[column] for column in roles.features),
        tuple(names[column] for column in roles.labels),
        categories,
        table.test_rows,
        task=task,
        groups=None
        if group is None
        else group_numbers(names[group], table.texts(group), table.place),
        texts={names[column]: table.texts(column) for column in roles.text} or None,
        reading=reading,
    )


def _features(table: NumberTable, roles: Roles) -> tuple[Matrix, tuple[Categories, ...]]:
    categories = [table.values[column] for column in roles.features]
    recoded = {}
    for feature, column in enumerate(roles.features):
        if column in roles.numeric:
            recoded[feature], categories[feature] = table.numbers(column), None
        elif column in table.verbatim:
            recoded[feature], categories[feature] = _as_written(table, column)
        elif column in roles.nominal and not table.values[column]:
            recoded[feature], categories[feature] = as_nominal(table.numbers(column))
    return with_columns(table.cells[:, roles.features], recoded), tuple(categories)


def _as_written(table: NumberTable, column: int) -> tuple[Floats, Categories]:
    try:
        return as_written(table.texts(column), table.numbers(column))
    except InputError:
        return as_written(table.texts(column))


def outputs(table: NumberTable, columns: list[int], task: Task, notes: list[str]) -> Array:
    if task == "regression":
        advice = " A regression target must be one."
        return np.column_stack([table.numbers(column, advice) for column in columns])
    labels = (LabelColumn(table.names[c], *table.factorized(c, missing="?")) for c in columns)
    return label_bits(labels, table.place, notes)
