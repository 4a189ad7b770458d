"""Score a node of two classes and whole rows, from counts and a table of n·log2(n)."""

from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array, Floats
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import filled, lane_numbers, largest, load, ones_before, pick, store
from pcc_bench.jit.vectors import LANES, count_ones, first_lanes, lowest_one, where
from pcc_bench.tree.building.histograms import ONE_POSITIVE, keep_live, least_branch
from pcc_bench.tree.building.node_keys import cuts_before
from pcc_bench.tree.building.workspace import Score, Workspace
from pcc_bench.tree.columns.keys import is_missing
from pcc_bench.tree.columns.layout import (
    NOMINAL_BINS,
    NOMINAL_PAIR,
    NUMERIC_BINS,
    NUMERIC_PAIR,
    SORTED,
    column_slot,
)
from pcc_bench.tree.rules import (
    EPSILON,
    UNUSABLE,
    cuts_that_cancel,
    has_gap,
    midpoint,
    min_branch_weight,
    snap_to_zero,
)

_NO_CUT = np.float32(-1e30)
_UNDECIDED = 0


class _Known(NamedTuple):
    """The rows of a node that have a value in the column being scored."""

    n_log_n: Floats
    size: int
    positives: int
    information: float
    split_base: float  # the split information, before h of each branch's size is taken off
    min_branch: int  # of a numeric cut
    tolerance: float  # by which a gain must be better


@inline
def _unpack(counts: int) -> tuple[int, int]:
    """The rows and the positives in a slot."""
    return counts & (ONE_POSITIVE - 1), counts >> 32


@inline
def _h(n_log_n: Floats, count: int) -> float:
    return float(n_log_n[np.uint64(count)])  # unsigned, to spare numba's test for a negative index


@inline
def _information(n_log_n: Floats, size: int, positives: int) -> float:
    return _h(n_log_n, size) - _h(n_log_n, positives) - _h(n_log_n, size - positives)


@inline
def _known_of(space: Workspace, index: int, missing: int) -> _Known:
    """`missing` holds the packed counts of the rows to leave out."""
    node, n_log_n, (n_missing, lost) = space.nodes[index], space.features.n_log_n, _unpack(missing)
    whole = int(node.weight)
    size, positives = whole - n_missing, int(node.positives) - lost
    return _Known(
        n_log_n,
        size,
        positives,
        _information(n_log_n, size, positives),
        _h(n_log_n, whole) - _h(n_log_n, n_missing),
        int(min_branch_weight(size, 2, space.options.min_leaf) - EPSILON) + 1,
        EPSILON * whole,
    )


@inline
def _gain_of(node: _Known, size: int, positives: int) -> float:
    """The gain of parting `size` rows, `positives` of them positive, from the rest."""
    part = _information(node.n_log_n, size, positives)
    rest = _information(node.n_log_n, node.size - size, node.positives - positives)
    return node.information - (part + rest)


@inline
def _split_info_of(node: _Known, size: int) -> float:
    return node.split_base - (_h(node.n_log_n, size) + _h(node.n_log_n, node.size - size))


@inline
def _corrected_gain(node: _Known, gain: float, n_cuts: int) -> float:
    """The rule of that name, with its logarithm from the table."""
    gain -= _h(node.n_log_n, n_cuts) / max(n_cuts, 1)
    return gain if (n_cuts > 0) & (gain >= node.tolerance) else UNUSABLE


def score_counted(space: Workspace, index: int, level: int, parents_level: int) -> int:
    if parents_level != level:
        keep_live(space, level, parents_level, True)
    histogram, live = space.levels.histogram[level, 0], space.levels.live[level]
    n_others, everyone = _score_pairs(space, index, level), _known_of(space, index, 0)
    if len(space.layout.bins.value):
        n_others = _score_numeric_bins(space, index, level, n_others)
    start, tabulated = space.spans[index].start, -1
    for at in space.scores.places[:n_others]:
        column, node, missing = live[at], everyone, 0
        kind, slot = space.kind[column], np.uint64(column_slot(space.layout, column))
        if space.has_missing[column]:
            missing = histogram[slot + np.uint64(1)]
            if kind == SORTED:
                missing = _count_missing(space, column, start, everyone.size)
            node = _known_of(space, index, missing)
        if kind <= NUMERIC_PAIR:
            gain, split_info = _score_pair(space, node, histogram[slot], kind)
        elif kind == NOMINAL_BINS:
            gain, split_info = _score_nominal(space, node, histogram, column)
        elif node.size < 2 * node.min_branch:
            gain, split_info = UNUSABLE, 0.0
        elif kind == SORTED:
            if tabulated != missing:
                _tabulate(space, node)
                tabulated = missing
            gain, split_info = _score_sorted(space, node, column, start)
        else:
            gain, split_info = _score_numeric(space, node, histogram, column)
        space.scores.gain[at], space.scores.split_info[at] = gain, split_info
    return int(space.levels.n_live[level])


