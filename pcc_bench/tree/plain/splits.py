"""Score one column of a node from its entries: the rows off its default, by rising value."""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import inline
from pcc_bench.tree.plain.class_sums import (
    ClassSums,
    Total,
    bring_back,
    h,
    information,
    move_back,
    move_branch,
    move_row,
    remainder,
    set_aside,
)
from pcc_bench.tree.rules import (
    EPSILON,
    UNUSABLE,
    at_most,
    corrected_gain,
    has_gap,
    midpoint,
    min_branch_weight,
    snap_to_zero,
)


class ColumnEntries(NamedTuple):
    rows: Array
    values: Floats
    default: float
    n_default: int
    is_nominal: bool


class Cuts(NamedTuple):
    """Entry i stands for the cut beside it, on the side of the default value."""

    moved_weight: Floats  # on the entry's side of the cut
    bits: Floats  # of both sides


@inline
def score_column(
    sums: ClassSums, node: Total, column: ColumnEntries, min_leaf: int, cuts: Cuts
) -> tuple[float, float, float]:
    """The column's gain, split information and, if it is numeric, the midpoint of its cut."""
    rows, values, default, n_default, is_nominal = column
    n_known = len(rows)
    while n_known and math.isnan(values[n_known - 1]):
        n_known -= 1
    known = set_aside(sums, node, rows[n_known:])
    column = ColumnEntries(rows[:n_known], values[:n_known], default, n_default, is_nominal)
    if is_nominal:
        gain, branch_bits, middle = _score_nominal(sums, known, column, min_leaf)
    else:
        gain, branch_bits, middle = _score_numeric(sums, known, node, column, min_leaf, cuts)
    bring_back(sums, rows[n_known:])
    missing_bits = h(sums, node.weight - known.weight)
    return gain, h(sums, node.weight) - branch_bits - missing_bits, middle


@inline
def _score_nominal(
    sums: ClassSums, known: Total, column: ColumnEntries, min_leaf: int
) -> tuple[float, float, float]:
    gain, branch_bits, large_branches = information(sums, known), 0.0, 0
    first, n_moved, is_default = 0, 0, False
    while not is_default:
        is_default = first == len(column.rows)
        if is_default:
            branch = remainder(sums, known, n_moved)
        else:
            end = _end_of_run(column.values, first)
            branch, n_moved = move_branch(sums, column.rows[first:end], n_moved)
            first = end
        gain -= information(sums, branch)
        branch_bits += h(sums, branch.weight)
        large_branches += at_most(min_leaf, branch.weight)
    return snap_to_zero(gain) if large_branches >= 2 else UNUSABLE, branch_bits, math.nan


@inline
def _end_of_run(values: Floats, first: int) -> int:
    if values[first] == values[-1]:  # as in every two-valued column
        return len(values)
    end = first + 1
    while values[end] == values[first]:
        end += 1
    return end


@inline
def _score_numeric(
    sums: ClassSums, known: Total, node: Total, column: ColumnEntries, min_leaf: int, cuts: Cuts
) -> tuple[float, float, float]:
    least = min_branch_weight(known.weight, len(sums.known), min_leaf)
    n_below = _weigh_cuts(sums, known, column, cuts)
    before, best, best_gain, n_cuts = information(sums, known), 0, 0.0, 0
    for i in range(len(column.rows) if column.n_default else n_below):
        lower, upper = _neighbours(column, n_below, i)
        moved, stayed = cuts.moved_weight[i], known.weight - cuts.moved_weight[i]
        if has_gap(lower, upper) and at_most(least, min(moved, stayed)):
            n_cuts += 1
            gain = before - (h(sums, moved) + h(sums, stayed) - cuts.bits[i])
            if gain - best_gain > EPSILON * node.weight:
                best, best_gain = i, gain
    gain = corrected_gain(best_gain, n_cuts, node.weight)
    if gain == UNUSABLE:
        return UNUSABLE, 0.0, 0.0
    moved, (lower, upper) = cuts.moved_weight[best], _neighbours(column, n_below, best)
    return gain, h(sums, moved) + h(sums, known.weight - moved), midpoint(lower, upper)


@inline
def _weigh_cuts(sums: ClassSums, known: Total, column: ColumnEntries, cuts: Cuts) -> int:
    """Approach the default value from below and from above, so that its rows never move.

    Return the number of cuts below it. If no row has that value, all of them count as below.
    """
    n_below = len(column.rows) - 1
    if column.n_default:
        n_below = 0
        while n_below < len(column.rows) and column.values[n_below] < column.default:
            n_below += 1
        _sweep(sums, known, column.rows, cuts, range(len(column.rows) - 1, n_below - 1, -1))
        move_back(sums, column.rows[n_below:])
    _sweep(sums, known, column.rows, cuts, range(n_below))
    move_back(sums, column.rows[:n_below])
    return n_below


@inline
def _sweep(sums: ClassSums, known: Total, rows: Array, cuts: Cuts, entries: range) -> None:
    weight, bits = 0.0, known.bits
    for entry in entries:
        i = np.uint64(entry)
        weight += sums.row_weights[rows[i]]
        bits += move_row(sums, rows[i])
        cuts.moved_weight[i], cuts.bits[i] = weight, bits


@inline
def _neighbours(column: ColumnEntries, n_below: int, i: int) -> tuple[float, float]:
    """The values on either side of entry i's cut."""
    value = column.values[np.uint64(i)]
    if i >= n_below:
        return column.default if i == n_below else column.values[np.uint64(i - 1)], value
    is_last = column.n_default > 0 and i + 1 == n_below
    return value, column.default if is_last else column.values[np.uint64(i + 1)]
