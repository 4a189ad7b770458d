"""Score a binned column from a counted node's histogram."""

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline
from pcc_bench.jit.lanes import first_lanes, load, lowest_one
from pcc_bench.jit.vectors import LANES
from pcc_bench.tree.fast.counted.gains import (
    Tally,
    corrected_gain,
    gain_of,
    h,
    information,
    split_info_of,
    unpack,
)
from pcc_bench.tree.fast.histograms import ONE_POSITIVE
from pcc_bench.tree.fast.layout import column_slot
from pcc_bench.tree.fast.workspace import Workspace
from pcc_bench.tree.rules import (
    UNUSABLE,
    cuts_that_cancel,
    has_gap,
    midpoint,
    snap_to_zero,
)


@inline
def _off_and_at_default(
    space: Workspace, node: Tally, histogram: Array, column: int
) -> tuple[int, int]:
    off_default = histogram[np.uint64(column_slot(space.layout, column))]
    return off_default, node.size + ONE_POSITIVE * node.positives - off_default


@inline
def score_nominal(
    space: Workspace, node: Tally, histogram: Array, column: int
) -> tuple[float, float]:
    """The gain and split information of a branch for each value."""
    bins, (_, default) = space.layout.bins, _off_and_at_default(space, node, histogram, column)
    gain, split_info, large_branches = node.information, node.split_base, 0
    default_slot, end = bins.default[column], bins.start[column + 1]
    for first in range(bins.start[column], end, LANES):
        filled = _filled_bins(histogram, first, default_slot) & first_lanes(end - first)
        while filled:
            slot, filled = first + lowest_one(filled), filled & (filled - 1)
            size, positives = unpack(default if slot == default_slot else histogram[slot])
            gain -= information(node.n_log_n, size, positives)
            split_info -= h(node.n_log_n, size)
            large_branches += size >= space.options.min_leaf
    return snap_to_zero(gain) if large_branches >= 2 else UNUSABLE, split_info


@inline
def score_numeric(
    space: Workspace, node: Tally, histogram: Array, column: int
) -> tuple[float, float]:
    """The gain and split information of the best cut."""
    bins, at = space.layout.bins, np.uint64(column)
    off_default, default = _off_and_at_default(space, node, histogram, column)
    if unpack(off_default)[0] < node.min_branch:
        return UNUSABLE, 0.0
    slot, end, default_slot = bins.start[at], bins.start[at + np.uint64(1)], bins.default[at]
    is_wide = end - slot > LANES
    hopeless = _hopeless_cuts(node, off_default) if is_wide else node.size
    best_gain, best_size, best_slot, best_lower = 0.0, 0, slot, 0.0
    below, lower, n_cuts, first, filled = 0, 0.0, 0, slot - LANES, 0
    while unpack(below)[0] <= node.size - node.min_branch and n_cuts < hopeless:
        if is_wide:  # then most bins may be empty, and a mask leads past them
            while not filled:
                first += LANES
                filled = _filled_bins(histogram, first, default_slot)
            slot, filled = first + lowest_one(filled), filled & (filled - 1)
        counts = default if slot == default_slot else histogram[np.uint64(slot)]
        if counts:
            (size, positives), upper = unpack(below), bins.value[np.uint64(slot)]
            if size >= node.min_branch and has_gap(lower, upper):
                n_cuts += 1
                gain = gain_of(node, size, positives)
                if gain - best_gain > node.tolerance:
                    best_gain, best_size, best_slot, best_lower = gain, size, slot, lower
            below, lower = below + counts, upper
        slot += 1
    gain = corrected_gain(node, best_gain, n_cuts)
    space.scores.midpoint[at] = midpoint(best_lower, bins.value[np.uint64(best_slot)])
    return gain, split_info_of(node, best_size)


@inline
def _filled_bins(histogram: Array, first: int, default_slot: int) -> int:
    """The mask of the bins from `first` on that may hold rows."""
    default = 1 << (default_slot - first) if 0 <= default_slot - first < LANES else 0
    mask: int = load(histogram, first) != 0
    return mask | default


@inline
def _hopeless_cuts(node: Tally, off_default: int) -> int:
    """After this many cuts, no gain that the column could reach pays for the MDL correction.

    One side of any cut holds only rows off the default. Gain is convex in that side's counts,
    so it peaks at a corner: all its positives, all its negatives, or both.
    """
    size, positives = unpack(off_default)
    negatives, least = size - positives, node.min_branch
    richest = gain_of(node, max(positives, least), positives)
    poorest = gain_of(node, max(negatives, least), max(least - negatives, 0))
    ceiling = max(max(richest, poorest), gain_of(node, size, positives))
    return cuts_that_cancel(ceiling)
