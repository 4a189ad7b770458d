"""The features by column: the entries that differ from a column's default, sorted by value."""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Record
from pcc_bench.jit import inline, inner, kernel
from pcc_bench.tree.matrix import FeatureMatrix
from pcc_bench.tree.team import Team, cursors

_MOVES_PER_ENTRY = 4  # insertion sort gives up after this many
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
        copy, cells_before = _copy_dense, np.arange(matrix.n_rows + 1)
        _find_majorities(matrix.dense, default, np.zeros_like(counts[0]))
    rows, values = np.empty(0, np.uint32), np.empty(0)

    def copy_rows(thread: int, first: int, end: int) -> None:
        copy(matrix, default, first, end, counts[thread], rows, values)

    team.share(copy_rows, cells_before)
    start, counts = cursors(counts)
    rows, values = np.empty(start[-1], np.uint32), np.empty(start[-1])
    team.share(copy_rows, cells_before)
    entries = Entries(default, start, rows, values, np.empty(matrix.n_features, SUMMARY))
    team.share(lambda _, first, end: _sort_columns(entries, first, end), start)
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
    """Insertion sort does for short columns. The others are first sorted nearly, then fully."""
    columns, spans = np.arange(first, end), entries.start
    unsorted = columns[: _finish_columns(entries, columns)]
    if len(unsorted) == 0:
        return
    codes = np.empty((spans[unsorted + 1] - spans[unsorted]).max(), np.uint64)
    for start, stop in zip(spans[unsorted].tolist(), spans[unsorted + 1].tolist(), strict=True):
        rows, values = entries.row[start:stop], entries.value[start:stop]
        _encode(values.view(np.int64), codes)
        codes[: stop - start].sort()  # several times as fast as argsort
        _reorder(rows, values, codes, rows.copy(), values.copy())
    for column in unsorted[: _finish_columns(entries, unsorted)].tolist():
        rows, values = (part[spans[column] : spans[column + 1]] for part in entries[2:4])
        order = values.argsort()
        rows[:], values[:] = rows[order], values[order]
        _finish_columns(entries, np.array([column]))


@inline
def _index_mask(count: int) -> int:
    mask = 1
    while mask < count:
        mask = 2 * mask + 1
    return mask


@kernel
def _encode(bits: Array, codes: Array) -> None:
    """Integers that sort like the floats with these bits, but whose last bits are an index."""
    mask, top = _index_mask(len(bits)), -(1 << 63)
    for i in range(len(bits)):
        is_nan = bits[i] & ~top > 0x7FF << 52
        code = -1 if is_nan else bits[i] ^ (bits[i] >> 63 | top)
        codes[i] = code & ~mask | i


@kernel
def _reorder(
    rows: Array, values: Floats, codes: Array, old_rows: Array, old_values: Floats
) -> None:
    mask = np.uint64(_index_mask(len(rows)))
    for i in range(len(rows)):
        rows[i], values[i] = old_rows[codes[i] & mask], old_values[codes[i] & mask]


@kernel
def _finish_columns(entries: Entries, columns: Array) -> int:
    """Sort and summarise those that are nearly sorted. List the rest first, and count them."""
    n_left = 0
    for column in columns:
        start, end = entries.start[column], entries.start[column + 1]
        values = entries.value[start:end]
        if _insertion_sort(entries.row[start:end], values):
            _summarise(values, entries.default[column], start, entries.summary[column])
        else:
            columns[n_left] = column
            n_left += 1
    return n_left


@inner
def _insertion_sort(rows: Array, values: Floats) -> bool:
    """Return False as soon as it proves too slow."""
    n_moves = 0
    for i in range(1, len(values)):
        row, value, at = rows[i], values[i], i
        if values[i - 1] <= value or math.isnan(value):
            continue
        while at > 0 and not values[at - 1] <= value:
            rows[at], values[at] = rows[at - 1], values[at - 1]
            at -= 1
        rows[at], values[at] = row, value
        n_moves += i - at
        if n_moves > _MOVES_PER_ENTRY * i + 32:
            return False
    return True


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
