"""Training rows, scaled and stored for the solver."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Ints, Matrix
from pcc_bench.linear.kernels import sparse_product

Loss = Literal["logistic", "squared_hinge"]

_DENSE = 0.25  # with more than this share of its cells filled, a matrix multiplies faster as an array
_FEW = 50  # so many numeric columns are measurements, however often they are 0
_FARTHEST = 6.0  # standard deviations


@dataclass(frozen=True, eq=False)
class Scaling:
    """What is done to a row before it meets the weights.

    Measurements are standardised. Marks (0/1 columns and counts) get idf weights, and those of a
    row are brought towards unit length. Either kind then has a squared length of about 1 a row, as
    a text's TF-IDF has, so one C suits a table that mixes them.
    """

    factors: Floats  # by column; 0 for a measurement
    is_mark: Array
    measured: Ints  # the columns of the measurements, which the next three describe
    means: Floats  # these stand in for missing values
    centres: Floats
    spreads: Floats
    limit: float  # of a scaled measurement

    @classmethod
    def fit(cls, X: Matrix, weights: Floats, scale: bool, as_is: Array) -> Self:
        X = _csr(X)
        cell_weights = np.repeat(weights, np.diff(X.indptr))

        def totals(values: Array) -> Floats:
            return np.bincount(X.indices, cell_weights * values, X.shape[1]).astype(float)

        values, total = np.nan_to_num(X.data), weights.sum()
        if not scale:
            measured = np.flatnonzero(totals(np.isnan(X.data)))
            means, _ = _moments(X[:, measured].toarray(), weights)
            factors, ones = np.ones(X.shape[1]), np.ones(len(measured))
            factors[measured] = 0
            return cls(factors, np.zeros_like(as_is), measured, means, 0 * ones, ones, _LARGEST)
        filled = totals(values != 0)
        is_measured = ~as_is & (totals((values != 0) & (values != 1)) > 0)
        if is_measured.sum() > _FEW:
            is_measured &= filled > total / 2
        is_mark, measured = ~as_is & ~is_measured & (filled > 0), np.flatnonzero(is_measured)
        factors = as_is.astype(float)
        idf = 1 + np.log((1 + total) / (1 + filled[is_mark]))
        typical = totals(np.abs(values))[is_mark] / filled[is_mark]
        factors[is_mark] = idf / typical / np.sqrt(idf**2 @ filled[is_mark] / total)
        means, spreads = _moments(X[:, measured].toarray(), weights)
        root = np.sqrt(max(np.isfinite(spreads).sum(), 1))
        return cls(factors, is_mark, measured, means, means, spreads * root, _FARTHEST / root)

    def apply(self, X: Matrix) -> Matrix:
        """Scaled rows without missing values: an array for an array, and CSR for a sparse X."""
        if not sparse.issparse(X):
            X = np.asarray(X, float)
            scaled = np.where(np.isnan(X), 0, X) * self.factors
            marks = scaled[:, self.is_mark]
            scaled[:, self.is_mark] = marks * _shrinkage((marks**2).sum(axis=1))[:, None]
            scaled[:, self.measured] = self._standardised(X[:, self.measured])
            return scaled
        X, n = _csr(X), X.shape[0]
        values = np.where(np.isnan(X.data), 0, X.data) * self.factors[X.indices]
        if (marks := np.flatnonzero(self.is_mark[X.indices])).size:
            rows = np.repeat(np.arange(n), np.diff(X.indptr))[marks]
            values[marks] *= _shrinkage(np.bincount(rows, values[marks] ** 2, n))[rows]
        scaled = sparse.csr_matrix((values.astype(np.float32), X.indices, X.indptr), X.shape)
        if not (m := len(self.measured)):
            return scaled
        values = self._standardised(X[:, self.measured].toarray()).astype(np.float32).ravel()
        places = np.tile(self.measured, n), np.arange(n + 1) * m
        return scaled + sparse.csr_matrix((values, *places), X.shape)

    def _standardised(self, values: Array) -> Floats:
        values = np.where(np.isnan(values), self.means, values)
        return np.clip((values - self.centres) / self.spreads, -self.limit, self.limit)


_LARGEST = float(np.finfo(np.float32).max)


def _csr(X: Matrix) -> Matrix:
    X = sparse.csr_matrix(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _shrinkage(squared_lengths: Floats) -> Floats:
    return 1 / np.sqrt((squared_lengths + 1) / 2)


def _moments(values: Array, weights: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, which is infinite if the column is constant."""
    known = ~np.isnan(values)
    counts = np.maximum(weights @ known, 1e-300)
    means = weights @ np.where(known, values, 0) / counts
    spreads = np.sqrt(weights @ np.where(known, values - means, 0) ** 2 / counts)
    return means, np.where(spreads > 1e-12 * np.abs(means), spreads, np.inf)


class Operand:
    """A matrix in the form that multiplies fastest, whichever form it came in."""

    def __init__(self, X: Matrix) -> None:
        n, self.count = X.shape
        n_filled = np.count_nonzero(X.data if sparse.issparse(X) else X)
        self.is_dense = n_filled > _DENSE * n * self.count
        self.shift = np.zeros(self.count)  # taken off, so that float32 keeps the digits that vary
        if self.is_dense:
            X = X.toarray() if sparse.issparse(X) else X
            self.shift = X.mean(axis=0, dtype=float)
            self.rows = np.ascontiguousarray(X - self.shift, np.float32)
            self.columns = self.rows.T
            self.squares = self.columns**2
        else:
            self.rows = sparse.csr_matrix(X, dtype=np.float32)
            self.columns = self.rows.T.tocsr()
            self.squares = sparse.csr_matrix(self.columns)
            self.squares.data = self.columns.data**2


def multiply(matrix: Matrix, block: Array, out: Array) -> None:
    if isinstance(matrix, np.ndarray):
        np.matmul(matrix, block, out=out)
    elif block.shape[1] == 1:
        out[:] = matrix @ block
    else:
        sparse_product(matrix.indptr, matrix.indices, matrix.data, block, out)


@dataclass(frozen=True, eq=False)
class Design:
    """Rows that are prepared once for many solves."""

    scaling: Scaling
    X: Operand
    weights: Floats
    loss: Loss  # the one that suits these rows: text does better with the squared hinge

    @classmethod
    def of(
        cls,
        X: Matrix,
        weights: Array | None = None,
        *,
        scale: bool = True,
        as_is: Array | None = None,
    ) -> Self:
        """NaN is a missing value. `as_is` marks the columns that are weighted already."""
        weights = np.ones(X.shape[0]) if weights is None else np.asarray(weights, float)
        as_is = np.zeros(X.shape[1], bool) if as_is is None else np.asarray(as_is, bool)
        scaling = Scaling.fit(X, weights, scale, as_is)
        loss: Loss = "squared_hinge" if as_is.any() else "logistic"
        return cls(scaling, Operand(scaling.apply(X)), weights, loss)
