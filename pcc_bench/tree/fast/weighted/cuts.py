"""Find the best cut of a numeric column in a weighted node.

Weight crosses the cut from right to left in steps, each within one class. So a step changes the
information of that class alone, and the time does not depend on the number of classes.
"""

import math

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import as_floats, count_ones, first_lanes, load, lowest_one, store
from pcc_bench.jit.vectors import LANES, where
from pcc_bench.tree.fast.keys import is_missing, row_of
from pcc_bench.tree.fast.layout import column_slot
from pcc_bench.tree.fast.node_keys import neighbours
from pcc_bench.tree.fast.weighted.entropy import h, h_of_one
from pcc_bench.tree.fast.workspace import Workspace
from pcc_bench.tree.rules import (
    EPSILON,
    UNUSABLE,
    corrected_gain,
    cuts_that_cancel,
    has_gap,
    midpoint,
    min_branch_weight,
)

# The rows of `sweep.steps`: a step's class, that class's units left and right of the cut, all the
# units left of the cut (0 if there is no room for one), and the step's bin.
_CLASS, _CLASS_LEFT, _CLASS_RIGHT, _LEFT, _BIN = range(5)
_KNOWN, _MOVED = range(2)  # the rows of `sweep.by_class`
_NO_STEP = -1


@inner
def score_sorted(
    space: Workspace, index: int, level: int, present: Array, column: int
) -> tuple[float, float]:
    """The gain and split information of the best cut."""
    columns, sweep, span = space.layout.sorted, space.sweep, space.spans[index]
    place, shift = columns.place[column], columns.level_shift
    keys = space.keys[place, span.start : span.end]
    row_keys, size = space.keys[place + columns.row_offset, span.start :], len(keys)
    known, moved = sweep.by_class[_KNOWN], sweep.by_class[_MOVED]
    for label in present:
        known[label], moved[label] = space.levels.histogram[level, label, space.all_rows_slot], 0
    while size and is_missing(columns, keys[size - 1]):
        size -= 1
        missing_row = row_of(columns, row_keys[size])
        known[space.y[missing_row]] -= sweep.row_amounts[missing_row]
    left, lefts, sure_gap = 0, sweep.steps[_LEFT], columns.sure_gap[place]
    for i in range(size - 1):
        row = np.uint64(row_of(columns, row_keys[i]))
        _step(space, i, space.y[row], sweep.row_amounts[row])
        left += sweep.row_amounts[row]
        rise = (keys[i + 1] >> shift) - (keys[i] >> shift)
        lefts[i] = left if rise >= sure_gap else 0
        if (rise > columns.no_gap) & (rise < sure_gap):
            lower, upper = neighbours(space, place, span.start + i + 1)
            lefts[i] = left if has_gap(lower, upper) else 0
    gain, split_info, step = _best_cut(space, space.nodes[index].weight, present, size - 1)
    space.scores.cut_before[column] = span.start + step + 1
    return gain, split_info


@inner
def score_bins(
    space: Workspace, index: int, level: int, present: Array, column: int, ceiling: float
) -> tuple[float, float]:
    """Likewise for a binned column, whose gain is known to be at most `ceiling`."""
    bins, sweep, histograms = space.layout.bins, space.sweep, space.levels.histogram[level]
    own, known, all_known = column_slot(space.layout, column), sweep.by_class[_KNOWN], 0
    for label in present:
        missing = histograms[label, own + 1] if space.has_gaps[column] else 0
        known[label] = histograms[label, space.all_rows_slot] - missing
        sweep.by_class[_MOVED, label], all_known = 0, all_known + known[label]
    weight = all_known / space.units
    least = min_branch_weight(weight, space.n_classes, space.options.min_leaf) - EPSILON
    fewest, most = int(least * space.units), all_known - int(least * space.units)
    hopeless, default = cuts_that_cancel(max(ceiling, 0.0)), bins.default[column]
    left, lower, n_steps, n_cuts, end = 0, 0.0, 0, 0, bins.start[column + 1]
    for first in range(bins.start[column], end, LANES):
        filled = 1 << (default - first) if 0 <= default - first < LANES else 0
        for label in present:
            filled |= load(histograms[label], first) != 0
        filled &= first_lanes(end - first)
        while filled and left < most:
            slot, before, left_before = first + lowest_one(filled), n_steps, left
            for label in present:
                amount = histograms[label, np.uint64(slot)]
                if slot == default:
                    amount = known[label] - histograms[label, own]
                _step(space, n_steps, label, amount)
                sweep.steps[_LEFT, np.uint64(n_steps)], sweep.steps[_BIN, np.uint64(n_steps)] = (
                    0,
                    slot,
                )
                n_steps, left = n_steps + (amount != 0), left + amount
            if n_steps > before:
                if left_before > fewest and has_gap(lower, bins.value[slot]):
                    sweep.steps[_LEFT, before - 1] = left_before
                    n_cuts += 1
                lower = bins.value[slot]
            if n_cuts >= hopeless:
                return UNUSABLE, 0.0
            filled &= filled - 1
    if n_cuts == 0:
        return UNUSABLE, 0.0
    gain, split_info, step = _best_cut(space, space.nodes[index].weight, present, n_steps)
    if step != _NO_STEP:
        lower, upper = bins.value[sweep.steps[_BIN, step]], bins.value[sweep.steps[_BIN, step + 1]]
        space.scores.midpoint[column] = midpoint(lower, upper)
    return gain, split_info


