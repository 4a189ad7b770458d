"""Score each live column of a counted node."""

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.tree.fast.counted.bins import score_nominal, score_numeric
from pcc_bench.tree.fast.counted.gains import Tally, gain_of, split_info_of, tally_of, unpack
from pcc_bench.tree.fast.counted.sorted_keys import count_missing, score_sorted, tabulate
from pcc_bench.tree.fast.histograms import least_branch
from pcc_bench.tree.fast.layout import (
    NOMINAL_BINS,
    NOMINAL_PAIR,
    NUMERIC_BINS,
    NUMERIC_PAIR,
    SORTED,
    column_slot,
)
from pcc_bench.tree.fast.workspace import Workspace
from pcc_bench.tree.rules import UNUSABLE


def score_counted(space: Workspace, index: int, level: int) -> int:
    """Fill `space.scores`, and return the number of live columns."""
    histogram, live, scores = (
        space.levels.histogram[level, 0],
        space.levels.live[level],
        space.scores,
    )
    n_others, everyone = _score_pairs(space, index, level), tally_of(space, index, 0)
    if len(space.layout.bins.value):
        n_others = _score_numeric_bins(space, index, level, n_others)
    start, tabulated = space.spans[index].start, -1
    for at in scores.places[:n_others]:
        column, node, missing = live[at], everyone, 0
        kind, slot = space.kind[column], np.uint64(column_slot(space.layout, column))
        if space.has_gaps[column]:
            missing = histogram[slot + np.uint64(1)]
            if kind == SORTED:
                missing = count_missing(space, column, start, everyone.size)
            node = tally_of(space, index, missing)
        if kind <= NUMERIC_PAIR:
            gain, split_info = _score_pair(space, node, histogram[slot], kind)
        elif kind == NOMINAL_BINS:
            gain, split_info = score_nominal(space, node, histogram, column)
        elif node.size < 2 * node.min_branch:
            gain, split_info = UNUSABLE, 0.0
        elif kind == SORTED:
            if tabulated != missing:
                tabulate(space, node)
                tabulated = missing
            gain, split_info = score_sorted(space, node, column, start)
        else:
            gain, split_info = score_numeric(space, node, histogram, column)
        scores.gain[at], scores.split_info[at] = gain, split_info
    return int(space.levels.n_live[level])


@inner
def _score_pairs(space: Workspace, index: int, level: int) -> int:
    """Drop the columns that can split no more, and score those of two values that have no gaps.

    List the places of the others, and return their number.
    """
    levels, scores, node = space.levels, space.scores, tally_of(space, index, 0)
    live: Array = levels.live[level, : levels.n_live[level]]
    totals, least = levels.histogram[level, 0, len(space.layout.bins.value) :], least_branch(space)
    per_column, n_live, n_others = space.layout.slots.per_column, np.uint64(0), np.uint64(0)
    for column in live:
        counts, kind = totals[np.uint64(per_column * column)], space.kind[column]
        if (unpack(counts)[0] < least) & (kind != SORTED):
            continue
        if (kind > NUMERIC_PAIR) | space.has_gaps[column]:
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
    """Score those that have no gaps, in a tight loop, and take them off the list of places."""
    histogram, live = space.levels.histogram[level, 0], space.levels.live[level]
    scores, node, n_left = space.scores, tally_of(space, index, 0), 0
    for at in scores.places[:n_listed]:
        column = live[at]
        if (space.kind[column] == NUMERIC_BINS) & ~space.has_gaps[column]:
            scores.gain[at], scores.split_info[at] = score_numeric(space, node, histogram, column)
        else:
            scores.places[np.uint64(n_left)] = at
            n_left += 1
    return n_left


@inline
def _score_pair(space: Workspace, node: Tally, off_default: int, kind: int) -> tuple[float, float]:
    size, positives = unpack(off_default)
    gain, split_info = gain_of(node, size, positives), split_info_of(node, size)
    smaller = min(size, node.size - size)
    if kind == NOMINAL_PAIR:
        return gain if smaller >= space.options.min_leaf else UNUSABLE, split_info
    return gain if (smaller >= node.min_branch) & (gain > node.tolerance) else UNUSABLE, split_info
