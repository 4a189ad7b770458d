"""Score a continuous column without logarithms, where every row has weight 1 and a value.

The gain of a cut is the information of parting the rows there, less that of parting each class.
The k-th row of a class to cross the cut changes the latter alike in every column, so one table
serves them all.
"""

import math

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import count_ones, filled, first_lanes, largest, load, store
from pcc_bench.jit.vectors import LANES, where
from pcc_bench.tree.fast.counted.gains import h
from pcc_bench.tree.fast.keys import row_of
from pcc_bench.tree.fast.node_keys import cuts_before
from pcc_bench.tree.fast.weighted.cuts import first_best
from pcc_bench.tree.fast.workspace import Workspace
from pcc_bench.tree.rules import (
    EPSILON,
    UNUSABLE,
    corrected_gain,
    cuts_that_cancel,
    min_branch_weight,
)

_GAINS, _PARTING, _CHANGES = 1, 3, 4  # rows of `sweep.bits`
_NEXT, _FIRST = 1, 2  # rows of `sweep.by_class`: places in the table of changes


@inner
def tabulate(space: Workspace, index: int, present: Array) -> None:
    sweep, n_log_n = space.sweep, space.features.n_log_n
    size, at = int(space.nodes[index].weight), 0
    for left in range(size + 1):
        sweep.bits[_PARTING, left] = h(n_log_n, size) - h(n_log_n, left) - h(n_log_n, size - left)
    for label in present:
        sweep.by_class[_FIRST, label], count = at, int(space.class_weights[index, label])
        for left in range(count):
            before = h(n_log_n, left) + h(n_log_n, count - left)
            after = h(n_log_n, left + 1) + h(n_log_n, count - left - 1)
            sweep.bits[_CHANGES, at + left] = after - before
        at += count


@inline
def score_whole(space: Workspace, index: int, present: Array, column: int) -> tuple[float, float]:
    """The gain and split information of the best cut."""
    span, place = space.spans[index], space.layout.sorted.place[column]
    size, bits = span.end - span.start, space.sweep.bits
    gains, parting = bits[_GAINS], bits[_PARTING]
    least = int(min_branch_weight(size, space.n_classes, space.options.min_leaf) - EPSILON) + 1
    n_places, n_cuts, tops = size - 2 * least + 1, 0, filled(0.0)
    _sum_changes(space, present, place, span.start, size - least)
    for i in range(0, n_places, LANES):
        cuts = cuts_before(space, place, span.start + least + i, first_lanes(n_places - i))
        block = where(cuts, load(parting, least + i) + load(gains, least + i - 1), -math.inf)
        store(gains, i, block)
        tops, n_cuts = where(block > tops, block, tops), n_cuts + count_ones(cuts)
    if n_cuts == 0 or n_cuts >= cuts_that_cancel(largest(tops)):
        return UNUSABLE, 0.0
    best, gain = first_best(gains, n_places, EPSILON * size)
    space.scores.cut_before[column] = span.start + least + best
    return corrected_gain(gain, n_cuts, size), parting[least + best]


@inline
def _sum_changes(space: Workspace, present: Array, place: int, start: int, count: int) -> None:
    columns, sweep, total = space.layout.sorted, space.sweep, 0.0
    cursor, changes, sums = sweep.by_class[_NEXT], sweep.bits[_CHANGES], sweep.bits[_GAINS]
    row_keys, y = space.keys[place + columns.row_offset, start:], space.y
    for label in present:
        cursor[label] = sweep.by_class[_FIRST, label]
    for i in range(count):
        label = y[np.uint64(row_of(columns, row_keys[i]))]
        total += changes[np.uint64(cursor[label])]
        cursor[label], sums[i] = cursor[label] + 1, total
