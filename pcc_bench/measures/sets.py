"""The measures that judge predicted labels, from their counts of right and wrong cells."""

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
        self._by_scope: dict[str, Counts] = {}

    def values(self, name: str, convention: Convention) -> Floats:
        """What a measure averages: a value for each row, for each label, or one.

        It is NaN where no cell is known.
        """
        counts = self.counts(scope_of(name))
        values = apply_rule(name, convention, counts)
        return values if self._known is None else np.where(sum(counts), values, np.nan)

    def counts(self, scope: str) -> Counts:
        if scope == "pooled":
            return Counts(*(count.sum(keepdims=True) for count in self.counts("labels")))
        if scope not in self._by_scope:
            self._by_scope[scope] = self._counts(axis=0 if scope == "rows" else 1)
        return self._by_scope[scope]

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
            return _ratio(fp + fn, tp + fp + fn + tn)
        case "accuracy":
            return np.where(fp + fn == 0, 1.0, 0.0)
        case "specificity":
            return np.where(tn + fp + fn == 0, 1.0, _ratio(tn, tn + fp))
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
    return np.where(tp + fp + fn == 0, if_empty, _ratio(part, whole))


def _ratio(part: Ints, whole: Ints) -> Floats:
    return part / np.maximum(whole, 1)


def _positive_cells(matrix: Array) -> tuple[Ints, Ints]:
    """As `np.nonzero`, which is ten times slower on a matrix than on a flat array of booleans."""
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        columns, rows = _positive_cells(matrix.T)
        return rows, columns
    return np.divmod(np.flatnonzero(matrix != 0), matrix.shape[1])
