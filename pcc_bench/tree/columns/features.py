"""The training rows, and the thresholds that their values allow."""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Ints, Matrix
from pcc_bench.jit import inner
from pcc_bench.tree.columns.entries import Entries, sorted_entries
from pcc_bench.tree.columns.team import Team
from pcc_bench.tree.matrix import FeatureMatrix, cell
from pcc_bench.tree.nodes import Node, set_test
from pcc_bench.tree.rules import EPSILON, at_most, exceeds

_SHORT_RUN = 256


class Features(NamedTuple):
    matrix: FeatureMatrix
    entries: Entries
    n_values: Array  # declared by each nominal column; 0 for a numeric one
    weights: Floats  # by row
    n_log_n: Floats  # n·log2(n) for every count of rows
    many_valued: Array  # by feature, in a tree that has no labels as inputs

    @classmethod
    def of(cls, X: Matrix, n_values: Ints, weights: Floats, team: Team) -> "Features":
        matrix, declared = FeatureMatrix.of(X), np.array(n_values, np.int32)
        if declared.shape != (matrix.n_features,):
            raise ValueError(f"X has {matrix.n_features} columns, n_values has {len(declared)}.")
        entries = sorted_entries(matrix, team)
        # Kernels index with nominal codes and check no bounds.
        for column in np.flatnonzero(
            (declared > 0) & (entries.summary["highest_code"] >= declared)
        ):
            highest = declared[column] - 1
            raise ValueError(f"nominal column {column} has a code outside 0..{highest}.")
        counts = np.arange(matrix.n_rows + 1.0)
        n_log_n = counts * np.log2(np.maximum(counts, 1))
        return cls(matrix, entries, declared, weights, n_log_n, many_valued(declared, weights))


def many_valued(n_values: Array, weights: Floats) -> Array:
    """Flag the columns whose gain is left out of the average; if that is all of them, none.

    The limit rises with the number of rows, and a row of weight 3 counts as three.
    """
    flags: Array = (n_values > 0) & (0.3 * np.ceil(weights).sum() - n_values <= EPSILON)
    return np.zeros_like(flags) if flags.all() else flags


@inner
def set_split(
    features: Features, node: Node, column: int, midpoint: float, first_child: int
) -> None:
    """Make `node` test `column`; `midpoint` matters only if that is numeric."""
    n_values = features.n_values[column] if column < features.matrix.n_features else 2
    if n_values:
        set_test(node, column, n_values, first_child, math.nan)
    else:
        set_test(node, column, 2, first_child, _threshold(features, column, midpoint))


@inner
def _threshold(features: Features, column: int, midpoint: float) -> float:
    """The largest training value that is not above the midpoint."""
    limit = midpoint + 2 * EPSILON
    largest = _largest_below(features, column, limit)
    lowest, lower = largest, _largest_below(features, column, largest)
    if at_most(largest, midpoint) and exceeds(largest, lower):
        return largest
    # Among values within the tolerance of each other, J48's choice depends on the row order. Only
    # the last run of such values matters, since any of them takes over from all below it.
    while lower > -math.inf and not (at_most(lowest, midpoint) and exceeds(lowest, lower)):
        lowest, lower = lower, _largest_below(features, column, lower)
    entries = features.entries
    first, end = _first_from(entries, column, lowest), _first_from(entries, column, limit)
    if end - first <= _SHORT_RUN and not lowest <= entries.default[column] < limit:
        return _choose_in_run(entries.row[first:end], entries.value[first:end], midpoint)
    threshold = -math.inf
    for row in range(features.matrix.n_rows):
        value = cell(features.matrix, row, column)
        if exceeds(value, threshold) and at_most(value, midpoint):
            threshold = value
    return threshold


@inner
def _choose_in_run(rows: Array, values: Floats, midpoint: float) -> float:
    """Let the earliest row that beats the threshold take over, until none does."""
    threshold = -math.inf
    while True:
        earliest = -1
        for i in range(len(rows)):
            can_take_over = exceeds(values[i], threshold) and at_most(values[i], midpoint)
            if can_take_over and (earliest < 0 or rows[i] < rows[earliest]):
                earliest = i
        if earliest < 0:
            return threshold
        threshold = values[earliest]


@inner
def _first_from(entries: Entries, column: int, limit: float) -> int:
    """The column's first entry that is not below `limit`."""
    low, high = entries.start[column], entries.start[column + 1]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if entries.value[middle] < limit else (low, middle)
    return int(low)


@inner
def _largest_below(features: Features, column: int, limit: float) -> float:
    entries = features.entries
    start, end = entries.start[column], entries.start[column + 1]
    at = _first_from(entries, column, limit)
    largest: float = entries.value[at - 1] if at > start else -math.inf
    if end - start < features.matrix.n_rows and largest < entries.default[column] < limit:
        largest = entries.default[column]
    return largest
