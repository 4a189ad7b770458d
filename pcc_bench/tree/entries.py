"""The features by column: the entries that differ from a column's default, sorted by value."""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Record
from pcc_bench.jit import inner, kernel
from pcc_bench.tree.matrix import FeatureMatrix
from pcc_bench.tree.sorting import sort_scratch, try_to_sort
from pcc_bench.tree.team import Team, cursors

SUMMARY = np.dtype(
    [
        ("known_end", np.int64),  # where the column's missing values start
        ("n_distinct", np.int64),  # among its known entries
        ("n_lower", np.int64),  # distinct values under the default
        ("highest_code", np.float64),  # infinite unless every value is a whole number from 0
    ]
)


class Entries(NamedTuple):
    """Column c has the entries `start[c]:start[c + 1]`; missing values come last."""

    default: Floats
    start: Array
    row: Array
    value: Floats
    summary: Array  # by column


def sorted_entries(matrix: FeatureMatrix, team: Team) -> Entries:
    default, counts = (
        np.zeros(matrix.n_features),
        np.zeros((team.size, matrix.n_features), np.int64),
    )
    copy, cells_before = _copy_sparse, matrix.row_start
    if not matrix.is_sparse:
        copy, cells_before = _copy_dense, matrix.n_features * np.arange(matrix.n_rows + 1)
        _find_majorities(matrix.dense, default, np.zeros_like(counts[0]))
    rows, values = np.empty(0, np.uint32), np.empty(0)

    def copy_rows(thread: int, first: int, end: int) -> None:
        copy(matrix, default, first, end, counts[thread], rows, values)

    team.share(copy_rows, cells_before, ns_each=0.5)
    start, counts = cursors(counts)
    rows, values = np.empty(start[-1], np.uint32), np.empty(start[-1])
    team.share(copy_rows, cells_before, ns_each=1.2)
    entries = Entries(default, start, rows, values, np.empty(matrix.n_features, SUMMARY))
    ns_each = 3 if matrix.is_sparse else 25  # sparse columns seldom have many values to sort
    team.share(lambda _, first, end: _sort_columns(entries, first, end), start, ns_each)
    return entries


@kernel
def _copy_sparse(
    matrix: FeatureMatrix,
    default: Floats,
    first: int,
    end: int,
    cursor: Array,
    rows: Array,
    values: Floats,
) -> None:
    """Copy some rows' entries to their columns. While `rows` is empty, only count them."""
    for row in range(first, end):
        for at in range(np.uint64(matrix.row_start[row]), np.uint64(matrix.row_start[row + 1])):
            if matrix.value[at] != 0:
                column = np.uint64(matrix.column[at])
                to = np.uint64(cursor[column])
                cursor[column] += 1
                if len(rows):
                    rows[to], values[to] = row, matrix.value[at]


@kernel
def _copy_dense(
    matrix: FeatureMatrix,
    default: Floats,
    first: int,
    end: int,
    cursor: Array,
    rows: Array,
    values: Floats,
) -> None:
    for row in range(first, end):
        cells = matrix.dense[row]
        for column in range(len(cells)):
            if len(rows) and cells[column] != default[column]:
                to = np.uint64(cursor[column])
                rows[to], values[to] = row, cells[column]
            cursor[column] += cells[column] != default[column]


@kernel
def _find_majorities(X: Floats, leader: Floats, lead: Array) -> None:
    """Boyer and Moore's vote. Any known value would do; the commonest leaves fewest entries."""
    for row in range(0, len(X), 1 + len(X) // 64):
        for column in range(X.shape[1]):
            if lead[column] == 0 and not math.isnan(X[row, column]):
                leader[column] = X[row, column]
            lead[column] = max(0, lead[column] + (1 if X[row, column] == leader[column] else -1))


def _sort_columns(entries: Entries, first: int, end: int) -> None:
    scratch = sort_scratch(np.diff(entries.start[first : end + 1]).max(initial=0))
    while (first := _sort_some(entries, entries.value.view(np.int64), first, end, *scratch)) < end:
        own = slice(*entries.start[first : first + 2])
        order = entries.value[own].argsort()
        entries.row[own], entries.value[own] = entries.row[own][order], entries.value[own][order]


@kernel
def _sort_some(
    entries: Entries, bits: Array, first: int, end: int, codes: Array, counts: Array
) -> int:
    """Sort and summarise column after column. Return the first that is left to numpy, or `end`."""
    for column in range(first, end):
        start, stop = entries.start[column], entries.start[column + 1]
        values = entries.value[start:stop]
        if not try_to_sort(entries.row[start:stop], values, bits[start:stop], codes, counts):
            return column
        _summarise(values, entries.default[column], start, entries.summary[column])
    return end


@inner
def _summarise(values: Floats, default: float, start: int, summary: Record) -> None:
    n_known, n_distinct, n_lower, previous = 0, 0, 0, math.nan
    highest = default if default == abs(np.floor(default)) else math.inf
    for value in values:
        if value != previous and not math.isnan(value):
            n_distinct, n_lower, previous = n_distinct + 1, n_lower + (value < default), value
            highest = max(highest, value if value == abs(np.floor(value)) else math.inf)
        n_known += not math.isnan(value)
    summary.known_end, summary.n_distinct = start + n_known, n_distinct
    summary.n_lower, summary.highest_code = n_lower, highest
