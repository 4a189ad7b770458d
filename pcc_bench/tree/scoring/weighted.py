"""Score a node whose rows have weights, or that has more than two classes, from its histograms."""

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import (
    as_floats,
    compress,
    filled,
    gather,
    lane_numbers,
    load,
    reinterpret,
    store,
    total,
)
from pcc_bench.jit.vectors import LANES, Vector, count_ones, first_lanes, where
from pcc_bench.tree.building.histograms import keep_live
from pcc_bench.tree.building.workspace import Score, Workspace
from pcc_bench.tree.columns.layout import (
    NOMINAL_BINS,
    NOMINAL_PAIR,
    NUMERIC_BINS,
    NUMERIC_PAIR,
    SORTED,
    column_slot,
)
from pcc_bench.tree.rules import BRANCH_CAP, EPSILON, UNUSABLE, at_most, snap_to_zero
from pcc_bench.tree.scoring.cuts import (
    h,
    h_of_one,
    note_amounts,
    score_bins,
    score_sorted,
    tabulate,
)


def score_weighted(space: Workspace, index: int, level: int, parents_level: int) -> int:
    levels, scores, n_present = space.levels, space.scores, 0
    for label in range(space.n_classes):
        space.sweep.totals[label] = levels.histogram[level, label, space.all_rows_slot]
        space.present[n_present] = label
        n_present += space.sweep.totals[label] != 0
    present = space.present[:n_present]
    keep_live(space, level, parents_level, False)
    if len(space.keys):
        note_amounts(space, index)
    tabulate(space, index, present)
    for at in scores.places[: _score_by_default(space, index, level, present)]:
        column = levels.live[level, at]
        gain, split_info = scores.gain[at], scores.split_info[at]
        if space.kind[column] == SORTED:
            gain, split_info = score_sorted(space, index, present, column)
        elif space.kind[column] == NUMERIC_BINS:
            gain, split_info = score_bins(space, index, level, present, column, gain)
        else:
            gain, split_info = _score_nominal(space, level, present, column, gain, split_info)
        scores.gain[at], scores.split_info[at] = gain, split_info
    return int(levels.n_live[level])


@inner
def _score_by_default(space: Workspace, index: int, level: int, present: Array) -> int:
    """Score what each column's own slots tell: all about a pair, and the default bin of others.

    For the others, the gain is then what it would be if every other bin were pure. List their
    places, and return their number.
    """
    scores, totals, weight = space.scores, space.sweep.totals, space.nodes[index].weight
    live, n_others = space.levels.live[level, : space.levels.n_live[level]], 0
    information = node_bits = h_of_one(weight)
    is_whole, has_missing = space.spans[index].is_whole, space.layout.slots.per_column > 1
    for label in present:
        information -= h_of_one(totals[label] / space.units)
    for i in range(0, len(live), LANES):
        columns, lanes = load(live, i), first_lanes(len(live) - i)
        kinds = gather(space.kind, columns, lanes)
        if (kinds == SORTED) & lanes == lanes:  # they have no slots to tell anything
            store(scores.places, n_others, lane_numbers() + i)
            n_others += count_ones(lanes)
            continue
        slots = columns * space.layout.slots.per_column + len(space.layout.bins.value)
        known, known_bits, split_info = filled(weight), filled(information), filled(node_bits)
        off = off_bits = default_bits = filled(0.0)
        if has_missing:
            known = known_bits = filled(0.0)
        for label in present:
            histogram = space.levels.histogram[level, label]
            class_known = filled(totals[label] / space.units)
            if has_missing:
                class_known -= _as_weights(space, gather(histogram, slots + 1, lanes))
                known += class_known
                known_bits -= _h(space, is_whole, class_known)
            class_off = _as_weights(space, gather(histogram, slots, lanes))
            off += class_off
            off_bits += _h(space, is_whole, class_off)
            default_bits += _h(space, is_whole, class_known - class_off)
        if has_missing:
            known_bits += _h(space, is_whole, known)
            split_info -= _h(space, is_whole, weight - known)
        h_off, h_default = _h(space, is_whole, off), _h(space, is_whole, known - off)
        is_pair = kinds < NUMERIC_PAIR + 1
        gain = known_bits - (h_default - default_bits) - where(is_pair, h_off - off_bits, 0.0)
        usable = _are_usable(space, kinds, known, off, gain > EPSILON * weight)
        store(scores.gain, i, where(usable, gain, UNUSABLE))
        store(scores.split_info, i, split_info - h_default - where(is_pair, h_off, 0.0))
        others = (usable | (kinds == SORTED)) & ~is_pair & lanes
        store(scores.places, n_others, compress(lane_numbers() + i, others))
        n_others += count_ones(others)
    return n_others


@inline
def _h(space: Workspace, is_whole: int, weights: Vector) -> Vector:
    """Adding 2⁵² leaves a whole number in the low bits."""
    if is_whole:
        counts = reinterpret(weights + 2.0**52, np.int64) & 2**32 - 1
        return gather(space.features.n_log_n, counts, first_lanes(LANES))
    return h(weights)


@inline
def _as_weights(space: Workspace, amounts: Vector) -> Vector:
    return as_floats(amounts) * (1 / space.units)


@inline
def _are_usable(space: Workspace, kinds: Vector, known: Vector, off: Vector, gaining: int) -> int:
    """The mask of the pairs that can split the node, and of the binned columns that might."""
    min_leaf, share = float(space.options.min_leaf), known * 0.1 / space.n_classes
    is_nominal = (kinds == NOMINAL_PAIR) | (kinds == NOMINAL_BINS)
    is_small = share - min_leaf < EPSILON
    least = where(is_nominal | is_small, min_leaf, where(share < BRANCH_CAP, share, BRANCH_CAP))
    has_two_sides = (least - (known - off) < EPSILON) | (kinds > NUMERIC_PAIR)
    usable: int = (least - off < EPSILON) & has_two_sides & (is_nominal | gaining)
    return usable


@inner
def _score_nominal(
    space: Workspace, level: int, present: Array, column: int, gain: float, split_info: float
) -> Score:
    """Add the bins off the default to the score of a branch for each value."""
    histograms, bins = space.levels.histogram[level], space.layout.bins
    own = column_slot(space.layout, column)
    at_default, min_leaf, end = 0, float(space.options.min_leaf), bins.start[column + 1]
    for label in present:
        at_default += space.sweep.totals[label] - histograms[label, own]
        at_default -= histograms[label, own + 1] if space.has_missing[column] else 0
    large_branches = int(at_most(min_leaf, at_default / space.units))
    for first in range(bins.start[column], end, LANES):
        weights, class_bits, lanes = filled(0.0), filled(0.0), first_lanes(end - first)
        for label in present:
            amounts = where(lanes, load(histograms[label], first), 0)
            if amounts != 0:  # of many categories, a node has few
                class_weights = _as_weights(space, amounts)
                weights, class_bits = weights + class_weights, class_bits + h(class_weights)
        if weights > 0:
            bits = total(h(weights))
            gain, split_info = gain - (bits - total(class_bits)), split_info - bits
            large_branches += count_ones(min_leaf - weights < EPSILON)
    return snap_to_zero(gain) if large_branches >= 2 else UNUSABLE, split_info
