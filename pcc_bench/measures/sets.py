"""The measures that judge predicted labels, from their counts of right and wrong cells."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.measures.catalog import Convention

# A name is a scope and a rule. The first word says which counts the rule is averaged over.
_SCOPES = {"example": "rows", "subset": "rows", "macro": "labels"}


class Counts(NamedTuple):
    """A confusion matrix for each row, for each label, or one for all cells."""

    tp: Ints
    fp: Ints
    fn: Ints
    tn: Ints


class Confusion:
    """Counts from the positive cells alone, which are few. `truth` is 0 where it is not known."""

    def __init__(self, truth: Array, labels: Array, known: Array | None = None) -> None:
        self._shape, self._known = truth.shape, known
        if known is not None:
            labels = (labels != 0) & known
        self._true, self._predicted = _positive_cells(truth), _positive_cells(labels)
        self._found = labels[self._true] != 0

    def values(self, name: str, convention: Convention) -> Floats:
        """What a measure averages: a value for each row, for each label, or one.

        It is NaN where no cell is known.
        """
        counts = getattr(self, scope_of(name))
        values = apply_rule(name, convention, counts)
        return values if self._known is None else np.where(sum(counts), values, np.nan)

    @cached_property
    def rows(self) -> Counts:
        return self._counts(axis=0)

    @cached_property
    def labels(self) -> Counts:
        return self._counts(axis=1)

    @cached_property
    def pooled(self) -> Counts:
        return Counts(*(count.sum(keepdims=True) for count in self.labels))

    def _counts(self, axis: int) -> Counts:
        groups = self._shape[axis]
        cells = self._shape[1 - axis] if self._known is None else self._known.sum(axis=1 - axis)
        tp = np.bincount(self._true[axis][self._found], minlength=groups)
        fp = np.bincount(self._predicted[axis], minlength=groups) - tp
        fn = np.bincount(self._true[axis], minlength=groups) - tp
        return Counts(tp, fp, fn, cells - tp - fp - fn)


def scope_of(name: str) -> str:
    """Whether a measure takes the counts of the "rows", of the "labels", or the "pooled" ones."""
    return _SCOPES.get(name.partition("_")[0], "pooled")


def apply_rule(name: str, convention: Convention, counts: Counts) -> Floats:
    tp, fp, fn, tn = counts
    match rule := name.partition("_")[2]:
        case "loss":
            return np.asarray((fp + fn) / np.maximum(tp + fp + fn + tn, 1))
        case "accuracy":
            return np.where(fp + fn == 0, 1.0, 0.0)
        case "specificity":
            return np.where(tn + fp > 0, tn / np.maximum(tn + fp, 1), 1.0 * (fn == 0))
        case "precision":
            part, whole = tp, tp + fp
        case "recall":
            part, whole = tp, tp + fn
        case "jaccard":
            part, whole = tp, tp + fp + fn
        case "f1" | "f1_zero":
            part, whole = 2 * tp, 2 * tp + fp + fn
    # The conventions differ just where nothing is true and nothing is predicted.
    if_empty = float(convention == "mulan" and rule != "f1_zero")
    return np.where(tp + fp + fn == 0, if_empty, part / np.maximum(whole, 1))


def _positive_cells(matrix: Array) -> tuple[Ints, Ints]:
    """As `np.nonzero`, which is ten times slower on a matrix than on a flat array of booleans."""
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        columns, rows = _positive_cells(matrix.T)
        return rows, columns
    return np.divmod(np.flatnonzero(matrix != 0), matrix.shape[1])
