"""Typed feature columns, whichever file or frame they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Ints, Matrix

Categories = tuple[str, ...] | None  # a nominal column's values; None for a numeric column
Texts = dict[str, Array]  # by column name, an array of strings with one for each row

BINARY = ("0", "1")


@dataclass(frozen=True)
class Schema:
    """A table's columns without its rows. `names` and `categories` describe its matrix."""

    names: tuple[str, ...]
    categories: tuple[Categories, ...]
    text: tuple[str, ...] = ()
    lists: dict[str, str] = field(default_factory=dict)  # text columns that list values: separator
    dates: dict[str, str] = field(default_factory=dict)  # held as days since 1970: how written
    as_written: tuple[str, ...] = ()  # nominal columns in which Aa is not aa, and NA is a value

    @cached_property
    def n_values(self) -> Ints:
        """How many values each nominal column declares; 0 for a numeric column."""
        return np.array([len(values or ()) for values in self.categories], np.int32)


@dataclass(frozen=True, eq=False)
class Table:
    """`X` is a float64 array or CSR matrix. NaN is missing, and a nominal cell indexes its values.

    Texts stay raw, because their vocabulary must come from training rows alone.
    """

    schema: Schema
    X: Matrix
    texts: Texts = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape[0], self.X.shape[1] + len(self.texts)

    def __getitem__(self, rows: Array | slice) -> "Table":
        texts = {name: cells[rows] for name, cells in self.texts.items()}
        return Table(self.schema, self.X[rows], texts)


def with_columns(
    X: Matrix, columns: Mapping[int, Floats], kept: Sequence[int] | None = None
) -> Matrix:
    """An array or CSR matrix with these columns replaced, and then only the `kept` ones."""
    order = np.arange(X.shape[1])
    order[list(columns)] = X.shape[1] + np.arange(len(columns))
    order = order if kept is None else order[list(kept)]
    if not sparse.issparse(X):
        return np.column_stack([X, *columns.values()]).take(order, axis=1)
    block = sparse.csr_matrix(np.column_stack([np.empty((X.shape[0], 0)), *columns.values()]))
    return sparse.hstack([X, block], format="csr")[:, order].sorted_indices()


def holds_bits(X: Matrix) -> Array:
    """By column of an array or CSR matrix, whether all its known cells are 0 or 1."""
    cells = X.data if sparse.issparse(X) else X
    is_other = (cells != 0) & (cells != 1) & (cells == cells)
    if sparse.issparse(X):
        return np.asarray(np.bincount(X.indices[is_other], minlength=X.shape[1]) == 0)
    return np.asarray(~is_other.any(axis=0))
