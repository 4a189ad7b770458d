"""Give all the nominal columns of a matrix other codes at once."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Matrix
from pcc_bench.estimators.inputs.codes import column_mask

# A column's new code for each old one, or a number to take from them all if none is 0.
Change: TypeAlias = Sequence[float] | int


def change_between(found: Sequence[Any], known: Sequence[Any]) -> Change:
    """From indices into `found` to those into `known`. 0 is no change; an unknown value is NaN."""
    code_of = {value: code for code, value in enumerate(known)}
    codes = {old: code_of.get(v, np.nan) for old, v in enumerate(found) if v is not None}
    shifts = {old - new for old, new in codes.items()}
    if len(shifts) == 1 and (shift := shifts.pop()) >= 0:
        return int(shift)
    return [codes.get(old, 0) for old in range(len(found))]


def recoded(X: Matrix, changes: Mapping[int, Change]) -> Matrix:
    """A copy, unless there is nothing to change. NaN stays NaN."""
    if not changes:
        return X
    X, shifts, tables = X.astype(np.float64), np.zeros(X.shape[1]), {}
    for column, change in changes.items():
        if isinstance(change, int):
            shifts[column] = change
        else:
            tables[column] = change
    if not sparse.issparse(X):
        X -= shifts
    elif shifts.any():
        X.data -= shifts.take(X.indices)
    return _looked_up(X, tables) if tables else X


def _looked_up(X: Matrix, tables: Mapping[int, Sequence[float]]) -> Matrix:
    columns = np.array(list(tables))
    codes = np.array([*chain.from_iterable(tables.values()), np.nan])
    starts = np.zeros(X.shape[1], np.int64)
    starts[columns] = np.cumsum([0, *map(len, tables.values())])[:-1]

    def look_up(cells: Array, of_columns: Array) -> Array:
        places = np.fmin(starts[of_columns] + cells, len(codes) - 1)  # NaN goes to the last
        return np.asarray(codes[places.astype(np.int64)])

    if not sparse.issparse(X):
        X[:, columns] = look_up(X[:, columns], columns)
        return X
    filled = columns[codes[starts[columns]] != 0]  # the cells left out get a code to store
    X = _with_every_cell(X, filled) if len(filled) else X
    places = np.flatnonzero(column_mask(tables, X.shape[1]).take(X.indices))
    X.data[places] = look_up(X.data[places], X.indices[places])
    return X


def _with_every_cell(X: Matrix, columns: Array) -> Matrix:
    """Store the zeros of these columns."""
    X, n_rows = X.tocoo(), X.shape[0]
    data = np.concatenate([X.data, np.zeros(n_rows * len(columns))])
    rows = np.concatenate([X.row, np.arange(n_rows).repeat(len(columns))])
    return sparse.csr_matrix((data, (rows, np.append(X.col, np.tile(columns, n_rows)))), X.shape)
