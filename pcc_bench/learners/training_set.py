"""The rows that a method is fitted on."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from pcc_bench.arrays import Array, Bits, Floats, Ints, Matrix
from pcc_bench.data.dataset import Dataset, Task
from pcc_bench.data.folds import Fold, inner_folds
from pcc_bench.features.encoder import Encoder, Form
from pcc_bench.tree.columns import checked_weights

T = TypeVar("T")


class Memo:
    """Values that are made once. Python 3.11's `cached_property` has one lock for all objects."""

    def __init__(self, values: dict[Hashable, Any] | None = None) -> None:
        self._values, self._lock = values or {}, threading.RLock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._values:
                self._values[key] = make()
            value: T = self._values[key]
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._values,)


@dataclass(eq=False)
class TrainingSet:
    """Features, with a row of `Y` for each: bits for labels, and floats for numeric targets.

    `X` is a Table until it is `encoded`. A row of weight w counts as w rows, so 0 as none.
    """

    X: Matrix
    Y: Array
    n_values: Ints  # as an Encoder's
    groups: Ints | None = None  # rows of one group stay together in inner folds
    _: KW_ONLY
    weights: Floats | None = None
    known: Array | None = None  # which cells of `Y` are; the others hold 0
    label_names: tuple[str, ...] = ()
    memo: Memo = field(default_factory=Memo, init=False)
    feature_memo: Memo = field(default_factory=Memo, init=False)  # for what does not rest on Y

    def __post_init__(self) -> None:
        Y, n_rows, self.n_values = self.Y, self.X.shape[0], np.asarray(self.n_values)
        if Y.ndim != 2 or len(Y) != n_rows or Y.size == 0:
            raise ValueError(f"Y has shape {Y.shape}; it needs labels for {n_rows} rows.")
        if self.weights is not None:
            self.weights = checked_weights(self.weights, n_rows)
            if not self.weights.all():
                vars(self).update(vars(self.take(np.flatnonzero(self.weights))))

    @classmethod
    def of(cls, table: Any, truth: Array, task: Task, **others: Any) -> Self:
        """NaN in `truth` is an unknown label or target."""
        is_unknown = np.isnan(truth) if truth.dtype.kind == "f" else np.zeros(0, bool)
        known = ~is_unknown if is_unknown.any() else None
        Y = truth if known is None else np.where(known, truth, 0)
        Y = Y.astype(float if task == "regression" else np.uint8, copy=False)
        return cls(table, Y, np.zeros(table.shape[1], np.int32), known=known, **others)

    @classmethod
    def of_dataset(cls, dataset: Dataset, test_rows: Ints | None) -> Self:
        """All rows but these."""
        others = {"groups": dataset.groups, "label_names": dataset.label_names}
        whole = cls.of(dataset.table, dataset.Y, dataset.task, **others)
        rows = np.arange(len(dataset.Y))
        return whole if test_rows is None else whole.take(np.delete(rows, test_rows))

    @property
    def is_numeric(self) -> bool:
        return self.Y.dtype.kind == "f"

    @property
    def truth(self) -> Array:
        """`Y` as the measures take it."""
        return self.Y if self.known is None else np.where(self.known, self.Y, np.nan)

    @property
    def means(self) -> Floats:
        """Of each label's known values."""
        counts = len(self.Y) if self.known is None else np.maximum(self.known.sum(axis=0), 1)
        return np.asarray(self.Y.sum(axis=0) / counts)

    @property
    def targets(self) -> Array:
        """`Y` by label, then row."""
        by_label = np.transpose if self.is_numeric else _by_label
        return self.memo.get("targets", lambda: np.ascontiguousarray(by_label(self.Y)))

    def encoded(self, form: Form, *, keep_storage: bool = False) -> tuple[Encoder, Self]:
        encoder, X = Encoder.fit(self.X, form, keep_storage=keep_storage)
        return encoder, replace(self, X=X, n_values=encoder.n_values)

    def random_folds(self, n_folds: int, seed: int) -> list[Fold]:
        """Not stratified, which takes long with many labels."""
        return inner_folds(np.empty((len(self.Y), 0)), n_folds, seed, self.groups)

    def take(self, rows: Array) -> Self:
        by_row = {name: getattr(self, name) for name in ("X", "Y", "groups", "weights", "known")}
        return replace(self, **{name: v[rows] for name, v in by_row.items() if v is not None})

    def with_labels(self, Y: Array) -> Self:
        """Other labels for the same features, which are still prepared only once."""
        other = replace(self, Y=Y)
        other.feature_memo = self.feature_memo
        return other


def _by_label(Y: Array) -> Bits:
    """Most labels are 0, so writing the others is several times as fast as a transposed copy."""
    rows, labels = np.divmod(np.flatnonzero(Y != 0), Y.shape[1])
    if (Y[rows, labels] != 1).any():
        raise ValueError("Y must hold only 0 and 1.")
    targets = np.zeros(Y.shape[::-1], np.uint8)
    targets[labels, rows] = 1
    return targets
