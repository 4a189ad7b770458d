"""A user's own table, uncoded, for a learner that picks its columns itself."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Array, Matrix, dense
from pcc_bench.data.formats.values import as_number
from pcc_bench.data.table import Table


@dataclass(frozen=True, eq=False)
class OwnRows:
    """It stands where a matrix does: a method only picks rows of X, and joins labels to them."""

    table: Any  # a DataFrame, a matrix or an array of texts
    labels: Array | None = None

    @classmethod
    def of(cls, table: Table) -> Self:
        """The frame that pandas would read from the table's file."""
        X = dense(table.X)
        columns = dict(zip(table.schema.names, X.T, strict=True))
        for name, values in zip(table.schema.names, table.schema.categories, strict=True):
            if values:
                numbers = np.array([*map(as_number, values), np.nan])
                cells = np.array([*values, np.nan], object)
                codes = np.nan_to_num(columns[name], nan=-1).astype(int).clip(-1, len(values))
                columns[name] = (cells if np.isnan(numbers[:-1]).any() else numbers)[codes]
        return cls(pd.DataFrame(columns | table.texts))

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape[0], self.table.shape[1] if self.table.ndim == 2 else 1

    def __getitem__(self, rows: Array | slice) -> "OwnRows":
        return OwnRows(getattr(self.table, "iloc", self.table)[rows])

    def copy(self) -> "OwnRows":
        return OwnRows(self.table.copy())


def join_columns(X: Matrix, more: Matrix) -> Matrix:
    """`more` to the right of `X`; the result is sparse if `X` is."""
    if more.shape[1] == 0:
        return X
    if isinstance(X, OwnRows):
        return OwnRows(X.table, more)
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_matrix(more)], format="csr")
    return np.hstack([X, dense(more)])
