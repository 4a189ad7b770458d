"""Code all the nominal columns of a matrix at once."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Array, Matrix

Values: TypeAlias = list[Any]
# The coded matrix, all columns' values end to end, and where each column's start.
_Found: TypeAlias = tuple[Matrix, Values, list[int]]

_FEW = 16
_MOSTLY_ZERO = 0.1  # the share of non-zero cells below which a CSR copy saves time


class CodedMatrix(NamedTuple):
    """An array or CSR matrix, in which a nominal cell is an index into its column's values.

    None among the values holds the place of a code that no cell has.
    """

    cells: Matrix
    categories: list[Values | None]  # None for a numeric column


def read_matrix(X: Matrix, nominal: Collection[int]) -> CodedMatrix:
    """Give the `nominal` columns of a matrix of numbers the values that they hold.

    A 0 keeps the code 0, so that a sparse matrix stays as sparse.
    """
    categories: list[Values | None] = [None] * X.shape[1]
    if nominal:
        chosen = _mask(nominal, X.shape[1])
        X, values, starts = _already_coded(X, chosen) or _coded_by_hashing(X, chosen)
        for column in nominal:
            categories[column] = values[starts[column] : starts[column + 1]]
    return CodedMatrix(X, categories)


def recoded(X: Matrix, new_codes: Mapping[int, Sequence[float]]) -> Matrix:
    """A copy in which code c of a column has become `new_codes[column][c]`. NaN stays NaN."""
    if not new_codes:
        return X
    columns = np.array(list(new_codes))
    table = np.array([*chain.from_iterable(new_codes.values()), np.nan])
    starts = np.zeros(X.shape[1], np.int64)
    starts[columns] = np.cumsum([0, *map(len, new_codes.values())])[:-1]

    def look_up(cells: Array, of_columns: Array) -> Array:
        return np.asarray(table[np.nan_to_num(starts[of_columns] + cells, nan=-1).astype(int)])

    X = X.astype(np.float64)
    if not sparse.issparse(X):
        X[:, columns] = look_up(X[:, columns], columns)
        return X
    filled = columns[table[starts[columns]] != 0]  # the cells left out get a code to store
    X = _with_every_cell(X, filled) if len(filled) else X
    places = np.flatnonzero(_mask(new_codes, X.shape[1]).take(X.indices))
    X.data[places] = look_up(X.data[places], X.indices[places])
    return X


def compacted(X: Matrix) -> Matrix:
    """A mostly zero array as CSR, several times quicker than scipy makes it."""
    if sparse.issparse(X):
        return X
    by_column = X.flags.f_contiguous
    lines = X.T if by_column else X
    is_filled = lines != 0
    if np.count_nonzero(is_filled) > _MOSTLY_ZERO * X.size:
        return X
    line, place = np.divmod(np.flatnonzero(is_filled), lines.shape[1])
    starts = line.searchsorted(np.arange(len(lines) + 1))
    matrix = sparse.csr_matrix((lines[line, place], place, starts), lines.shape)
    return matrix.T.tocsr() if by_column else matrix


def _mask(columns: Collection[int], width: int) -> Array:
    mask = np.zeros(width, bool)
    mask[list(columns)] = True
    return mask


def _already_coded(X: Matrix, chosen: Array) -> _Found | None:
    """Small whole numbers serve as their own codes, and then `X` need not be copied."""
    is_sparse = sparse.issparse(X)
    cells = X.data if is_sparse else X
    with np.errstate(invalid="ignore"):
        small = cells.astype(np.uint8)
    is_other = (small != cells) | (small >= _FEW)
    if is_other.any():
        is_nominal = chosen[X.indices] if is_sparse else chosen
        if (is_other & is_nominal & (cells == cells)).any():
            return None
        np.putmask(small, is_other, _FEW)
    occurs = np.zeros((len(chosen), _FEW + 1), bool)
    if is_sparse:
        counts = np.bincount(X.indices * np.int64(_FEW + 1) + small, minlength=occurs.size)
        counts = counts.reshape(occurs.shape)
        occurs[:, 0], occurs[:, 1:] = counts[:, 1:].sum(axis=1) < X.shape[0], counts[:, 1:] > 0
    else:
        for code in range(min(_FEW, small.max() + 1)):
            occurs[:, code] = (small == code).any(axis=0)
    occurs = occurs[:, :_FEW]
    lengths = np.where(occurs.any(axis=1), _FEW - occurs[:, ::-1].argmax(axis=1), 0)
    columns, codes = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
    values = codes.astype(X.dtype).astype(object)
    values[~occurs[columns, codes]] = None
    return X, values.tolist(), [0, *lengths.cumsum().tolist()]


def _coded_by_hashing(X: Matrix, chosen: Array) -> _Found:
    places, columns, cells = _non_zero(X, chosen)
    has_zero = chosen & (np.bincount(columns, minlength=len(chosen)) < X.shape[0])
    is_known = cells == cells
    which, distinct = pd.factorize(cells[is_known])
    distinct = np.concatenate([np.zeros(1, X.dtype), distinct])
    # A key stands for a column and one of the distinct values.
    key_of_cell, found = pd.factorize(columns[is_known] * len(distinct) + which + 1)
    keys = np.sort(np.concatenate([np.flatnonzero(has_zero) * len(distinct), found]))
    starts = keys.searchsorted(np.arange(len(chosen) + 1) * len(distinct))
    codes = keys.searchsorted(found) - starts[found // len(distinct)]
    X = X.astype(np.float64) if sparse.issparse(X) else np.array(X, np.float64, order="C")
    (X.data if sparse.issparse(X) else X.ravel())[places[is_known]] = codes[key_of_cell]
    return X, distinct[keys % len(distinct)].tolist(), starts.tolist()


def _non_zero(X: Matrix, chosen: Array) -> tuple[Array, Array, Array]:
    """The chosen columns' cells: their places among the stored ones, their columns and values."""
    if sparse.issparse(X):
        places = np.flatnonzero(chosen[X.indices] & (X.data != 0))
        return places, X.indices[places].astype(np.int64), X.data[places]
    places = np.flatnonzero(chosen & (X != 0))
    rows, columns = np.divmod(places, X.shape[1])
    return places, columns, X[rows, columns]


def _with_every_cell(X: Matrix, columns: Array) -> Matrix:
    """Store the zeros of these columns."""
    X, n_rows = X.tocoo(), X.shape[0]
    data = np.concatenate([X.data, np.zeros(n_rows * len(columns))])
    rows = np.concatenate([X.row, np.arange(n_rows).repeat(len(columns))])
    return sparse.csr_matrix((data, (rows, np.append(X.col, np.tile(columns, n_rows)))), X.shape)
