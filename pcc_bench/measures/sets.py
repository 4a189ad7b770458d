"""The measures of a multi-label prediction, under Mulan's conventions (docs/measures.md)."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Bits, Floats, Ints
from pcc_bench.measures.rankings import RANKING_MEASURES, Rankings


def evaluate(Y_true: Bits, labels: Bits, scores: Floats, names: Iterable[str]) -> dict[str, float]:
    """The named measures of (rows, labels) matrices. One that is undefined is NaN."""
    if not Y_true.shape == labels.shape == scores.shape:
        raise ValueError(
            f"The true labels have shape {Y_true.shape}, but the predicted labels have "
            f"{labels.shape} and the scores {scores.shape}."
        )
    confusion, rankings = _Confusion(Y_true, labels), Rankings(Y_true, scores)

    def measure(name: str) -> float:
        if name in RANKING_MEASURES:
            return RANKING_MEASURES[name](rankings) if rankings.defined else np.nan
        scope, rule = _SET_MEASURES[name]
        return float(rule(getattr(confusion, scope)).mean())

    return {name: measure(name) for name in names}


class _Counts(NamedTuple):
    """A confusion matrix for each row, for each label, or one for all cells."""

    tp: Ints
    fp: Ints
    fn: Ints
    tn: Ints


class _Confusion:
    """Counts from the positive cells alone, which are few."""

    def __init__(self, Y_true: Bits, labels: Bits) -> None:
        self._shape = Y_true.shape
        self._true, self._predicted = _positive_cells(Y_true), _positive_cells(labels)
        self._found = labels[self._true] != 0

    @cached_property
    def rows(self) -> _Counts:
        return self._counts(axis=0)

    @cached_property
    def labels(self) -> _Counts:
        return self._counts(axis=1)

    @cached_property
    def pooled(self) -> _Counts:
        return _Counts(*(count.sum(keepdims=True) for count in self.labels))

    def _counts(self, axis: int) -> _Counts:
        groups, cells = self._shape[axis], self._shape[1 - axis]
        tp = np.bincount(self._true[axis][self._found], minlength=groups)
        fp = np.bincount(self._predicted[axis], minlength=groups) - tp
        fn = np.bincount(self._true[axis], minlength=groups) - tp
        return _Counts(tp, fp, fn, cells - tp - fp - fn)


def _positive_cells(matrix: Array) -> tuple[Ints, Ints]:
    """As `np.nonzero`, which is ten times slower on a matrix than on a flat array of booleans."""
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        columns, rows = _positive_cells(matrix.T)
        return rows, columns
    return np.divmod(np.flatnonzero(matrix != 0), matrix.shape[1])


def _ratio(part: Ints, whole: Ints, if_empty: Array | float) -> Floats:
    return np.where(whole > 0, part / np.maximum(whole, 1), if_empty)


def _precision(c: _Counts) -> Floats:
    return _ratio(c.tp, c.tp + c.fp, if_empty=c.fn == 0)


def _recall(c: _Counts) -> Floats:
    return _ratio(c.tp, c.tp + c.fn, if_empty=c.fp == 0)


def _specificity(c: _Counts) -> Floats:
    return _ratio(c.tn, c.tn + c.fp, if_empty=c.fn == 0)


def _f1(c: _Counts, if_empty: float = 1.0) -> Floats:
    return _ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn, if_empty)


def _f1_zero(c: _Counts) -> Floats:
    return _f1(c, if_empty=0.0)


def _jaccard(c: _Counts) -> Floats:
    return _ratio(c.tp, c.tp + c.fp + c.fn, if_empty=1.0)


def _error_rate(c: _Counts) -> Floats:
    return _ratio(c.fp + c.fn, c.tp + c.fp + c.fn + c.tn, if_empty=0.0)


def _is_exact(c: _Counts) -> Floats:
    return np.where(c.fp + c.fn == 0, 1.0, 0.0)


# Each measure is the mean of a rule over the rows, over the labels, or on the pooled counts.
_SET_MEASURES: dict[str, tuple[str, Callable[[_Counts], Floats]]] = {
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
