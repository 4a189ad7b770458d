"""Code all the nominal columns of a matrix at once."""

from collections.abc import Collection
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from pcc_bench.arrays import Array, Matrix

Values: TypeAlias = list[Any]

_FEW = 8  # each of these codes costs a pass over an array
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
    categories: dict[int, Values] = {}
    if nominal:
        chosen = column_mask(nominal, X.shape[1])
        occurs = _small_numbers(X)
        is_coded = chosen & ~occurs[:, _FEW]
        categories = _own_codes(occurs[:, :_FEW], is_coded, X.dtype)
        if (others := chosen & ~is_coded).any():
            X, found = _coded_by_hashing(X, others)
            categories |= found
    return CodedMatrix(X, list(map(categories.get, range(X.shape[1]))))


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


def column_mask(columns: Collection[int], width: int) -> Array:
    mask = np.zeros(width, bool)
    mask[list(columns)] = True
    return mask


def _small_numbers(X: Matrix) -> Array:
    """By column, whether it holds each of 0 to `_FEW` − 1, and last, any other number."""
    cells = X.data if sparse.issparse(X) else X
    with np.errstate(invalid="ignore"):
        small = np.minimum(cells.astype(np.uint8), _FEW)
    is_other = small != cells
    small[is_other] = np.where(np.isnan(cells[is_other]), _FEW + 1, _FEW)
    if sparse.issparse(X):
        keys = X.indices * np.int64(_FEW + 2) + small
        counts = np.bincount(keys, minlength=X.shape[1] * (_FEW + 2)).reshape(-1, _FEW + 2)
        counts[:, 0] = X.shape[0] - counts[:, 1:].sum(axis=1)
        return counts > 0
    occurs = np.zeros((X.shape[1], _FEW + 2), bool)
    for code in range(small.max() + 1):
        occurs[:, code] = (small == code).any(axis=0)
    return occurs


def _own_codes(occurs: Array, chosen: Array, kind: np.dtype) -> dict[int, Values]:
    """Small whole numbers serve as their own codes. Alike columns share one list."""
    patterns = (occurs[chosen] @ (1 << np.arange(_FEW))).tolist()
    numbers = np.arange(_FEW).astype(kind).tolist()
    values = {
        bits: [numbers[code] if bits >> code & 1 else None for code in range(bits.bit_length())]
        for bits in set(patterns)
    }
    return dict(
        zip(np.flatnonzero(chosen).tolist(), map(values.__getitem__, patterns), strict=True)
    )


def _coded_by_hashing(X: Matrix, chosen: Array) -> tuple[Matrix, dict[int, Values]]:
    places, columns, cells = _non_zero(X, chosen)
    has_zero = chosen & (np.bincount(columns, minlength=len(chosen)) < X.shape[0])
    places, columns, cells = (part[~np.isnan(cells)] for part in (places, columns, cells))
    which, distinct = pd.factorize(cells, sort=True)
    distinct = np.concatenate([np.zeros(1, X.dtype), distinct])
    # A key stands for a column and one of the distinct values.
    key_of_cell, found = pd.factorize(columns * len(distinct) + which + 1)
    keys = np.sort(np.concatenate([np.flatnonzero(has_zero) * len(distinct), found]))
    starts = keys.searchsorted(np.arange(len(chosen) + 1) * len(distinct))
    codes = (keys.searchsorted(found) - starts[found // len(distinct)])[key_of_cell]
    if (codes != cells).any():
        X = X.astype(np.float64) if sparse.issparse(X) else np.array(X, np.float64, order="C")
        (X.data if sparse.issparse(X) else X.ravel())[places] = codes
    values = distinct[keys % len(distinct)].tolist()
    return X, {j: values[starts[j] : starts[j + 1]] for j in np.flatnonzero(chosen).tolist()}


def _non_zero(X: Matrix, chosen: Array) -> tuple[Array, Array, Array]:
    """The chosen columns' cells: their places among the stored ones, their columns and values."""
    if sparse.issparse(X):
        places = np.flatnonzero(chosen.take(X.indices) & (X.data != 0))
        return places, X.indices[places].astype(np.int64), X.data[places]
    rows, columns = np.nonzero(X[:, chosen])
    columns = np.flatnonzero(chosen)[columns]
    return rows * X.shape[1] + columns, columns, X[rows, columns]
