"""The features by column: the entries that differ from a column's default, sorted by value."""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats, Record
from pcc_bench.jit import inline, inner, kernel
from pcc_bench.tree.columns.team import Team, cursors
from pcc_bench.tree.matrix import FeatureMatrix

_MOVES_PER_ENTRY = 2  # insertion sort gives up after this many
_LOW_HALF = 2**32 - 1
_MAGNITUDE, _INFINITY = 2**63 - 1, 0x7FF << 52  # among the bits of a float64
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
    width, cells_before = matrix.n_features, matrix.row_start
    default, summary = np.zeros(width), np.empty(width, SUMMARY)
    if not matrix.is_sparse:
        cells_before = width * np.arange(matrix.n_rows + 1)
        _find_majorities(matrix.dense, default, np.zeros(width, np.int64))
    counts = np.zeros((team.size, width), np.int64)
    entries = Entries(default, counts[0], np.empty(0, np.uint32), np.empty(0), summary)

    def copy_rows(thread: int, first: int, end: int) -> None:
        _copy_rows(matrix, entries, first, end, counts[thread])

    def sort_columns(_: int, first: int, end: int) -> None:
        codes = np.empty((2, np.diff(start[first : end + 1]).max()), np.int64)
        bits, digit_counts = entries.value.view(np.int64), np.empty((4, 256), np.uint32)
        _sort_columns(entries, bits, first, end, codes, digit_counts)

    team.share(copy_rows, cells_before, ns_each=0.5)
    start, counts = cursors(counts)
    entries = Entries(default, start, np.empty(start[-1], np.uint32), np.empty(start[-1]), summary)
    team.share(copy_rows, cells_before, ns_each=1.2)
    # Sparse columns seldom have many values to sort.
    team.share(sort_columns, start, ns_each=3 if matrix.is_sparse else 25)
    return entries


@kernel
def _copy_rows(
    matrix: FeatureMatrix, entries: Entries, first: int, end: int, cursor: Array
) -> None:
    """Copy some rows' entries to their columns. While there is no room, only count them."""
    rows, values, default = entries.row, entries.value, entries.default
    if matrix.is_sparse:
        for row in range(first, end):
            for at in range(np.uint64(matrix.row_start[row]), np.uint64(matrix.row_start[row + 1])):
                if matrix.value[at] != 0:
                    column = np.uint64(matrix.column[at])
                    to = np.uint64(cursor[column])
                    cursor[column] += 1
                    if len(rows):
                        rows[to], values[to] = row, matrix.value[at]
        return
    for row in range(first, end):
        cells = matrix.dense[row]
        for feature in range(len(cells)):
            if len(rows) and cells[feature] != default[feature]:
                to = np.uint64(cursor[feature])
                rows[to], values[to] = row, cells[feature]
            cursor[feature] += cells[feature] != default[feature]


@kernel
def _find_majorities(X: Floats, leader: Floats, lead: Array) -> None:
    """Boyer and Moore's vote. Any known value would do; the commonest leaves fewest entries."""
    for row in range(0, len(X), 1 + len(X) // 64):
        for column in range(X.shape[1]):
            if lead[column] == 0 and not math.isnan(X[row, column]):
                leader[column] = X[row, column]
            lead[column] = max(0, lead[column] + (1 if X[row, column] == leader[column] else -1))


@kernel
def _sort_columns(
    entries: Entries, bits: Array, first: int, end: int, codes: Array, counts: Array
) -> None:
    for column in range(first, end):
        start, stop = entries.start[column], entries.start[column + 1]
        values = entries.value[start:stop]
        _sort(entries.row[start:stop], values, bits[start:stop], codes, counts)
        _summarise(values, entries.default[column], start, entries.summary[column])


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


@inner
def _sort(rows: Array, values: Floats, bits: Array, codes: Array, counts: Array) -> None:
    """`bits` is `values` viewed as int64. The first 32 bits in which they differ mostly suffice."""
    if _insertion_sort(rows, values):
        return
    low, high, shift = _INFINITY, -_INFINITY, 0
    for value in bits:
        if value & _MAGNITUDE <= _INFINITY:
            low, high = min(low, _rank(value)), max(high, _rank(value))
    while not 0 <= _digits(high, low, shift) < _LOW_HALF:
        shift += 1
    _sort_by_digits(rows, bits, low, shift, codes, counts)
    if not _insertion_sort(rows, values):
        _sort_by_digits(rows, bits, low, 0, codes, counts)
        _sort_by_digits(rows, bits, low, 32, codes, counts)


@inline
def _rank(bits: int) -> int:
    """An integer that rises with the float64 of these bits."""
    return -(bits & _MAGNITUDE) if bits < 0 else bits


@inline
def _digits(rank: int, low: int, shift: int) -> int:
    return int(np.int64((np.uint64(rank) - np.uint64(low)) >> np.uint64(shift)))


@inner
def _sort_by_digits(
    rows: Array, bits: Array, low: int, shift: int, codes: Array, counts: Array
) -> None:
    """Sort stably by 32 bits of the rank, which are a code's high half. The rest is an index."""
    order, spare = codes[0, : len(rows)], codes[1, : len(rows)]
    for i in range(len(rows)):
        is_known = bits[i] & _MAGNITUDE <= _INFINITY
        order[i] = (_digits(_rank(bits[i]), low, shift) if is_known else _LOW_HALF) << 32 | i
    _sort_by_high_half(order, spare, counts)
    for i in range(len(rows)):
        source = np.uint64(order[i] & _LOW_HALF)
        order[i], spare[i] = rows[source], bits[source]
    for i in range(len(rows)):
        rows[i], bits[i] = order[i], spare[i]


@inner
def _sort_by_high_half(codes: Array, spare: Array, counts: Array) -> None:
    """A radix sort, a byte at a time."""
    for byte in range(4):
        counts[byte][:] = 0
    for code in codes:
        for byte in range(4):
            counts[byte, code >> 32 + 8 * byte & 255] += 1
    for byte in range(4):
        cursor, before = counts[byte], 0
        for digit in range(256):
            cursor[digit], before = before, before + cursor[digit]
        for code in codes:
            digit = code >> 32 + 8 * byte & 255
            spare[cursor[digit]] = code
            cursor[digit] += 1
        codes, spare = spare, codes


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
        if n_moves > _MOVES_PER_ENTRY * i + 100:
            return False
    return True
