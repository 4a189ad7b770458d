"""The measures that judge predicted labels, from their counts of right and wrong cells."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints
from pcc_bench.measures.catalog import Convention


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
        counts = getattr(self, SET_MEASURES[name][0])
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


def apply_rule(name: str, convention: Convention, counts: Counts) -> Floats:
    values = SET_MEASURES[name][1](counts)
    if convention == "mulan":
        return values
    # The rules that have a second convention differ in just this case.
    return np.where(counts.tp + counts.fp + counts.fn == 0, 0.0, values)


def _positive_cells(matrix: Array) -> tuple[Ints, Ints]:
    """As `np.nonzero`, which is ten times slower on a matrix than on a flat array of booleans."""
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        columns, rows = _positive_cells(matrix.T)
        return rows, columns
    return np.divmod(np.flatnonzero(matrix != 0), matrix.shape[1])


def _ratio(part: Ints, whole: Ints, if_empty: Array | float) -> Floats:
    return np.where(whole > 0, part / np.maximum(whole, 1), if_empty)


def _precision(c: Counts) -> Floats:
    return _ratio(c.tp, c.tp + c.fp, if_empty=c.fn == 0)


def _recall(c: Counts) -> Floats:
    return _ratio(c.tp, c.tp + c.fn, if_empty=c.fp == 0)


def _specificity(c: Counts) -> Floats:
    return _ratio(c.tn, c.tn + c.fp, if_empty=c.fn == 0)


def _f1(c: Counts, if_empty: float = 1.0) -> Floats:
    return _ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn, if_empty)


def _f1_zero(c: Counts) -> Floats:
    return _f1(c, if_empty=0.0)


def _jaccard(c: Counts) -> Floats:
    return _ratio(c.tp, c.tp + c.fp + c.fn, if_empty=1.0)


def _error_rate(c: Counts) -> Floats:
    return _ratio(c.fp + c.fn, c.tp + c.fp + c.fn + c.tn, if_empty=0.0)


def _is_exact(c: Counts) -> Floats:
    return np.where(c.fp + c.fn == 0, 1.0, 0.0)


# Each measure is the mean of a rule over the rows, over the labels, or on the pooled counts.
SET_MEASURES: dict[str, tuple[str, Callable[[Counts], Floats]]] = {
    "hamming_loss": ("pooled", _error_rate),
    "subset_accuracy": ("rows", _is_exact),
    "example_precision": ("rows", _precision),
    "example_recall": ("rows", _recall),
    "example_f1": ("rows", _f1),
    "example_f1_zero": ("rows", _f1_zero),
    "example_jaccard": ("rows", _jaccard),
    "example_specificity": ("rows", _specificity),
    "micro_precision": ("pooled", _precision),
    "micro_recall": ("pooled", _recall),
    "micro_f1": ("pooled", _f1),
    "micro_specificity": ("pooled", _specificity),
    "macro_precision": ("labels", _precision),
    "macro_recall": ("labels", _recall),
    "macro_f1": ("labels", _f1),
    "macro_f1_zero": ("labels", _f1_zero),
    "macro_specificity": ("labels", _specificity),
}