@inline
def _step(space: Workspace, step: int, label: int, amount: int) -> None:
    steps, by_class, at, own = (
        space.sweep.steps,
        space.sweep.by_class,
        np.uint64(step),
        np.uint64(label),
    )
    moved = by_class[_MOVED, own] = by_class[_MOVED, own] + amount
    steps[_CLASS, at], steps[_CLASS_LEFT, at] = label, moved
    steps[_CLASS_RIGHT, at] = by_class[_KNOWN, own] - moved


@inner
def _best_cut(
    space: Workspace, node_weight: float, present: Array, n_steps: int
) -> tuple[float, float, int]:
    """The corrected gain, the split information, and the step that the cut follows."""
    sweep, unit, known = space.sweep, 1 / space.units, 0.0
    class_bits, gains, latest = sweep.bits[0], sweep.bits[1], sweep.bits[2]
    for label in present:
        latest[label] = sweep.by_class[_KNOWN, label] * unit
        known += latest[label]
    for first in range(0, space.n_classes, LANES):
        store(latest, first, h(load(latest, first)))
    n_cuts = _weigh_steps(space, known, n_steps)
    top, classes, change = 0.0, sweep.steps[_CLASS], h_of_one(known)
    for i in range(n_steps):
        label = np.uint64(classes[i])
        change += class_bits[i] - latest[label]
        latest[label], gains[i] = class_bits[i], change - gains[i]
        top = max(top, gains[i])
    if n_cuts == 0 or n_cuts >= cuts_that_cancel(top):
        return UNUSABLE, 0.0, _NO_STEP
    best, best_gain = first_best(gains, n_steps, EPSILON * node_weight)
    left = sweep.steps[_LEFT, max(best, 0)] * unit
    split_info = h_of_one(node_weight) - h_of_one(node_weight - known)
    split_info -= h_of_one(left) + h_of_one(known - left)
    return corrected_gain(best_gain, n_cuts, node_weight), split_info, best


@inline
def first_best(gains: Array, count: int, tolerance: float) -> tuple[int, float]:
    """The place and gain that win, when each must beat the best before it by the tolerance."""
    best, best_gain = _NO_STEP, 0.0
    for first in range(0, count, LANES):
        better = (load(gains, first) - best_gain > tolerance) & first_lanes(count - first)
        while better:
            at = first + lowest_one(better)
            gain, better = gains[np.uint64(at)], better & (better - 1)
            if gain - best_gain > tolerance:
                best, best_gain = at, gain
    return best, best_gain


@inline
def _weigh_steps(space: Workspace, known: float, n_steps: int) -> int:
    """Write h of each step's class on both sides, and h of the sides. Count the admissible cuts."""
    steps, bits, unit, n_cuts = space.sweep.steps, space.sweep.bits, 1 / space.units, 0
    least = min_branch_weight(known, space.n_classes, space.options.min_leaf)
    for i in range(0, n_steps, LANES):
        class_left, class_right = load(steps[_CLASS_LEFT], i), load(steps[_CLASS_RIGHT], i)
        store(bits[0], i, h(as_floats(class_left) * unit) + h(as_floats(class_right) * unit))
        left = as_floats(load(steps[_LEFT], i)) * unit
        right = known - left
        cuts = (least - left < EPSILON) & (least - right < EPSILON) & first_lanes(n_steps - i)
        store(bits[1], i, where(cuts, h(left) + h(right), math.inf))
        n_cuts += count_ones(cuts)
    return n_cuts
