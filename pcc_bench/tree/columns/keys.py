"""Code a continuous column as 32-bit keys, so that scoring it seldom reads a value.

From the top, a key holds the level of its value, its row, and the last bit of its class. Levels
rise with the values, by a fixed step wherever there is room for a cut and by less elsewhere. So
the difference of two levels nearly always tells whether a cut fits between their values.

Say that the step is 8, and that a rise of 6 is sure to leave room while one of 2 leaves none:

    row         D     A     B          C      E
    value       0.5   0.5   0.500002   0.9    missing
    level       8     8     9          17     all ones
    rise              0     1          8
    cut before        no    no         yes

Only a rise between those bounds makes scoring read the two values. A split keeps the order, so if
A and C go to one child and the rest to the other, their keys are A C and D B E, with no sorting.

A large fold leaves too few bits for the level. Its rows are then in a second array of keys.
"""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import inline, inner
from pcc_bench.jit.vectors import LANES
from pcc_bench.tree.columns.entries import Entries
from pcc_bench.tree.rules import MIN_GAP, has_gap

_FEWEST_LEVELS, _MOST_LEVELS = 4, 64  # within MIN_GAP
_COARSE = 1e8  # values beyond this are rounded by more than a level
_ALL_ONES = 2**32 - 1


class SortedColumns(NamedTuple):
    place: Array  # of each column in the arrays below, or -1
    keys: Array  # by place, then rising value; missing values come last
    values: Floats  # by place, then row
    sure_gap: Array  # by place: levels that differ by this much have room for a cut
    no_gap: int  # levels that differ by no more have none
    level_shift: int
    row_mask: int
    row_offset: int  # the rows of `keys[place]` are in `keys[place + row_offset]`

    @classmethod
    def empty(cls, is_sorted: Array, n_rows: int) -> "SortedColumns":
        count, shift, offset = int(is_sorted.sum()), (n_rows - 1).bit_length() + 1, 0
        row_mask = (1 << shift) - 1
        if _levels_per_gap(shift, n_rows) < _FEWEST_LEVELS:
            shift, offset = 1, count
        levels = _levels_per_gap(shift, n_rows)
        return cls(
            np.where(is_sorted, is_sorted.cumsum() - 1, -1),
            np.empty((count + offset, n_rows + LANES), np.uint32),
            np.empty((count, n_rows)),
            np.full(count, levels + 2),
            levels - 2,
            shift,
            row_mask,
            offset,
        )


def _levels_per_gap(shift: int, n_rows: int) -> int:
    return min(_MOST_LEVELS, ((_ALL_ONES >> shift) - 1) // n_rows - 2)


@inline
def row_of(columns: SortedColumns, row_key: int) -> int:
    return (row_key & columns.row_mask) >> 1


@inline
def is_missing(columns: SortedColumns, key: int) -> bool:
    return key >> columns.level_shift == _ALL_ONES >> columns.level_shift


@inner
def code_column(entries: Entries, column: int, columns: SortedColumns) -> None:
    place, shift, step = columns.place[column], columns.level_shift, columns.no_gap + 4
    keys, values = columns.keys[place], columns.values[place]
    row_keys = columns.keys[place + columns.row_offset]
    n_below = _list_rows(entries, column, row_keys, values)
    own = entries.value[entries.start[column] : entries.start[column + 1]]
    n_default = len(values) - len(own)
    level, first_level, first, previous = 0, 0, -math.inf, -math.inf
    for i in range(len(values)):
        row, value = row_keys[i], entries.default[column]
        if not n_below <= i < n_below + n_default:
            value = own[np.uint64(i if i < n_below else i - n_default)]
        if has_gap(previous, value):
            level = first_level = level + step
            first = value
        elif math.isnan(value):
            level = _ALL_ONES >> shift
        elif value != previous:
            level = min(level + step, first_level + int((value - first) * ((step - 2) / MIN_GAP)))
            if abs(value) > _COARSE:
                columns.sure_gap[place] = _ALL_ONES
        keys[i] = 0
        row_keys[i] = row << 1
        keys[i] |= level << shift
        previous = value


@inner
def _list_rows(entries: Entries, column: int, rows: Array, values: Floats) -> int:
    """Write out a whole column, with the rows of the default value in their sorted place.

    Return the number of rows before them.
    """
    start, end = entries.start[column], entries.start[column + 1]
    own_rows, own_values = entries.row[start:end], entries.value[start:end]
    default, n_default, n_below = entries.default[column], len(values) - (end - start), 0
    values[:] = default
    for i in range(len(own_rows)):
        row, value = own_rows[i], own_values[i]
        values[row] = value
        rows[np.uint64(i + (0 if value < default else n_default))] = row
        n_below += value < default
    at = n_below
    for row in range(len(values)):
        if at < n_below + n_default:  # the next row overwrites this one unless it is a default
            rows[np.uint64(at)] = row
            at += values[row] == default
    return n_below
