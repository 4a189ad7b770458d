"""Score a continuous column from a counted node's keys, a vector of cuts at a time.

The gain of a cut is the information of parting the rows there, less that of parting the
positives and that of parting the negatives. These come from three float32 tables, which serve
all the node's columns, and are right to within half the tolerance. Most columns are then
dismissed by the MDL correction. In the rest, the cuts near the top are worked out exactly.
"""

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import (
    count_ones,
    filled,
    lane_numbers,
    largest,
    load,
    lowest_one,
    ones_before,
    pick,
    store,
)
from pcc_bench.jit.vectors import LANES, where
from pcc_bench.tree.fast.counted.gains import Tally, corrected_gain, gain_of, h, split_info_of
from pcc_bench.tree.fast.histograms import ONE_POSITIVE
from pcc_bench.tree.fast.keys import is_missing
from pcc_bench.tree.fast.node_keys import cuts_before
from pcc_bench.tree.fast.workspace import Workspace
from pcc_bench.tree.rules import UNUSABLE

_NO_CUT = np.float32(-1e30)
_UNDECIDED = 0


@inner
def count_missing(space: Workspace, column: int, start: int, size: int) -> int:
    """The packed counts of the node's rows that have no value in this column."""
    columns, missing = space.layout.sorted, 0
    keys = space.keys[columns.place[column], start:]
    while size and is_missing(columns, keys[size - 1]):
        size -= 1
        missing += 1 + ONE_POSITIVE * (keys[size] & 1)
    return missing


@inline
def tabulate(space: Workspace, node: Tally) -> None:
    tables = space.sweep.tables
    _tabulate_parting(node.n_log_n, node.size, tables[0])
    _tabulate_parting(node.n_log_n, node.positives, tables[1])
    _tabulate_parting(node.n_log_n, node.size - node.positives, tables[2])
    tables[0, : node.min_branch] = _NO_CUT
    tables[0, node.size - node.min_branch + 1 : node.size + LANES] = _NO_CUT


@inner
def _tabulate_parting(n_log_n: Floats, count: int, table: Array) -> None:
    whole = h(n_log_n, count)
    for left in range(count + 1):
        table[left] = whole - h(n_log_n, left) - h(n_log_n, count - left)


@inline
def score_sorted(space: Workspace, node: Tally, column: int, start: int) -> tuple[float, float]:
    """The gain and split information of the best cut."""
    place = space.layout.sorted.place[np.uint64(column)]
    top, n_cuts = _estimate_gains(space, place, start, node.size - node.min_branch)
    if (top + node.tolerance / 2) * n_cuts <= h(node.n_log_n, n_cuts):
        return UNUSABLE, 0.0
    floor, gain, size = max(top - 3 * node.tolerance, 0.0), 0.0, _UNDECIDED
    while True:
        gain, size = _best_cut(space, node, floor)
        if size != _UNDECIDED or floor == 0:
            break
        floor = 0.0
    if size == _UNDECIDED:
        return UNUSABLE, 0.0
    space.scores.cut_before[np.uint64(column)] = start + size
    return corrected_gain(node, gain, n_cuts), split_info_of(node, size)


@inline
def _estimate_gains(space: Workspace, place: int, start: int, most_left: int) -> tuple[float, int]:
    """Fill the sweep, by the number of rows left of a cut. Return the top, and count the cuts."""
    sweep, keys = space.sweep, space.keys[np.uint64(place)]
    of_rows, of_positives, of_negatives = sweep.tables[0], sweep.tables[1], sweep.tables[2]
    positives, n_cuts, top = keys[np.uint64(start)] & 1, 0, filled(np.float32(0))
    for left in range(1, most_left + 1, LANES):
        block, parting = load(keys, start + left), load(of_rows, left)
        cuts, classes = cuts_before(space, place, start + left, parting >= 0), block & 1 != 0
        ones = ones_before(classes)
        gains = parting - pick(load(of_positives, positives), ones)
        gains -= pick(load(of_negatives, left - positives), lane_numbers() - ones)
        gains = where(cuts, gains, _NO_CUT)
        store(sweep.estimates, left - 1, gains)
        store(sweep.positives, left - 1, ones + positives)
        top = where(gains > top, gains, top)
        positives, n_cuts = positives + count_ones(classes), n_cuts + count_ones(cuts)
    return float(largest(top)), n_cuts


@inline
def _best_cut(space: Workspace, node: Tally, floor: float) -> tuple[float, int]:
    """The gain and left size of the cut that wins when each must beat the best by the tolerance.

    Cuts up to `floor` are passed over. That changes nothing if the first one above it is above
    by more than the tolerance, for then it takes over from any of them. Otherwise: _UNDECIDED.
    """
    sweep, best_gain, best_size = space.sweep, floor, _UNDECIDED
    for first in range(0, node.size - node.min_branch, LANES):
        near = load(sweep.estimates, first) > best_gain - node.tolerance / 2
        while near:
            at = first + lowest_one(near)
            gain = gain_of(node, at + 1, sweep.positives[np.uint64(at)])
            if gain - best_gain > node.tolerance:
                best_gain, best_size = gain, at + 1
            elif gain > floor > 0 and best_size == _UNDECIDED:
                return floor, _UNDECIDED
            near &= near - 1
    return best_gain, best_size
