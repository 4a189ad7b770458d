"""Find the best cut of a numeric column in a node that is not counted.

Weight crosses the cut from right to left in steps, each within one class. So a step changes the
information of that class alone, and the time does not depend on the number of classes.
"""

import math

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.jit.lanes import as_floats, filled, largest, load, reinterpret, store
from pcc_bench.jit.vectors import LANES, Vector, count_ones, first_lanes, lowest_one, where
from pcc_bench.tree.building.histograms import in_units
from pcc_bench.tree.building.node_keys import cuts_before
from pcc_bench.tree.building.workspace import Score, Workspace
from pcc_bench.tree.columns.keys import is_missing, row_of
from pcc_bench.tree.columns.layout import column_slot
from pcc_bench.tree.rules import (
    EPSILON,
    UNUSABLE,
    corrected_gain,
    cuts_that_cancel,
    has_gap,
    midpoint,
    min_branch_weight,
)

_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
# log2(m) = 2·atanh(s) / ln 2, with s = (m − 1) / (m + 1). Nine terms give 15 digits for |s| < 0.18.
_SERIES = tuple(2 / (math.log(2) * (2 * k + 1)) for k in reversed(range(9)))

# The rows of `sweep.steps`: a step's class, that class's units left and right of the cut, all the
# units left of the cut (0 if there is no room for one), and the step's bin.
_CLASS, _CLASS_LEFT, _CLASS_RIGHT, _LEFT, _BIN = range(5)
_KNOWN, _MOVED, _FIRST = range(3)  # of `sweep.by_class`; the last is a place among the changes
_CLASS_BITS, _GAINS, _LATEST, _PARTING, _CHANGES = range(5)  # of `sweep.bits`
_NO_STEP = -1


