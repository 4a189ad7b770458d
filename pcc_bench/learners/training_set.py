"""The rows that a method is fitted on."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from pcc_bench.arrays import Array, Bits, Floats, Ints, Matrix
from pcc_bench.learners.encoding import encode_features
from pcc_bench.tree.columns import Columns, checked_weights, prepare_columns
from pcc_bench.tree.team import ALONE, Team

T = TypeVar("T")


class Memo:
    """Values that are made once. Python 3.11's `cached_property` has one lock for all objects."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._values:
                self._values[key] = make()
            value: T = self._values[key]
        return value


class TrainingSet:
    """Features, with a row of `Y` for each. `n_values` is 0 for a numeric column.

    A row of weight w counts as w rows, so those of weight 0 are left out.
    """

    def __init__(
        self,
        X: Matrix,
        Y: Array,
        n_values: Ints,
        groups: Ints | None = None,
        *,
        weights: Floats | None = None,
    ) -> None:
        if Y.ndim != 2 or len(Y) != X.shape[0] or Y.size == 0:
            raise ValueError(f"Y has shape {Y.shape}; it needs labels for {X.shape[0]} rows.")
        weights = None if weights is None else checked_weights(weights, len(Y))
        if weights is not None and not weights.all():
            rows = np.flatnonzero(weights)
            X, Y, groups, weights = X[rows], Y[rows], _part(groups, rows), weights[rows]
        self.weights = weights
        self.X, self.Y, self.n_values = X, Y, np.asarray(n_values)
        self.groups = groups  # rows of one group stay together in inner folds
        self.memo = Memo()
        self.feature_memo = Memo()  # for what does not depend on Y

    @property
    def columns(self) -> Columns:
        """The features sorted and coded for C4.5."""
        return self.prepare_columns(ALONE)

    def prepare_columns(self, team: Team) -> Columns:
        return self.feature_memo.get(
            "columns", lambda: prepare_columns(self.X, self.n_values, self.weights, team)
        )

    @property
    def encoded(self) -> Matrix:
        """The features as a scikit-learn learner takes them."""
        return self.feature_memo.get("encoded", lambda: encode_features(self.X, self.n_values))

    @property
    def targets(self) -> Bits:
        """Binary labels, by label and then row."""
        return self.memo.get("targets", lambda: _by_label(self.Y))

    def take(self, rows: Array) -> "TrainingSet":
        groups, weights = _part(self.groups, rows), _part(self.weights, rows)
        return TrainingSet(self.X[rows], self.Y[rows], self.n_values, groups, weights=weights)

    def with_labels(self, Y: Array) -> "TrainingSet":
        """Other labels for the same features, which are still prepared only once."""
        other = TrainingSet(self.X, Y, self.n_values, self.groups, weights=self.weights)
        other.feature_memo = self.feature_memo
        return other


def _part(by_row: Array | None, rows: Array) -> Array | None:
    return None if by_row is None else by_row[rows]


def _by_label(Y: Array) -> Bits:
    """Most labels are 0, so writing the others is several times as fast as a transposed copy."""
    rows, labels = np.divmod(np.flatnonzero(Y != 0), Y.shape[1])
    if (Y[rows, labels] != 1).any():
        raise ValueError("Y must hold only 0 and 1.")
    targets = np.zeros(Y.shape[::-1], np.uint8)
    targets[labels, rows] = 1
    return targets
