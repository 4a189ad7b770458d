"""Training rows, scaled and stored for the solver."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Ints, Matrix
from pcc_bench.errors import InputError
from pcc_bench.linear.kernels import sparse_product

Loss = Literal["logistic", "squared_hinge"]

_DENSE = 0.25  # with a greater share of its cells filled, a matrix multiplies faster as an array
_FEW = 50  # so many numeric columns are measurements, however often they are 0
_FARTHEST = 6.0  # standard deviations
_LARGEST_UNSCALED = 1e12  # float32 must hold sums of squares


@dataclass(frozen=True, eq=False)
class Scaling:
    """What is done to a row before it meets the weights.

    Measurements are standardised. Marks (0/1 columns and counts, mostly 0) get idf weights, and
    those of a row are brought towards unit length. Either kind then has a squared length of about 1
    a row, as a text's TF-IDF has, so one C suits a table that mixes them.
    """

    factors: Array  # by column; 0 for those that are centred
    is_mark: Array
    centred: Ints  # the columns that the next four describe
    means: Floats  # these stand in for missing values
    centres: Floats
    gains: Floats
    limits: Floats  # after scaling

    @classmethod
    def fit(cls, X: Matrix, weights: Floats, scale: bool, as_is: Array) -> Self:
        def totals(of_cells: Callable[[Array], Array]) -> Floats:
            return np.asarray(weights @ _with_cells(X, of_cells(_cells(X))), float)

        X, total = _tidy(X), weights.sum()
        if not scale:
            is_holed = totals(np.isnan) > 0
            means, _ = _moments(as_array(X[:, is_holed]), weights)
            ones, holed = np.ones(len(means)), np.flatnonzero(is_holed)
            return cls(1.0 - is_holed, as_is & False, holed, means, 0 * ones, ones, 1e30 * ones)
        filled = totals(lambda cells: np.abs(cells) > 0)
        is_numeric = ~as_is & (totals(lambda cells: (np.abs(cells) > 0) & (cells != 1)) > 0)
        is_full = ~as_is & (filled > total / 2)
        is_measured = is_numeric & (is_full | (is_numeric.sum() <= _FEW))
        is_mark = ~as_is & ~is_measured & (filled > 0)

        # What is marked in a 0/1 column that is mostly 1 is the 0, so it too must be centred.
        centred = np.flatnonzero(is_measured | is_full)
        marked = np.where(is_full, np.maximum(total - filled, 0), filled)[is_mark]
        idf = (1 + np.log((1 + total) / (1 + marked))) * (marked > 1e-9 * total)
        typical = totals(lambda cells: np.fmax(np.abs(cells), 0))[is_mark] / filled[is_mark]
        factors = as_is.astype(float)
        factors[is_mark] = idf / typical / np.sqrt(idf**2 @ marked / total or 1)

        means, spreads = _moments(as_array(X[:, centred]), weights)
        varies = is_measured[centred] & (spreads > 0)
        root = np.sqrt(max(varies.sum(), 1))
        gains = np.divide(1, spreads * root, out=factors[centred], where=varies)
        limits = _FARTHEST * np.where(varies, 1 / root, gains)
        factors[centred] = 0
        return cls(factors, is_mark & ~is_full, centred, means, means, gains, limits)

    def apply(self, X: Matrix) -> Matrix:
        """Scaled rows without missing values: an array for an array, and CSR for a sparse X."""
        X, n = _tidy(X), X.shape[0]
        if not sparse.issparse(X):
            scaled = np.where(np.isnan(X), 0, X) * self.factors
            squares = (scaled[:, self.is_mark] ** 2).sum(axis=1, keepdims=True)
            scaled[:, self.is_mark] *= _shrinkage(squares)
            scaled[:, self.centred] = self._standardised(X[:, self.centred])
            return scaled
        cells = self.factors[X.indices]
        cells *= np.where(np.isnan(X.data), 0, X.data)
        if (marks := np.flatnonzero(self.is_mark[X.indices])).size:
            rows = np.searchsorted(X.indptr, marks, "right") - 1
            cells[marks] *= _shrinkage(np.bincount(rows, cells[marks] ** 2, n))[rows]
        if not (m := len(self.centred)):
            return _with_cells(X, cells)
        measurements = self._standardised(X[:, self.centred].toarray()).ravel()
        places = np.tile(self.centred, n), np.arange(n + 1) * m
        return _with_cells(X, cells) + sparse.csr_matrix((measurements, *places), X.shape)

    def _standardised(self, values: Array) -> Floats:
        values = np.where(np.isnan(values), self.means, values)
        return np.clip((values - self.centres) * self.gains, -self.limits, self.limits)


def _shrinkage(squared_lengths: Array) -> Array:
    """Half way to unit length: that evens out long and short rows, and a count still tells."""
    return np.asarray(np.sqrt(2 / (squared_lengths + 1)))


def _moments(values: Array, weights: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, over its known values."""
    known = ~np.isnan(values)
    counts = np.maximum(weights @ known, 1e-300)
    means = weights @ np.where(known, values, 0) / counts
    spreads = np.sqrt(weights @ np.where(known, values - means, 0) ** 2 / counts)
    return means, np.where(spreads > 1e-12 * np.abs(means), spreads, 0)  # less is rounding


def _tidy(X: Matrix) -> Matrix:
    """An array, or CSR that has each cell once."""
    if not sparse.issparse(X):
        return np.asarray(X, float)
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _cells(X: Matrix) -> Array:
    return np.asarray(X.data if sparse.issparse(X) else X)


def _with_cells(X: Matrix, cells: Array) -> Matrix:
    return sparse.csr_matrix((cells, X.indices, X.indptr), X.shape) if sparse.issparse(X) else cells


def as_array(X: Matrix) -> Array:
    return np.asarray(X.toarray() if sparse.issparse(X) else X)


def compressed(X: Matrix) -> Matrix:
    """As float32 CSR. From an array, this is several times as fast as scipy's own way."""
    if not sparse.issparse(X):
        places = np.divmod(np.flatnonzero(X != 0), max(X.shape[1], 1))
        X = sparse.coo_matrix((X[places], places), X.shape)
    return sparse.csr_matrix(X, dtype=np.float32)


class Operand:
    """A matrix in the form that multiplies fastest, whichever form it came in."""

    def __init__(self, X: Matrix) -> None:
        n, self.count = X.shape
        self.is_dense = np.count_nonzero(_cells(X)) > _DENSE * n * self.count
        self.shift = np.zeros(self.count)  # taken off, so that float32 keeps the digits that vary
        if self.is_dense:
            X = np.ascontiguousarray(as_array(X), float)
            self.shift = X.mean(axis=0)
            self.rows = (X - self.shift).astype(np.float32)
            self.columns = self.rows.T
        else:
            self.rows = compressed(X)
            self.columns = self.rows.T.tocsr()
        if np.abs(_cells(self.rows)).max(initial=0) > _LARGEST_UNSCALED:
            raise InputError(
                f"the linear learner takes values beyond {_LARGEST_UNSCALED:g} only if it may "
                "scale them: set `scale` to true."
            )
        self.squares = _with_cells(self.columns, _cells(self.columns) ** 2)
        share = np.full(n, 1 / n, np.float32)
        self.means, self.mean_squares = self.columns @ share, self.squares @ share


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