@inner
def _score_pairs(space: Workspace, index: int, level: int) -> int:
    """Drop the columns that can split no more, and score the pairs that have no missing values.

    List the places of the others, and return their number.
    """
    levels, scores, node = space.levels, space.scores, _known_of(space, index, 0)
    live: Array = levels.live[level, : levels.n_live[level]]
    totals, least = levels.histogram[level, 0, len(space.layout.bins.value) :], least_branch(space)
    per_column, n_live, n_others = space.layout.slots.per_column, np.uint64(0), np.uint64(0)
    for column in live:
        counts, kind = totals[np.uint64(per_column * column)], space.kind[column]
        if (_unpack(counts)[0] < least) & (kind != SORTED):
            continue
        if (kind > NUMERIC_PAIR) | space.has_missing[column]:
            scores.places[n_others] = n_live
            n_others += np.uint64(1)
        else:
            scores.gain[n_live], scores.split_info[n_live] = _score_pair(space, node, counts, kind)
        live[n_live] = column
        n_live += np.uint64(1)
    levels.n_live[level] = n_live
    return int(np.int64(n_others))


@inner
def _score_numeric_bins(space: Workspace, index: int, level: int, n_listed: int) -> int:
    """Score those with no missing values in a tight loop, and take them off the list of places."""
    histogram, live = space.levels.histogram[level, 0], space.levels.live[level]
    scores, node, n_left = space.scores, _known_of(space, index, 0), 0
    for at in scores.places[:n_listed]:
        column = live[at]
        if (space.kind[column] == NUMERIC_BINS) & ~space.has_missing[column]:
            scores.gain[at], scores.split_info[at] = _score_numeric(space, node, histogram, column)
        else:
            scores.places[np.uint64(n_left)] = at
            n_left += 1
    return n_left


@inline
def _score_pair(space: Workspace, node: _Known, off_default: int, kind: int) -> Score:
    size, positives = _unpack(off_default)
    gain, split_info = _gain_of(node, size, positives), _split_info_of(node, size)
    smaller = min(size, node.size - size)
    if kind == NOMINAL_PAIR:
        return gain if smaller >= space.options.min_leaf else UNUSABLE, split_info
    return gain if (smaller >= node.min_branch) & (gain > node.tolerance) else UNUSABLE, split_info


@inline
def _off_and_at_default(
    space: Workspace, node: _Known, histogram: Array, column: int
) -> tuple[int, int]:
    off_default = histogram[np.uint64(column_slot(space.layout, column))]
    return off_default, node.size + ONE_POSITIVE * node.positives - off_default


@inline
def _score_nominal(space: Workspace, node: _Known, histogram: Array, column: int) -> Score:
    """Of a branch for each value."""
    bins, (_, default) = space.layout.bins, _off_and_at_default(space, node, histogram, column)
    gain, split_info, large_branches = node.information, node.split_base, 0
    default_slot, end = bins.default[column], bins.start[column + 1]
    for first in range(bins.start[column], end, LANES):
        filled = _filled_bins(histogram, first, default_slot) & first_lanes(end - first)
        while filled:
            slot, filled = first + lowest_one(filled), filled & (filled - 1)
            size, positives = _unpack(default if slot == default_slot else histogram[slot])
            gain -= _information(node.n_log_n, size, positives)
            split_info -= _h(node.n_log_n, size)
            large_branches += size >= space.options.min_leaf
    return snap_to_zero(gain) if large_branches >= 2 else UNUSABLE, split_info


@inline
def _score_numeric(space: Workspace, node: _Known, histogram: Array, column: int) -> Score:
    bins, at = space.layout.bins, np.uint64(column)
    off_default, default = _off_and_at_default(space, node, histogram, column)
    if _unpack(off_default)[0] < node.min_branch:
        return UNUSABLE, 0.0
    slot, end, default_slot = bins.start[at], bins.start[at + np.uint64(1)], bins.default[at]
    is_wide = end - slot > LANES
    hopeless = _hopeless_cuts(node, off_default) if is_wide else node.size
    best_gain, best_size, best_slot, best_lower = 0.0, 0, slot, 0.0
    below, lower, n_cuts, first, filled = 0, 0.0, 0, slot - LANES, 0
    while _unpack(below)[0] <= node.size - node.min_branch and n_cuts < hopeless:
        if is_wide:  # then most bins may be empty, and a mask leads past them
            while not filled:
                first += LANES
                filled = _filled_bins(histogram, first, default_slot)
            slot, filled = first + lowest_one(filled), filled & (filled - 1)
        counts = default if slot == default_slot else histogram[np.uint64(slot)]
        if counts:
            (size, positives), upper = _unpack(below), bins.value[np.uint64(slot)]
            if size >= node.min_branch and has_gap(lower, upper):
                n_cuts += 1
                gain = _gain_of(node, size, positives)
                if gain - best_gain > node.tolerance:
                    best_gain, best_size, best_slot, best_lower = gain, size, slot, lower
            below, lower = below + counts, upper
        slot += 1
    gain = _corrected_gain(node, best_gain, n_cuts)
    space.scores.midpoint[at] = midpoint(best_lower, bins.value[np.uint64(best_slot)])
    return gain, _split_info_of(node, best_size)