@inline
def h(weights: Vector) -> Vector:
    """x·log2(x), or 0 for a weight under EPSILON, as in J48."""
    bits = reinterpret(weights, np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = reinterpret(bits - (exponent << 52), np.float64)  # from √½ to √2
    s, series = (mantissa - 1.0) / (mantissa + 1.0), filled(_SERIES[0])
    for k in range(1, len(_SERIES)):
        series = series * (s * s) + _SERIES[k]
    return where(weights >= EPSILON, weights * (as_floats(exponent) + s * series), 0.0)


@inline
def h_of_one(weight: float) -> float:
    return weight * math.log2(weight) if weight >= EPSILON else 0.0


@inline
def note_amounts(space: Workspace, index: int) -> None:
    span = space.spans[index]
    keys, weights = space.rows.key[span.start : span.end], space.rows.weight[span.start :]
    for i in range(len(keys)):
        amount = in_units(space, 1.0 if span.is_whole else weights[i])
        space.sweep.row_amounts[np.uint64(keys[i] >> 1)] = amount


@inline
def score_sorted(space: Workspace, index: int, present: Array, column: int) -> Score:
    """Of the best cut, after `note_amounts` and `tabulate`."""
    if space.spans[index].is_whole and not space.has_missing[column]:
        return _score_whole(space, index, present, column)
    return _score_parts(space, index, present, column)


@inner
def _score_parts(space: Workspace, index: int, present: Array, column: int) -> Score:
    columns, sweep, span = space.layout.sorted, space.sweep, space.spans[index]
    place, size = columns.place[column], span.end - span.start
    keys = space.keys[place, span.start :]
    row_keys = space.keys[place + columns.row_offset, span.start :]
    known, moved = sweep.by_class[_KNOWN], sweep.by_class[_MOVED]
    for label in present:
        known[label], moved[label] = sweep.totals[label], 0
    while size and is_missing(columns, keys[size - 1]):
        size -= 1
        missing_row = row_of(columns, row_keys[size])
        known[space.y[missing_row]] -= sweep.row_amounts[missing_row]
    left, lefts = 0, sweep.steps[_LEFT]
    for i in range(size - 1):
        row = np.uint64(row_of(columns, row_keys[i]))
        _step(space, i, space.y[row], sweep.row_amounts[row])
        left = lefts[i] = left + sweep.row_amounts[row]
    for i in range(0, size - 1, LANES):
        cuts = cuts_before(space, place, span.start + i + 1, first_lanes(size - 1 - i))
        store(lefts, i, where(cuts, load(lefts, i), 0))
    gain, split_info, step = _best_cut(space, space.nodes[index].weight, present, size - 1)
    space.scores.cut_before[column] = span.start + step + 1
    return gain, split_info


@inner
def score_bins(
    space: Workspace, index: int, level: int, present: Array, column: int, ceiling: float
) -> Score:
    """Likewise for a binned column, whose gain is known to be at most `ceiling`."""
    bins, sweep, histograms = space.layout.bins, space.sweep, space.levels.histogram[level]
    own, known, all_known = column_slot(space.layout, column), sweep.by_class[_KNOWN], 0
    for label in present:
        missing = histograms[label, own + 1] if space.has_missing[column] else 0
        known[label] = sweep.totals[label] - missing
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
                sweep.steps[_LEFT, np.uint64(n_steps)] = 0
                sweep.steps[_BIN, np.uint64(n_steps)] = slot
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
    steps, by_class = space.sweep.steps, space.sweep.by_class
    at, own = np.uint64(step), np.uint64(label)
    moved = by_class[_MOVED, own] = by_class[_MOVED, own] + amount
    steps[_CLASS, at], steps[_CLASS_LEFT, at] = label, moved
    steps[_CLASS_RIGHT, at] = by_class[_KNOWN, own] - moved


@inner
def _best_cut(
    space: Workspace, node_weight: float, present: Array, n_steps: int
) -> tuple[float, float, int]:
    """The corrected gain, the split information, and the step that the cut follows."""
    sweep, unit, known = space.sweep, 1 / space.units, 0.0
    class_bits, gains, latest = sweep.bits[_CLASS_BITS], sweep.bits[_GAINS], sweep.bits[_LATEST]
    for i, label in enumerate(present):
        class_bits[i] = sweep.by_class[_KNOWN, label] * unit
        known += class_bits[i]
    for first in range(0, len(present), LANES):
        store(class_bits, first, h(load(class_bits, first)))
    for i, label in enumerate(present):
        latest[label] = class_bits[i]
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
        both = h(as_floats(class_left) * unit) + h(as_floats(class_right) * unit)
        store(bits[_CLASS_BITS], i, both)
        left = as_floats(load(steps[_LEFT], i)) * unit
        right = known - left
        cuts = (least - left < EPSILON) & (least - right < EPSILON) & first_lanes(n_steps - i)
        store(bits[_GAINS], i, where(cuts, h(left) + h(right), math.inf))
        n_cuts += count_ones(cuts)
    return n_cuts


@inner
def tabulate(space: Workspace, index: int, present: Array) -> None:
    """Tables that spare a node of whole rows its logarithms.

    The gain of a cut is the information of parting the rows there, less that of parting each class.
    The k-th row of a class to cross the cut changes the latter alike in every column.
    """
    if not (len(space.keys) and space.spans[index].is_whole):
        return
    sweep, n_log_n = space.sweep, space.features.n_log_n
    size, at = int(space.nodes[index].weight), 0
    for left in range(size + 1):
        sweep.bits[_PARTING, left] = n_log_n[size] - n_log_n[left] - n_log_n[size - left]
    for label in present:
        sweep.by_class[_FIRST, label], count = at, int(sweep.totals[label] / space.units)
        for left in range(count):
            before = n_log_n[left] + n_log_n[count - left]
            sweep.bits[_CHANGES, at + left] = n_log_n[left + 1] + n_log_n[count - left - 1] - before
        at += count


@inline
def _score_whole(space: Workspace, index: int, present: Array, column: int) -> Score:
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
    cursor, changes, sums = sweep.by_class[_MOVED], sweep.bits[_CHANGES], sweep.bits[_GAINS]
    row_keys, y = space.keys[place + columns.row_offset, start:], space.y
    for label in present:
        cursor[label] = sweep.by_class[_FIRST, label]
    for i in range(count):
        label = y[np.uint64(row_of(columns, row_keys[i]))]
        total += changes[np.uint64(cursor[label])]
        cursor[label], sums[i] = cursor[label] + 1, total
