"""Weka's Euclidean distance on mixed columns with gaps (docs/methods.md, "ML-kNN").

It is estimated for many pairs at once by a product of matrices in single precision, with a bound
on the error, and computed exactly for the few pairs that the estimate cannot put in order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from pcc_bench.arrays import Array, Floats, Ints, Matrix, dense, has_missing_values

_SPARSE_BELOW = 0.1  # the share of non-zero cells under which a sparse product is the faster
_PAIRS_AT_ONCE = 256
_LARGEST = 1e15  # of an estimate's terms, so that their products stay finite


@dataclass(frozen=True, eq=False)
class Distance:
    """To the training rows `X`. A column of two nominal values acts as a numeric one."""

    X: Matrix
    low: Floats
    span: Floats  # infinite for a column that has no range, which is then always 0
    is_wide: Array  # nominal, with over two values

    @classmethod
    def to_rows(cls, X: Matrix, n_values: Ints) -> Self:
        n_filled = X.nnz if sparse.issparse(X) else np.count_nonzero(X)
        X = _stored(X, n_filled < _SPARSE_BELOW * X.shape[0] * X.shape[1])
        low, high = _ranges(X)
        low, high = np.where(n_values > 0, 0, low), np.where(n_values > 0, 1, high)
        return cls(X, np.nan_to_num(low), np.where(high > low, high - low, np.inf), n_values > 2)

    def like_training(self, X: Matrix) -> Matrix:
        return _stored(X, sparse.issparse(self.X))

    def exact(self, queries: Matrix, asking: Ints, rows: Ints) -> Floats:
        """The squared distance from each `queries[asking[i]]` to `X[rows[i]]`."""
        squares = np.empty(len(rows))
        for start in range(0, len(rows), _PAIRS_AT_ONCE):
            pairs = slice(start, start + _PAIRS_AT_ONCE)
            u, v = queries[asking[pairs]], self.X[rows[pairs]]
            columns: Any = np.s_[:]
            if sparse.issparse(u):
                columns = np.union1d(u.indices, v.indices)
                u, v = u[:, columns].toarray(), v[:, columns].toarray()
            squares[pairs] = self._squares(u, v, columns)
        return squares

    def scaled(self, values: Floats, columns: Any) -> Floats:
        return np.asarray((values - self.low[columns]) / self.span[columns])

    def _squares(self, u: Floats, v: Floats, columns: Any) -> Floats:
        zu, zv = self.scaled(u, columns), self.scaled(v, columns)
        differences = zu - zv
        if (has_gap := np.isnan(differences)).any():
            known = np.fmax(zu[has_gap], zv[has_gap])
            differences[has_gap] = np.nan_to_num(np.maximum(known, 1 - known), nan=1.0)
        terms = np.square(np.where(self.is_wide[columns], u != v, differences))
        # From left to right: the order of addition decides which distances are equal.
        return terms.cumsum(axis=1)[:, -1] if terms.size else np.zeros(len(u))


class Estimates:
    """Squared distances, each less an amount that depends on its query alone.

    With w a scaled value (0 in a gap), m = 1 in a gap, and h what a value adds when it meets a
    gap, a column's term for the rows u and v is  wu² + wv² − 2·wu·wv + mu·hv + mv·hu.
    """

    def __init__(self, distance: Distance, queries: Matrix) -> None:
        self._distance, X = distance, distance.X
        self._is_sparse = sparse.issparse(X)
        self._gappy = np.union1d(_columns_with_gaps(X), _columns_with_gaps(queries))
        self._gappy = self._gappy[~distance.is_wide[self._gappy]]
        # A zero cell's h is taken out of the product, so that sparse rows stay sparse.
        self._zeros_h = self._is_sparse * _against_gap(distance.scaled(np.zeros(1), np.s_[:]))
        w, m, h = self._terms(X)
        w_squared = _squared_lengths(w)
        own = w_squared + m @ self._zeros_h[self._gappy]
        self._rows = _joined([-2 * w, own[:, None], m, h])
        self._codes = dense(X[:, distance.is_wide]).T
        self._longest = np.sqrt((4 * w_squared + _squared_lengths(m) + _squared_lengths(h)).max())
        self._largest_own = np.abs(own).max() + len(self._codes)
        self._is_whole = all(map(_is_in_halves, (own, w, h)))  # single precision is then exact
        n_terms = np.diff(self._rows.indptr).max() if self._is_sparse else self._rows.shape[1]
        self._rounding = (n_terms + len(self._codes) + 4) * np.finfo(np.float32).eps

    def of(self, queries: Matrix) -> tuple[Array, Floats]:
        """A row for each training row and a column for each query, and each column's error."""
        w, m, h = self._terms(queries)
        asking = _joined([w, np.ones((w.shape[0], 1)), h, m])
        estimates = self._rows @ (asking.T.toarray(order="C") if self._is_sparse else asking.T)
        codes = dense(queries[:, self._distance.is_wide]).T
        for theirs, ours in zip(self._codes, codes, strict=True):
            estimates += theirs[:, None] != ours
        length = np.sqrt(sum(map(_squared_lengths, (w, m, h))))
        size = length * self._longest + self._largest_own  # bounds the sum of the terms' sizes
        is_exact = self._is_whole and size.max() < 2**20 and all(map(_is_in_halves, (w, h)))
        return estimates, (size + 1e-8 * length**2) * (0.0 if is_exact else self._rounding)

    def _terms(self, X: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        """w for all columns, and m and h for those in which some row has a gap."""
        gappy, X_gappy = self._gappy, X[:, self._gappy]

        def h(values: Floats, places: Any) -> Floats:
            columns = gappy[places]
            known = _against_gap(self._distance.scaled(values, columns))
            added = np.where(np.isnan(values), 0.5, known - self._w(values, columns) ** 2)
            return np.asarray(added - self._zeros_h[columns]).clip(-_LARGEST, _LARGEST)

        gaps = _mapped(X_gappy, lambda values, _: np.isnan(values).astype(float))
        return _mapped(X, self._w), gaps, _mapped(X_gappy, h)

    def _w(self, values: Floats, columns: Any) -> Floats:
        """A sparse column is not shifted: that changes no difference."""
        distance = self._distance
        w = values / distance.span[columns] if self._is_sparse else distance.scaled(values, columns)
        w[np.isnan(w) | distance.is_wide[columns]] = 0
        return np.asarray(w.clip(-_LARGEST, _LARGEST, out=w))


def _against_gap(z: Floats) -> Floats:
    return np.asarray(np.maximum(z, 1 - z) ** 2)


def _stored(X: Matrix, as_sparse: bool) -> Matrix:
    return sparse.csr_array(X) if as_sparse else dense(X)


def _ranges(X: Matrix) -> tuple[Floats, Floats]:
    """Of the known values. NaN where there are none."""
    if not sparse.issparse(X):
        return np.fmin.reduce(X), np.fmax.reduce(X)
    has_zero = np.bincount(X.indices, minlength=X.shape[1]) < X.shape[0]
    low, high = np.tile(np.where(has_zero, 0.0, np.nan), (2, 1))
    np.fmin.at(low, X.indices, X.data)
    np.fmax.at(high, X.indices, X.data)
    return low, high


def _columns_with_gaps(X: Matrix) -> Ints:
    if not has_missing_values(X):
        return np.empty(0, np.int64)
    if sparse.issparse(X):
        return np.unique(X.indices[np.isnan(X.data)])
    return np.flatnonzero(np.isnan(X).any(axis=0))


def _mapped(X: Matrix, function: Callable[[Floats, Any], Floats]) -> Matrix:
    """`function` takes the stored values and their columns."""
    if sparse.issparse(X):
        return sparse.csr_array((function(X.data, X.indices), X.indices, X.indptr), X.shape)
    return function(X, np.s_[:])


def _joined(parts: list[Matrix]) -> Matrix:
    if sparse.issparse(parts[0]):
        return sparse.hstack([sparse.csr_array(part) for part in parts], "csr", np.float32)
    return np.hstack(parts, dtype=np.float32)


def _squared_lengths(X: Matrix) -> Floats:
    return np.asarray((X * X).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X))


def _is_in_halves(X: Matrix) -> bool:
    doubled = 2 * (X.data if sparse.issparse(X) else X)
    return bool((doubled == np.rint(doubled)).all())