@inline
def _filled_bins(histogram: Array, first: int, default_slot: int) -> int:
    """The mask of the bins from `first` on that may hold rows."""
    default = 1 << (default_slot - first) if 0 <= default_slot - first < LANES else 0
    mask: int = load(histogram, first) != 0
    return mask | default


@inline
def _hopeless_cuts(node: _Known, off_default: int) -> int:
    """After this many cuts, no gain that the column could reach pays for the MDL correction.

    One side of any cut holds only rows off the default. Gain is convex in that side's counts,
    so it peaks at a corner: all its positives, all its negatives, or both.
    """
    size, positives = _unpack(off_default)
    negatives, least = size - positives, node.min_branch
    richest = _gain_of(node, max(positives, least), positives)
    poorest = _gain_of(node, max(negatives, least), max(least - negatives, 0))
    ceiling = max(max(richest, poorest), _gain_of(node, size, positives))
    return cuts_that_cancel(ceiling)


@inner
def _count_missing(space: Workspace, column: int, start: int, size: int) -> int:
    """The packed counts of the node's rows that have no value in this column."""
    columns, missing = space.layout.sorted, 0
    keys = space.keys[columns.place[column], start:]
    while size and is_missing(columns, keys[size - 1]):
        size -= 1
        missing += 1 + ONE_POSITIVE * (keys[size] & 1)
    return missing


@inline
def _tabulate(space: Workspace, node: _Known) -> None:
    tables = space.sweep.tables
    _tabulate_parting(node.n_log_n, node.size, tables[0])
    _tabulate_parting(node.n_log_n, node.positives, tables[1])
    _tabulate_parting(node.n_log_n, node.size - node.positives, tables[2])
    tables[0, : node.min_branch] = _NO_CUT
    tables[0, node.size - node.min_branch + 1 : node.size + LANES] = _NO_CUT


@inner
def _tabulate_parting(n_log_n: Floats, count: int, table: Array) -> None:
    whole = _h(n_log_n, count)
    for left in range(count + 1):
        table[left] = whole - _h(n_log_n, left) - _h(n_log_n, count - left)


@inline
def _score_sorted(space: Workspace, node: _Known, column: int, start: int) -> Score:
    """Of a continuous column's best cut.

    The gain of a cut is the information of parting the rows there, less that of parting the
    positives and that of parting the negatives. These come from three float32 tables, which serve
    all the node's columns, and are right to within half the tolerance. Most columns are then
    dismissed by the MDL correction. In the rest, the cuts near the top are worked out exactly.
    """
    place = space.layout.sorted.place[np.uint64(column)]
    top, n_cuts = _estimate_gains(space, place, start, node.size - node.min_branch)
    if (top + node.tolerance / 2) * n_cuts <= _h(node.n_log_n, n_cuts):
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
    return _corrected_gain(node, gain, n_cuts), _split_info_of(node, size)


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
def _best_cut(space: Workspace, node: _Known, floor: float) -> tuple[float, int]:
    """The gain and left size of the cut that wins when each must beat the best by the tolerance.

    Cuts up to `floor` are passed over. That changes nothing if the first one above it is above
    by more than the tolerance, for then it takes over from any of them. Otherwise: _UNDECIDED.
    """
    sweep, best_gain, best_size = space.sweep, floor, _UNDECIDED
    for first in range(0, node.size - node.min_branch, LANES):
        near = load(sweep.estimates, first) > best_gain - node.tolerance / 2
        while near:
            at = first + lowest_one(near)
            gain = _gain_of(node, at + 1, sweep.positives[np.uint64(at)])
            if gain - best_gain > node.tolerance:
                best_gain, best_size = gain, at + 1
            elif gain > floor > 0 and best_size == _UNDECIDED:
                return floor, _UNDECIDED
            near &= near - 1
    return best_gain, best_size
