"""One view of a feature matrix for kernels, whether it is dense or sparse."""

from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Matrix
from pcc_bench.jit import inline, inner


class FeatureMatrix(NamedTuple):
    """A dense matrix, or the arrays of a CSR one; the form that is not in use is empty."""

    n_rows: int
    n_features: int
    is_sparse: bool
    dense: Floats
    row_start: Array
    column: Array
    value: Floats

    @classmethod
    def of(cls, X: Matrix) -> "FeatureMatrix":
        n_rows, n_features = map(int, X.shape)
        if isinstance(X, np.ndarray):
            no_rows = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)
            return cls(n_rows, n_features, False, _plain(X, np.float64), *no_rows)
        X = X.tocsr()
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        csr = _plain(X.indptr, np.int64), _plain(X.indices, np.int32), _plain(X.data, np.float64)
        return cls(n_rows, n_features, True, np.empty((0, 0)), *csr)


def _plain(array: Array, dtype: type) -> Array:
    """Any other layout, even a read-only one, would have numba compile everything again."""
    return np.require(array, dtype, ["C", "W", "A", "E"])


@inner
def cell(matrix: FeatureMatrix, row: int, column: int) -> float:
    if not matrix.is_sparse:
        return float(matrix.dense[row, column])
    at = matrix.row_start[row]
    length = matrix.row_start[row + 1] - at
    while length > 1:  # a binary search without a branch to mispredict
        half = length >> 1
        at += half if matrix.column[np.uint64(at + half)] <= column else 0
        length -= half
    return float(matrix.value[at]) if length and matrix.column[at] == column else 0.0


@inline
def load_row(matrix: FeatureMatrix, row: int, values: Floats) -> None:
    """Write a row into `values`, which holds the row before it, or zeros for row 0."""
    if not matrix.is_sparse:
        for column in range(matrix.n_features):
            values[column] = matrix.dense[row, column]
        return
    for at in range(matrix.row_start[max(row - 1, 0)], matrix.row_start[row]):
        values[matrix.column[at]] = 0.0
    for at in range(matrix.row_start[row], matrix.row_start[row + 1]):
        values[matrix.column[at]] = matrix.value[at]
