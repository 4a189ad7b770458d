"""Score a node of a tree that has too many classes for histograms.

Each level lists the entries within its node: the cells off a column's default value, by column and
then by rising value. Only their rows ever move across a split, so nothing loops over the classes.
"""

import math
from typing import NamedTuple

import numpy as np

from pcc_bench.arrays import Array
from pcc_bench.jit import inline, inner
from pcc_bench.jit.vectors import lowest_one
from pcc_bench.tree.building.histograms import in_units, least_branch
from pcc_bench.tree.building.workspace import NoRoomError, Score, Workspace
from pcc_bench.tree.columns.layout import NUMERIC_BINS, NUMERIC_PAIR, SORTED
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
from pcc_bench.tree.scoring.cuts import first_best, h_of_one, note_amounts, score_sorted, tabulate

# Rows of `sweep.by_class`: what is left of the node's totals, and what has moved, which is zero
# between uses.
_REST, _MOVED = 3, 4
_GAINS, _MIDPOINTS = range(2)  # rows of `sweep.bits`, by the entry that is the last to move
_AMOUNTS = 0  # likewise, of `sweep.steps`


class _Part(NamedTuple):
    """Some of a node's rows: their weight in units, and the sum of h over their classes."""

    amount: int
    bits: float


def score_many_classes(space: Workspace, index: int, level: int, parents_level: int) -> int:
    levels, span = space.levels, space.spans[index]
    keys = space.rows.key[span.start : span.end]
    note_amounts(space, index)
    present, node = _sum_classes(space, keys)
    tabulate(space, index, present)
    _keep_entries(space, level, parents_level)
    first, n_live = levels.first_entry[level], levels.n_live[level]
    for i, column in enumerate(levels.live[level, :n_live]):
        if space.kind[column] == SORTED:
            score = score_sorted(space, index, present, column)
        else:
            entries = levels.entries[first[i] : first[i + 1]]
            score = _score_column(space, node, column, entries, len(entries) < len(keys))
        space.scores.gain[i], space.scores.split_info[i] = score
    for key in keys:
        space.sweep.row_amounts[key >> 1] = space.sweep.totals[space.y[key >> 1]] = 0
    return int(n_live)


@inline
def _h(space: Workspace, amount: int) -> float:
    shift = lowest_one(int(space.units))
    count = amount >> shift
    if count << shift == amount and count < len(space.features.n_log_n):
        return float(space.features.n_log_n[np.uint64(count)])
    return h_of_one(amount / space.units)


@inline
def _information(space: Workspace, part: _Part) -> float:
    return _h(space, part.amount) - part.bits


@inline
def _least_side(space: Workspace, known: _Part) -> float:
    return min_branch_weight(known.amount / space.units, space.n_classes, space.options.min_leaf)


@inline
def _sum_classes(space: Workspace, keys: Array) -> tuple[Array, _Part]:
    totals, n_present, amount, bits = space.sweep.totals, 0, 0, 0.0
    for key in keys:
        label = space.present[n_present] = space.y[key >> 1]
        n_present += totals[label] == 0
        totals[label] += space.sweep.row_amounts[key >> 1]
    for label in space.present[:n_present]:
        space.sweep.by_class[_REST, label] = totals[label]
        amount, bits = amount + totals[label], bits + _h(space, totals[label])
    return space.present[:n_present], _Part(amount, bits)


@inner
def _keep_entries(space: Workspace, level: int, parents_level: int) -> None:
    """Like `keep_live`. The node's list takes the place of its parent's, or else follows it."""
    levels, rows, amounts = space.levels, space.features.entries.row, space.sweep.row_amounts
    parents, first = levels.first_entry[parents_level], levels.first_entry[level]
    n_columns, n_live = levels.n_live[parents_level], 0
    start, least = parents[0], in_units(space, least_branch(space) - 2 * EPSILON)
    first[0] = start if level == parents_level else parents[n_columns]
    if first[0] + parents[n_columns] - start > len(levels.entries):
        raise NoRoomError("entries")
    for i, column in enumerate(levels.live[parents_level, :n_columns]):
        end, amount = first[n_live], 0
        for entry in levels.entries[start : parents[i + 1]]:
            levels.entries[np.uint64(end)] = entry
            end, amount = end + (amounts[rows[entry]] > 0), amount + amounts[rows[entry]]
        start = parents[i + 1]
        levels.live[level, n_live], first[n_live + 1] = column, end
        n_live += (amount >= least) | (space.kind[column] == SORTED)
    levels.n_live[level] = n_live


@inline
def _score_column(
    space: Workspace, node: _Part, column: int, entries: Array, has_default: bool
) -> Score:
    n_known, known_end = len(entries), space.features.entries.summary[column].known_end
    while n_known and entries[n_known - 1] >= known_end:
        n_known -= 1
    missing, known, n_taken = _take_out(space, node, entries[n_known:], 0)
    kind, entries, least = space.kind[column], entries[:n_known], float(space.options.min_leaf)
    if kind == NUMERIC_PAIR:
        least = _least_side(space, known)
    if kind == NUMERIC_BINS:
        gain, branch_bits = _score_cuts(space, node, known, column, entries, has_default)
    else:
        gain, branch_bits, n_taken = _score_values(space, known, entries, n_taken, least)
    if kind == NUMERIC_PAIR:
        gain = corrected_gain(gain, 1, node.amount / space.units)
    for label in space.branches[:n_taken]:
        space.sweep.by_class[_REST, label] = space.sweep.totals[label]
    return gain, _h(space, node.amount) - _h(space, missing.amount) - branch_bits


