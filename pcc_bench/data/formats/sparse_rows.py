"""Gathering a file's rows without ever holding its zeros."""

from array import array
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Floats, Ints, Matrix
from pcc_bench.data.formats import limits
from pcc_bench.data.formats.values import as_nominal
from pcc_bench.data.table import BINARY, Categories
from pcc_bench.errors import InputError


class SparseRows:
    """The rows of one or more files, each remembered with the place it came from."""

    def __init__(self) -> None:
        self._starts, self._columns, self._values = array("q", [0]), array("i"), array("d")
        self._lines = array("q")
        self._files: list[tuple[int, Path]] = []  # each with its first row

    def __len__(self) -> int:
        return len(self._lines)

    def start_file(self, path: Path) -> None:
        self._files.append((len(self), path))

    def n_in_file(self) -> int:
        return len(self) - self._files[-1][0]

    def add_dense(self, line: int, cells: Sequence[float | None]) -> None:
        values = np.array(cells, np.float64)
        filled = np.flatnonzero(values)
        self._columns.frombytes(filled.astype(np.intc).tobytes())
        self._values.frombytes(values[filled].tobytes())
        self._end_row(line)

    def add_sparse(self, line: int, cells: dict[int, float | None]) -> None:
        self._columns.extend(cells)
        self._values.extend([np.nan if value is None else value for value in cells.values()])
        self._end_row(line)

    def _end_row(self, line: int) -> None:
        self._starts.append(len(self._values))
        self._lines.append(line)
        limits.check_shape(self._files[-1][1], rows=len(self))

    def place(self, row: int) -> str:
        path = next(path for first_row, path in reversed(self._files) if first_row <= row)
        return f"{path}, line {self._lines[row]}"

    def test_rows(self) -> Ints | None:
        """Those after the first file's."""
        return np.arange(self._files[1][0], len(self)) if len(self._files) > 1 else None

    def columns_seen(self) -> list[int]:
        return [int(column) for column in np.unique(self._columns)]

    def matrix(self, names: Sequence[str], first_column: int = 0) -> Matrix:
        """The rows as CSR, a column for each name."""
        parts = (np.asarray(self._values), np.asarray(self._columns) - first_column, self._starts)
        matrix = sparse.csr_matrix(parts, shape=(len(self), len(names)), copy=True)
        for entry in np.flatnonzero(np.isinf(matrix.data))[:1]:
            place = self.place(int(np.searchsorted(matrix.indptr, entry, "right")) - 1)
            raise InputError(f'{place}: column "{names[matrix.indices[entry]]}" is infinite.')
        matrix.eliminate_zeros()
        return matrix


def with_nominal(X: Matrix, columns: Sequence[int]) -> tuple[Matrix, dict[int, Categories]]:
    """A CSR matrix with these numeric columns recoded as nominal, and the values of each."""
    block = X[:, columns].toarray()
    recoded = {column: as_nominal(block[:, i]) for i, column in enumerate(columns)}
    X = with_columns(X, {column: codes for column, (codes, _) in recoded.items()})
    return X, {column: categories for column, (_, categories) in recoded.items()}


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


def inferred_categories(X: Matrix) -> list[Categories]:
    """For a CSR matrix from a format that declares no types: a column of 0 and 1 is nominal."""
    n_not_bits = np.bincount(X.indices[(X.data != 1) & ~np.isnan(X.data)], minlength=X.shape[1])
    return [None if n else BINARY for n in n_not_bits]