@inline
def _take_out(
    space: Workspace, whole: _Part, entries: Array, n_taken: int
) -> tuple[_Part, _Part, int]:
    """Part the entries' rows from the rest. Their classes join a list in `space.branches`."""
    rest, moved, end = space.sweep.by_class[_REST], space.sweep.by_class[_MOVED], n_taken
    for entry in entries:
        row = space.features.entries.row[entry]
        label = space.branches[np.uint64(end)] = space.y[row]
        end += moved[label] == 0
        moved[label] += space.sweep.row_amounts[row]
    amount, bits, rest_bits = 0, 0.0, whole.bits
    for label in space.branches[n_taken:end]:
        amount, bits = amount + moved[label], bits + _h(space, moved[label])
        rest_bits += _h(space, rest[label] - moved[label]) - _h(space, rest[label])
        rest[label], moved[label] = rest[label] - moved[label], 0
    return _Part(amount, bits), _Part(whole.amount - amount, rest_bits), end


@inline
def _score_values(
    space: Workspace, rest: _Part, entries: Array, n_taken: int, least: float
) -> tuple[float, float, int]:
    """Take out value after value. What is left in the end is the default's branch."""
    gain, branch_bits, large_branches = _information(space, rest), 0.0, 0
    is_default = False
    while not is_default:
        branch, is_default = rest, len(entries) == 0
        if not is_default:
            size = _first_run(space, entries)
            branch, rest, n_taken = _take_out(space, rest, entries[:size], n_taken)
            entries = entries[size:]
        gain -= _information(space, branch)
        branch_bits += _h(space, branch.amount)
        large_branches += at_most(least, branch.amount / space.units)
    return snap_to_zero(gain) if large_branches >= 2 else UNUSABLE, branch_bits, n_taken


@inline
def _first_run(space: Workspace, entries: Array) -> int:
    """How many of the entries have the first one's value."""
    values, size = space.features.entries.value, 1
    if values[entries[0]] == values[entries[-1]]:  # as in every two-valued column
        return len(entries)
    while values[entries[size]] == values[entries[0]]:
        size += 1
    return size


@inline
def _score_cuts(
    space: Workspace, node: _Part, known: _Part, column: int, entries: Array, has_default: bool
) -> tuple[float, float]:
    """Approach the default value from below and from above, so that its rows never move."""
    default, values = space.features.entries.default[column], space.features.entries.value
    n_below = 0 if has_default else len(entries)
    while n_below < len(entries) and values[entries[n_below]] < default:
        n_below += 1
    n_cuts = _sweep(space, known, entries, default, range(n_below))
    n_cuts += _sweep(space, known, entries, default, range(len(entries) - 1, n_below - 1, -1))
    weight = node.amount / space.units
    best, gain = first_best(space.sweep.bits[_GAINS], len(entries), EPSILON * weight)
    if best < 0:
        return UNUSABLE, 0.0
    space.scores.midpoint[column], moved = (
        space.sweep.bits[_MIDPOINTS, best],
        space.sweep.steps[_AMOUNTS, best],
    )
    return corrected_gain(gain, n_cuts, weight), _h(space, moved) + _h(space, known.amount - moved)


@inline
def _sweep(space: Workspace, known: _Part, entries: Array, default: float, places: range) -> int:
    """Move these entries in turn, note the cut after each, and count the admissible ones."""
    sweep, rows, values = space.sweep, space.features.entries.row, space.features.entries.value
    rest, moved = sweep.by_class[_REST], sweep.by_class[_MOVED]
    least, amount, gain, n_cuts = _least_side(space, known), 0, _h(space, known.amount), 0
    for place in places:
        at, following = np.uint64(place), place + places.step
        row, value = rows[entries[at]], values[entries[at]]
        label, before = space.y[row], moved[space.y[row]]
        after = moved[label] = before + sweep.row_amounts[row]
        amount += after - before
        gain += _h(space, after) + _h(space, rest[label] - after)
        gain -= _h(space, before) + _h(space, rest[label] - before)
        other = default if following == places.stop else values[entries[np.uint64(following)]]
        lower, upper, stayed = min(value, other), max(value, other), known.amount - amount
        sweep.bits[_GAINS, at] = -math.inf
        if has_gap(lower, upper) and at_most(least, min(amount, stayed) / space.units):
            sweep.bits[_GAINS, at] = gain - (_h(space, amount) + _h(space, stayed))
            sweep.bits[_MIDPOINTS, at], sweep.steps[_AMOUNTS, at] = midpoint(lower, upper), amount
            n_cuts += 1
    for place in places:
        moved[space.y[rows[entries[np.uint64(place)]]]] = 0
    return n_cuts
